#include "analyzer/analysis/holders/links.h"

#include <string.h>

/* Fewer new modules, or copies of one, are judged one by one. */
#define SMALLEST_WAVE 8
/* In one snapshot, a smaller object that has a name goes by that, as each of numpy's functions does
 * although a registry has them all. */
#define SMALLEST_ENTRY (128 * (int64_t)KIB)

struct linker {
    const struct holder_tree *tree;
    const struct subtree *subtrees;
    bool *is_collection;
    struct map registered; /* by a registry: the holder of what it refers to weakly */
    uint32_t modules;      /* the holder of sys.modules, or NONE */
    uint32_t interned;     /* that of the table of interned strings */
    bool has_wave;
    bool has_tiny_modules;  /* so that <other>, which gathers what is too small, is mostly theirs */
    struct map loads;       /* by a file's name: how many modules have it */
    struct map new_modules; /* by route */
};

static const struct holder_node *node_of(const struct linker *linker, uint32_t holder)
{
    return &linker->tree->holders.items[holder];
}

static bool is_module(const struct holder_tree *tree, const struct holder_node *holder)
{
    return holder->parent == NONE && holder->form < 0 &&
           routes_first_hop(tree->routes, holder->route).kind == HOP_MODULE;
}

static bool is_new_module(const struct holder_tree *tree, uint32_t holder)
{
    return is_module(tree, &tree->holders.items[holder]) &&
           holder_measure(tree, holder, 0)->count == 0 && holder_latest(tree, holder)->count > 0;
}

static bool has_path(const struct holder_tree *tree, const struct holder_node *holder,
                     const char *path)
{
    return routes_get(tree->routes, holder->route)->length == strlen(path) &&
           string_equal(holder_path(tree, holder), path);
}

/* An entry of a WeakValueDictionary goes when its value does, and takes its key with it. */
static bool is_weak_table(const struct holder_tree *tree, const struct holder_node *holder)
{
    return holder->parent != NONE &&
           string_starts_with(tree->holders.items[holder->parent].type, "weakref.Weak");
}

/* A collection has entries: itself, or in a table that Python has no name for, or as the links of
 * a chain. Children come after their parents. */
static void survey_collections(struct linker *linker)
{
    const struct holder_tree *tree = linker->tree;
    for (uint32_t i = (uint32_t)tree->holders.count; i-- > 0;) {
        const struct holder_node *holder = node_of(linker, i);
        linker->is_collection[i] |= holder_latest(tree, i)->entries > 0;
        if ((holder->flags & (HOLDER_OVERHEAD | HOLDER_EXTERNAL | HOLDER_OTHER)) ||
            is_weak_table(tree, holder))
            linker->is_collection[i] = false;
        else if (holder->parent != NONE && holder->owner_count == 0)
            linker->is_collection[holder->parent] |=
                (holder->flags & HOLDER_PLURAL) ||
                (holder->form == LABEL_INTERNAL && linker->is_collection[i]);
    }
}

static bool are_in_step(int64_t one, int64_t other)
{
    return one >= COLLECTION_ENTRIES && one <= 2 * other && other <= 2 * one;
}

/* A registry has a weak reference for each object of one holder, as logging has for its handlers.
 * One whose own entries keep those objects alive is the leak itself, and none is part of garbage.
 */
static void survey_registries(struct linker *linker)
{
    const struct holder_tree *tree = linker->tree;
    for (uint32_t i = 0; i < tree->holders.count; i++) {
        const struct holder_node *holder = node_of(linker, i);
        if (holder->referent == NONE || holder->parent == NONE ||
            (node_of(linker, holder->referent)->flags & HOLDER_GARBAGE))
            continue;
        int64_t count = holder_change(tree, i).count;
        uint32_t at = holder->referent;
        while (at != NONE && at > holder->parent)
            at = node_of(linker, at)->parent;
        if (at != holder->parent &&
            are_in_step(count, holder_change(tree, holder->referent).count) &&
            are_in_step(count, holder_change(tree, holder->parent).entries))
            *map_entry(&linker->registered, holder->parent) = holder->referent;
    }
}

static void survey_modules(struct linker *linker)
{
    const struct holder_tree *tree = linker->tree;
    int64_t modules = 0;
    int64_t new_modules = 0;
    for (uint32_t i = (uint32_t)tree->holders.count; i-- > 0;) {
        const struct holder_node *holder = node_of(linker, i);
        if (has_path(tree, holder, "sys.modules"))
            linker->modules = i;
        if (has_path(tree, holder, "<interpreter>.<interned>"))
            linker->interned = i;
        if (is_module(tree, holder)) {
            uint32_t *loads = map_entry(&linker->loads, hash_string(holder->detail.file, 0));
            *loads = *loads == NONE ? 1 : *loads + 1;
            modules++;
        }
        if (is_new_module(tree, i)) {
            *map_entry(&linker->new_modules, holder->route) = i;
            new_modules++;
        }
    }
    if (linker->modules == NONE)
        return;
    int64_t entries = holder_latest(tree, linker->modules)->entries;
    linker->has_wave = new_modules >= SMALLEST_WAVE;
    linker->has_tiny_modules =
        entries > 2 * modules ||
        entries - holder_measure(tree, linker->modules, 0)->entries >= SMALLEST_WAVE;
}

/* Python and its libraries are in folders such as lib/python3.12 and lib64/python3.9. */
static bool is_installed(const struct linker *linker, const struct holder_node *holder)
{
    const char *file = holder->detail.file;
    return (strstr(file, "/lib/python") || strstr(file, "/lib64/python") ||
            strstr(file, "/site-packages/")) &&
           map_get(&linker->loads, hash_string(file, 0)) < SMALLEST_WAVE;
}

/* In a wave, a module is a part of its package if that is new too. */
static struct link link_module(const struct linker *linker, uint32_t index)
{
    if (!linker->has_wave || !is_new_module(linker->tree, index))
        return (struct link){linker->modules, .is_head = true,
                             .is_installed = is_installed(linker, node_of(linker, index))};
    uint32_t route = routes_get(linker->tree->routes, node_of(linker, index)->route)->parent;
    uint32_t package = map_get(&linker->new_modules, route);
    return (struct link){.above = package != NONE ? package : linker->modules, .is_imported = true};
}

/* A variable goes before a table inside some object, as a notebook's `Out` does before its shell's
 * bookkeeping; and then a longer collection before a shorter. */
static bool is_plainer(const struct holder_tree *tree, uint32_t one, uint32_t other)
{
    unsigned is_variable = tree->holders.items[one].flags & HOLDER_VARIABLE;
    if (is_variable != (tree->holders.items[other].flags & HOLDER_VARIABLE))
        return is_variable != 0;
    return holder_latest(tree, one)->entries > holder_latest(tree, other)->entries;
}

/* Returns how many of the holder's owners are collections, and sets the one to blame. */
static size_t find_collections(const struct linker *linker, uint32_t index, uint32_t *chosen)
{
    const struct holder_tree *tree = linker->tree;
    const struct holder_node *holder = node_of(linker, index);
    size_t count = 0;
    for (uint32_t i = 0; i < holder->owner_count; i++) {
        uint32_t owner = tree->owners.items[holder->first_owner + i];
        if (owner != index && linker->is_collection[owner] &&
            (count++ == 0 || is_plainer(tree, owner, *chosen)))
            *chosen = owner;
    }
    return count;
}

/* False if the holder's parent is a module or a class, and its owners are variables of that. */
static bool is_within_variable(const struct holder_tree *tree, const struct holder_node *holder)
{
    if (holder->parent == NONE || !(tree->holders.items[holder->parent].flags & HOLDER_OVERHEAD))
        return holder->parent != NONE;
    for (uint32_t i = 0; i < holder->owner_count; i++)
        for (uint32_t at = tree->owners.items[holder->first_owner + i]; at != holder->parent;
             at = tree->holders.items[at].parent)
            if (at == NONE || (tree->holders.items[at].flags & HOLDER_VARIABLE))
                return false;
    return true;
}

/* A name that stays with one object, as a logger's does, is better than the registry that it is
 * also in. So is any name than a record with as many fields as before. One snapshot can't tell
 * that, and so leaves it to the sizes. */
static bool is_entry(const struct linker *linker, uint32_t index, uint32_t collection)
{
    const struct holder_tree *tree = linker->tree;
    int64_t entries = holder_latest(tree, collection)->entries;
    bool is_record =
        entries > 0 && entries < COLLECTION_ENTRIES && holder_change(tree, collection).entries == 0;
    return tree->follows_objects ? node_of(linker, index)->is_rebound && !is_record
                                 : subtree_weight(&linker->subtrees[index]) >= SMALLEST_ENTRY;
}

static struct link link_joint(const struct linker *linker, uint32_t index)
{
    const struct holder_tree *tree = linker->tree;
    const struct holder_node *holder = node_of(linker, index);
    uint32_t collection = NONE;
    size_t collections = find_collections(linker, index, &collection);
    bool is_plural = (holder->flags & HOLDER_PLURAL) != 0;
    if (is_plural && collections == 1)
        return (struct link){collection, .is_shared = true};
    if (!is_plural && collections > 0 && is_entry(linker, index, collection))
        return (struct link){collection, .is_entry = true};
    if (holder->flags & HOLDER_VARIABLE)
        return (struct link){holder->parent, .is_head = true};
    if (is_within_variable(tree, holder))
        return (struct link){holder->parent, .is_shared = true};
    return (struct link){collections > 0 ? collection : holder->parent, .is_head = true};
}

static struct link link_of(const struct linker *linker, uint32_t index)
{
    const struct holder_tree *tree = linker->tree;
    const struct holder_node *holder = node_of(linker, index);
    if (index == linker->modules)
        return (struct link){NONE, .is_head = true};
    if (is_module(tree, holder))
        return link_module(linker, index);
    if (linker->has_tiny_modules && has_path(tree, holder, "<other>"))
        return (struct link){.above = linker->modules};
    if (has_path(tree, holder, "<immortal>") && string_equal(holder->type, "str"))
        return (struct link){.above = linker->interned};
    if (map_get(&linker->registered, index) != NONE)
        return (struct link){.above = map_get(&linker->registered, index)};
    if (holder->owner_count > 0 && !(holder->flags & HOLDER_GARBAGE))
        return link_joint(linker, index);
    bool in_family = holder->parent != NONE && node_of(linker, holder->parent)->in_family;
    return (struct link){holder->parent,
                         .is_head = (holder->flags & HOLDER_VARIABLE) && !in_family};
}

struct link *links_find(const struct holder_tree *tree, const struct subtree *subtrees)
{
    AUTO_FREE bool *is_collection = NEW_ARRAY(NULL, bool, tree->holders.count);
    struct linker linker = {tree, subtrees, is_collection, .modules = NONE, .interned = NONE};
    survey_collections(&linker);
    survey_registries(&linker);
    survey_modules(&linker);
    struct link *links = NEW_ARRAY(NULL, struct link, tree->holders.count);
    for (uint32_t i = 0; i < tree->holders.count; i++)
        links[i] = link_of(&linker, i);
    map_free(&linker.registered);
    map_free(&linker.loads);
    map_free(&linker.new_modules);
    return links;
}
