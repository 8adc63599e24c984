#include "analyzer/analysis/holders/places.h"

#include <string.h>

/* A module or class with so many native bytes has a cache or a leak, and is no mere definition. */
#define MOST_NATIVE_DEFINITION ((int64_t)MIB)
/* Fewer new modules, or copies of one, are judged one by one. */
#define SMALLEST_WAVE 8
/* In one snapshot, a smaller object that has a name goes by that, as each of numpy's functions does
 * although a registry has them all. */
#define SMALLEST_ENTRY (128 * (int64_t)KIB)

/* Marks a holder whose place waits for that of the one it belongs to. */
#define WAITING (NONE - 1)

struct placer {
    const struct holder_tree *tree;
    holder_weigher *weigh;
    struct places places;
    struct map by_key;
    bool *is_collection;
    struct map registered; /* by a registry: the holder of what it refers to weakly */
    uint32_t modules;      /* the holder of sys.modules, or NONE */
    uint32_t interned;     /* that of the table of interned strings */
    bool has_wave;
    bool has_tiny_modules;  /* so that <other>, which gathers what is too small, is mostly theirs */
    struct map loads;       /* by a file's name: how many modules have it */
    struct map new_modules; /* by route */
};

/* How a holder hangs in the tree of places. */
struct link {
    uint32_t above; /* a holder, or NONE */
    bool is_head;
    bool is_entry;
    bool is_shared;
};

static const struct holder_node *node_of(const struct placer *placer, uint32_t holder)
{
    return &placer->tree->holders.items[holder];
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
static void survey_collections(struct placer *placer)
{
    const struct holder_tree *tree = placer->tree;
    for (uint32_t i = (uint32_t)tree->holders.count; i-- > 0;) {
        const struct holder_node *holder = node_of(placer, i);
        placer->is_collection[i] |= holder_latest(tree, i)->entries > 0;
        if ((holder->flags & (HOLDER_OVERHEAD | HOLDER_EXTERNAL | HOLDER_OTHER)) ||
            is_weak_table(tree, holder))
            placer->is_collection[i] = false;
        else if (holder->parent != NONE && holder->owner_count == 0)
            placer->is_collection[holder->parent] |=
                (holder->flags & HOLDER_PLURAL) ||
                (holder->form == LABEL_INTERNAL && placer->is_collection[i]);
        placer->places.subtree[i] += measure_weight(holder_latest(tree, i));
        if (holder->parent != NONE)
            placer->places.subtree[holder->parent] += placer->places.subtree[i];
    }
}

static bool are_in_step(int64_t one, int64_t other)
{
    return one >= COLLECTION_ENTRIES && one <= 2 * other && other <= 2 * one;
}

/* A registry has a weak reference for each object of one holder, as logging has for its handlers.
 * One whose own entries keep those objects alive is the leak itself, and none is part of garbage.
 */
static void survey_registries(struct placer *placer)
{
    const struct holder_tree *tree = placer->tree;
    for (uint32_t i = 0; i < tree->holders.count; i++) {
        const struct holder_node *holder = node_of(placer, i);
        if (holder->referent == NONE || holder->parent == NONE ||
            (node_of(placer, holder->referent)->flags & HOLDER_GARBAGE))
            continue;
        int64_t count = holder_change(tree, i).count;
        uint32_t at = holder->referent;
        while (at != NONE && at > holder->parent)
            at = node_of(placer, at)->parent;
        if (at != holder->parent &&
            are_in_step(count, holder_change(tree, holder->referent).count) &&
            are_in_step(count, holder_change(tree, holder->parent).entries))
            *map_entry(&placer->registered, holder->parent) = holder->referent;
    }
}

static void survey_modules(struct placer *placer)
{
    const struct holder_tree *tree = placer->tree;
    int64_t modules = 0;
    int64_t new_modules = 0;
    for (uint32_t i = (uint32_t)tree->holders.count; i-- > 0;) {
        const struct holder_node *holder = node_of(placer, i);
        if (has_path(tree, holder, "sys.modules"))
            placer->modules = i;
        if (has_path(tree, holder, "<interpreter>.<interned>"))
            placer->interned = i;
        if (is_module(tree, holder)) {
            uint32_t *loads = map_entry(&placer->loads, hash_string(holder->detail.file, 0));
            *loads = *loads == NONE ? 1 : *loads + 1;
            modules++;
        }
        if (is_new_module(tree, i)) {
            *map_entry(&placer->new_modules, holder->route) = i;
            new_modules++;
        }
    }
    if (placer->modules == NONE)
        return;
    int64_t entries = holder_latest(tree, placer->modules)->entries;
    placer->has_wave = new_modules >= SMALLEST_WAVE;
    placer->has_tiny_modules =
        entries > 2 * modules ||
        entries - holder_measure(tree, placer->modules, 0)->entries >= SMALLEST_WAVE;
}

/* Python and its libraries are in folders such as lib/python3.12 and lib64/python3.9. */
static bool is_installed(const struct placer *placer, const struct holder_node *holder)
{
    const char *file = holder->detail.file;
    return is_module(placer->tree, holder) &&
           (strstr(file, "/lib/python") || strstr(file, "/lib64/python") ||
            strstr(file, "/site-packages/")) &&
           map_get(&placer->loads, hash_string(file, 0)) < SMALLEST_WAVE;
}

/* In a wave, a module is a part of its package if that is new too. */
static struct link link_module(const struct placer *placer, uint32_t index)
{
    if (!placer->has_wave || !is_new_module(placer->tree, index))
        return (struct link){placer->modules, .is_head = true};
    uint32_t route = routes_get(placer->tree->routes, node_of(placer, index)->route)->parent;
    uint32_t package = map_get(&placer->new_modules, route);
    return (struct link){.above = package != NONE ? package : placer->modules};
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
static size_t find_collections(const struct placer *placer, uint32_t index, uint32_t *chosen)
{
    const struct holder_tree *tree = placer->tree;
    const struct holder_node *holder = node_of(placer, index);
    size_t count = 0;
    for (uint32_t i = 0; i < holder->owner_count; i++) {
        uint32_t owner = tree->owners.items[holder->first_owner + i];
        if (owner != index && placer->is_collection[owner] &&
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
static bool is_entry(const struct placer *placer, uint32_t index, uint32_t collection)
{
    const struct holder_tree *tree = placer->tree;
    int64_t entries = holder_latest(tree, collection)->entries;
    bool is_record =
        entries > 0 && entries < COLLECTION_ENTRIES && holder_change(tree, collection).entries == 0;
    return tree->follows_objects ? node_of(placer, index)->is_rebound && !is_record
                                 : placer->places.subtree[index] >= SMALLEST_ENTRY;
}

static struct link link_joint(const struct placer *placer, uint32_t index)
{
    const struct holder_tree *tree = placer->tree;
    const struct holder_node *holder = node_of(placer, index);
    uint32_t collection = NONE;
    size_t collections = find_collections(placer, index, &collection);
    bool is_plural = (holder->flags & HOLDER_PLURAL) != 0;
    if (is_plural && collections == 1)
        return (struct link){collection, .is_shared = true};
    if (!is_plural && collections > 0 && is_entry(placer, index, collection))
        return (struct link){collection, .is_entry = true};
    if (holder->flags & HOLDER_VARIABLE)
        return (struct link){holder->parent, .is_head = true};
    if (is_within_variable(tree, holder))
        return (struct link){holder->parent, .is_shared = true};
    return (struct link){collections > 0 ? collection : holder->parent, .is_head = true};
}

static struct link link_of(const struct placer *placer, uint32_t index)
{
    const struct holder_tree *tree = placer->tree;
    const struct holder_node *holder = node_of(placer, index);
    if (index == placer->modules)
        return (struct link){NONE, .is_head = true};
    if (is_module(tree, holder))
        return link_module(placer, index);
    if (placer->has_tiny_modules && has_path(tree, holder, "<other>"))
        return (struct link){.above = placer->modules};
    if (has_path(tree, holder, "<immortal>") && string_equal(holder->type, "str"))
        return (struct link){.above = placer->interned};
    if (map_get(&placer->registered, index) != NONE)
        return (struct link){.above = map_get(&placer->registered, index)};
    if (holder->owner_count > 0 && !(holder->flags & HOLDER_GARBAGE))
        return link_joint(placer, index);
    bool in_family = holder->parent != NONE && node_of(placer, holder->parent)->in_family;
    return (struct link){holder->parent,
                         .is_head = (holder->flags & HOLDER_VARIABLE) && !in_family};
}

uint64_t holder_owners_key(const struct holder_tree *tree, const struct holder_node *holder)
{
    uint64_t key = 0;
    for (uint32_t i = 0; i < holder->owner_count; i++)
        key += hash_mix((uint64_t)holder_owner(tree, holder, i)->route + 1);
    return key;
}

/* A prompt's `_` and `_12` are known to pass on, even from one snapshot. */
static bool is_passing_name(const struct holder_tree *tree, const struct holder_node *holder)
{
    const char *hop = holder_last_hop(tree, holder);
    return holder->is_rebound || hop[strspn(hop, "._*0123456789")] == '\0';
}

/* A class keeps a weak reference to each subclass, under an int, in a dict without a name. */
static bool is_subclass_entry(const struct holder_tree *tree, const struct holder_node *holder)
{
    const struct holder_node *table =
        holder->parent != NONE ? &tree->holders.items[holder->parent] : NULL;
    return table != NULL && (table->flags & HOLDER_OVERHEAD) && string_equal(table->type, "dict") &&
           (string_equal(holder->type, "weakref.ReferenceType") ||
            string_equal(holder->type, "weakref") || string_equal(holder->type, "int"));
}

/* Its head is NONE if it is one itself. */
static struct place describe(const struct placer *placer, uint32_t index, struct link link)
{
    const struct holder_tree *tree = placer->tree;
    const struct holder_node *holder = node_of(placer, index);
    struct place place = {.parent = NONE, .head = NONE, .holder = index, .is_entry = link.is_entry};
    if (link.above != NONE) {
        place.parent = placer->places.of_holder[link.above];
        const struct place *parent = &placer->places.list.items[place.parent];
        place.is_imported = parent->is_imported || (is_module(tree, holder) && !link.is_head);
        if (!link.is_head || place.is_imported) {
            place.head = parent->head;
            place.is_shared = parent->is_shared || link.is_shared;
            place.is_passing =
                parent->is_passing || (link.is_entry && is_passing_name(tree, holder));
        }
    }
    int64_t native =
        MAX(holder_measure(tree, index, 0)->native, holder_latest(tree, index)->native);
    place.is_definition = ((holder->flags & HOLDER_OVERHEAD) || is_subclass_entry(tree, holder)) &&
                          !place.is_imported && native <= MOST_NATIVE_DEFINITION;
    place.is_installed = is_installed(placer, holder);
    return place;
}

/* Cycles have no first object, so patterns in garbage are arbitrary, and only types count. Groups
 * of threads that read the same wait at different lines. */
static uint64_t likeness(const struct placer *placer, const struct place *place)
{
    const struct holder_node *holder = node_of(placer, place->holder);
    if (holder->flags & HOLDER_GARBAGE)
        return hash_string(holder->type, NONE);
    uint64_t key = hash_string(holder->type, (uint64_t)place->head << 32 | holder->route);
    if (holder->flags & HOLDER_THREADS)
        key += hash_string(holder->variable.file, (uint64_t)holder->variable.line);
    if (place->head == NONE && !(holder->flags & HOLDER_VARIABLE))
        key += holder_owners_key(placer->tree, holder);
    return hash_mix(key) + 2 * (uint64_t)place->is_shared + place->is_definition;
}

static void add_holder(struct placer *placer, uint32_t index, struct link link)
{
    const struct holder_tree *tree = placer->tree;
    struct place described = describe(placer, index, link);
    uint32_t *number = map_entry(&placer->by_key, likeness(placer, &described));
    if (*number == NONE) {
        *number = (uint32_t)placer->places.list.count;
        described.head = described.head != NONE ? described.head : *number;
        vec_push(&placer->places.list, described);
    }
    placer->places.of_holder[index] = *number;
    struct place *place = &placer->places.list.items[*number];
    struct measure change = holder_change(tree, index);
    int64_t weight = placer->weigh(tree, index);
    if (llabs(weight) > llabs(placer->weigh(tree, place->holder)))
        place->holder = index;
    place->weight += weight;
    place->count += node_of(placer, index)->flags & HOLDER_THREADS ? change.entries : change.count;
}

/* Places the holders that it belongs to first. Of two collections that are each other's entries,
 * one becomes a root. */
static void place_holder(struct placer *placer, uint32_t index, vec_u32 *waiting)
{
    uint32_t *place_of = placer->places.of_holder;
    for (; index != NONE && place_of[index] == NONE; index = link_of(placer, index).above) {
        place_of[index] = WAITING;
        vec_push(waiting, index);
    }
    while (waiting->count > 0) {
        index = vec_pop(waiting);
        struct link link = link_of(placer, index);
        if (link.above != NONE && place_of[link.above] == WAITING)
            link = (struct link){.above = NONE};
        add_holder(placer, index, link);
    }
}

struct places places_find(const struct holder_tree *tree, holder_weigher *weigh)
{
    size_t count = tree->holders.count;
    AUTO_FREE bool *is_collection = NEW_ARRAY(NULL, bool, count);
    struct placer placer = {tree,
                            weigh,
                            .places.of_holder = NEW_ARRAY(NULL, uint32_t, count),
                            .is_collection = is_collection,
                            .places.subtree = NEW_ARRAY(NULL, int64_t, count),
                            .modules = NONE,
                            .interned = NONE};
    for (size_t i = 0; i < count; i++)
        placer.places.of_holder[i] = NONE;
    survey_collections(&placer);
    survey_registries(&placer);
    survey_modules(&placer);
    AUTO_VEC vec_u32 waiting = {0};
    for (uint32_t i = 0; i < count; i++)
        place_holder(&placer, i, &waiting);
    map_free(&placer.by_key);
    map_free(&placer.registered);
    map_free(&placer.loads);
    map_free(&placer.new_modules);
    return placer.places;
}

void places_free(struct places *places)
{
    vec_free(&places->list);
    memory_free(places->of_holder);
    memory_free(places->subtree);
}
