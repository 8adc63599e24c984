#include "analyzer/analysis/holders/places.h"

#include <string.h>

/* A module or class with so many native bytes has a cache or a leak, and is no mere definition. */
#define MOST_NATIVE_DEFINITION ((int64_t)MIB)

/* Marks a holder whose place waits for that of the one it belongs to. */
#define WAITING (NONE - 1)

struct placer {
    const struct holder_tree *tree;
    holder_weigher *weigh;
    const struct link *links;
    struct places places;
    struct map by_key;
};

static const struct holder_node *node_of(const struct placer *placer, uint32_t holder)
{
    return &placer->tree->holders.items[holder];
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
    struct place place = {.head = NONE, .holder = index, .is_entry = link.is_entry};
    place.parent = link.above != NONE ? placer->places.of_holder[link.above] : NONE;
    if (place.parent < placer->places.list.count) {
        const struct place *parent = &placer->places.list.items[place.parent];
        place.is_imported = parent->is_imported || link.is_imported;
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
    place.is_installed = link.is_installed;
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
    for (; index != NONE && place_of[index] == NONE; index = placer->links[index].above) {
        place_of[index] = WAITING;
        vec_push(waiting, index);
    }
    while (waiting->count > 0) {
        index = vec_pop(waiting);
        struct link link = placer->links[index];
        if (link.above != NONE && place_of[link.above] == WAITING)
            link = (struct link){.above = NONE};
        add_holder(placer, index, link);
    }
}

struct places places_find(const struct holder_tree *tree, holder_weigher *weigh)
{
    size_t count = tree->holders.count;
    struct places places = {.of_holder = NEW_ARRAY(NULL, uint32_t, count),
                            .subtrees = subtrees_sum(tree)};
    AUTO_FREE struct link *links = links_find(tree, places.subtrees);
    struct placer placer = {tree, weigh, links, places, .by_key = {0}};
    for (size_t i = 0; i < count; i++)
        places.of_holder[i] = NONE;
    AUTO_VEC vec_u32 waiting = {0};
    for (uint32_t i = 0; i < count; i++)
        place_holder(&placer, i, &waiting);
    map_free(&placer.by_key);
    return placer.places;
}

void places_free(struct places *places)
{
    vec_free(&places->list);
    memory_free(places->of_holder);
    memory_free(places->subtrees);
}
