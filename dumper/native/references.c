/* References that run through C: from an object, through pieces, to another object. */
#include "dumper/native/native.h"

/* A piece that many objects share gives references from so many of them, found in so many steps. */
#define MOST_SOURCES 8
#define MOST_STEPS 64

struct guesser {
    const struct native *native;
    const struct heap *heap;
    struct audit *audit;
    struct map known; /* the references that objects have already, to those with a surplus */
    vec_u32 sources;
    vec_u32 pending;
};

static uint64_t pair_of(uint32_t source, uint32_t target)
{
    return (uint64_t)source << 32 | target;
}

static void find_known(struct guesser *guesser)
{
    const struct graph *graph = &guesser->heap->graph;
    const int32_t *surplus = audit_surplus(guesser->audit);
    vec_each (origin, &guesser->native->pointers.origins) {
        if (origin->kind < ORIGIN_DEFINITION)
            continue;
        for (uint32_t edge = graph->first[origin->id]; edge < graph->first[origin->id + 1]; edge++)
            if (surplus[graph->target[edge]] > 0)
                *map_entry(&guesser->known, pair_of(origin->id, graph->target[edge])) = 0;
    }
}

static void add_source(struct guesser *guesser, struct pointer_origin origin, uint32_t target)
{
    if (origin.kind < ORIGIN_DEFINITION || origin.id == target)
        return;
    vec_each (source, &guesser->sources)
        if (*source == origin.id)
            return;
    if (guesser->sources.count < MOST_SOURCES)
        vec_push(&guesser->sources, origin.id);
}

/* Adds the objects that are this owner, or that use it. */
static void add_sources(struct guesser *guesser, uint32_t owner, uint32_t target)
{
    const struct ownership *ownership = &guesser->native->ownership;
    guesser->pending.count = 0;
    if (owner != NONE)
        vec_push(&guesser->pending, owner);
    for (size_t next = 0; next < guesser->pending.count; next++) {
        owner = guesser->pending.items[next];
        if (!ownership_is_share(ownership, owner)) {
            add_source(guesser, pointers_origin(&guesser->native->pointers, owner), target);
            continue;
        }
        size_t count = ownership_user_count(ownership, owner);
        for (size_t i = 0; i < count && guesser->pending.count < MOST_STEPS; i++)
            vec_push(&guesser->pending, ownership_user(ownership, owner, i));
    }
}

static bool refers_to(const struct graph *graph, uint32_t source, uint32_t target)
{
    uint32_t first = graph->first[source];
    for (uint32_t edge = first; edge < MIN(graph->first[source + 1], first + MOST_STEPS); edge++)
        if (graph->target[edge] == target)
            return true;
    return false;
}

/* A piece that points back to its own object is that object's body, as a tensor's is. C code
 * refers to the body, and the body keeps the object alive meanwhile. But an lxml element holds its
 * document, and not the document the element, though the tree leads to the element's node. */
static void add_users_of_body(struct guesser *guesser, const struct mention *mention)
{
    const struct ownership *ownership = &guesser->native->ownership;
    const struct graph *reverse = &ownership->reverse;
    uint32_t first = reverse->first[mention->piece];
    for (uint32_t edge = first; edge < MIN(reverse->first[mention->piece + 1], first + MOST_STEPS);
         edge++)
        if (graph_edge_keeps_alive(reverse, edge))
            add_sources(guesser, ownership->owner[reverse->target[edge]], mention->object);
    size_t kept = 0;
    vec_each (source, &guesser->sources)
        if (!refers_to(&guesser->heap->graph, mention->object, *source))
            guesser->sources.items[kept++] = *source;
    guesser->sources.count = kept;
}

static void guess(struct guesser *guesser, const struct mention *mention)
{
    uint32_t owner = guesser->native->ownership.owner[mention->piece];
    if (owner == NONE || audit_surplus(guesser->audit)[mention->object] <= 0)
        return;
    guesser->sources.count = 0;
    add_sources(guesser, owner, mention->object);
    if (guesser->sources.count == 0 && owner >= guesser->native->pointers.first_object)
        add_users_of_body(guesser, mention);
    /* A pointer to something that the object is known to refer to is that same reference. */
    vec_each (source, &guesser->sources)
        if (map_get(&guesser->known, pair_of(*source, mention->object)) != NONE)
            return;
    audit_guess(guesser->audit, &guesser->sources, mention->object);
}

void native_guess_references(const struct native *native, const struct heap *heap,
                             struct audit *audit)
{
    struct guesser guesser = {native, heap, audit, .known.budget = heap->budget};
    find_known(&guesser);
    for (int is_sure = 1; is_sure >= 0; is_sure--)
        vec_each (mention, &native->pointers.mentions)
            if (native->ownership.is_sure[mention->piece] == is_sure)
                guess(&guesser, mention);
    map_free(&guesser.known);
    vec_free(&guesser.sources);
    vec_free(&guesser.pending);
}
