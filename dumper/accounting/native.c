#include "dumper/accounting/native.h"

#include "dumper/discover/fields.h"

#define SHARED (NONE - 1)
/* How far into a block a pointer is still recognised. */
#define MAX_INTERIOR (8 * KIB)
#define MAX_SEARCHED 1024

struct claim {
    uint32_t node;
    uint32_t owner;
};

typedef VEC(struct claim) vec_claim;

struct attribution {
    const struct inventory *inventory;
    const struct blocks *blocks;
    const uint8_t *traits;
    struct heap *heap;
    struct address_set excluded;
    vec_u64 nodes; /* the blocks that objects lead to */
    struct map node_of;
    vec_u32 first; /* these two make the graph of the nodes */
    vec_u32 targets;
    vec_claim claims;
    uint32_t *structure; /* by node: one node of its structure */
    uint32_t *next;      /* by node: another of its structure, or NONE */
    uint32_t *referrers; /* by node: how many pointers there are to it */
    struct claim *best;  /* by structure */
    bool *settled;
    bool *was_joined; /* by node: it was part of a structure that has been dissolved */
};

/* The block that is no object's and that the word points into, or 0. */
static uint64_t block_around(const struct attribution *attribution, uint64_t word)
{
    const struct blocks *blocks = attribution->blocks;
    uint64_t block = address_set_at_or_before(&blocks->starts, word, MAX_INTERIOR);
    if (block == 0 || address_set_has(&attribution->excluded, block))
        return 0;
    /* An allocator's links may point to a header that overlaps the last word of the block before.
     */
    bool inside = word == block || word - block + WORD < blocks_size_at(blocks, block);
    return inside && !census_is_accounted(attribution->inventory, blocks, block) ? block : 0;
}

static uint32_t node_for(struct attribution *attribution, uint64_t word)
{
    uint64_t block = block_around(attribution, word);
    if (block == 0)
        return NONE;
    uint32_t *node = map_entry(&attribution->node_of, block);
    if (*node == NONE) {
        *node = (uint32_t)attribution->nodes.count;
        vec_push(&attribution->nodes, block);
    }
    return *node;
}

static void claim_for_objects(struct attribution *attribution)
{
    const struct inventory *inventory = attribution->inventory;
    for (uint32_t id = 0; id < attribution->heap->count; id++) {
        const struct type *type = inventory_type(inventory, attribution->heap, id);
        if (!type->is_opaque || type->family == FAMILY_TYPE || type->family == FAMILY_MODULE)
            continue;
        struct range fields = fields_of(inventory, attribution->heap, id);
        for (uint64_t at = fields.start; at < fields.end; at += WORD) {
            uint32_t node = node_for(attribution, image_word(inventory->image, at));
            if (node != NONE)
                vec_push(&attribution->claims, (struct claim){node, id});
        }
    }
}

static void follow_blocks(struct attribution *attribution)
{
    const struct image *image = attribution->inventory->image;
    for (size_t node = 0; node < attribution->nodes.count; node++) {
        vec_push(&attribution->first, (uint32_t)attribution->targets.count);
        struct range range = fields_of_block(attribution->blocks, attribution->nodes.items[node]);
        for (uint64_t at = range.start; at < range.end; at += WORD) {
            uint32_t target = node_for(attribution, image_word(image, at));
            if (target != NONE && target != node && attribution->targets.count < NONE)
                vec_push(&attribution->targets, target);
        }
    }
    vec_push(&attribution->first, (uint32_t)attribution->targets.count);
}

static void claim_for_static_data(void *context, uint64_t word)
{
    struct attribution *attribution = context;
    uint32_t node = map_get(&attribution->node_of, word);
    if (node != NONE)
        vec_push(&attribution->claims, (struct claim){node, SHARED});
}

static void find_structures(struct attribution *attribution)
{
    struct budget *budget = attribution->heap->budget;
    uint32_t count = (uint32_t)attribution->nodes.count;
    AUTO_FREE uint8_t *strong = NEW_ARRAY(budget, uint8_t, attribution->targets.count);
    struct graph graph = {count, attribution->first.items, attribution->targets.items, strong,
                          NULL};
    attribution->settled = NEW_ARRAY(budget, bool, count);
    attribution->was_joined = NEW_ARRAY(budget, bool, count);
    attribution->structure = graph_components(&graph, attribution->settled, budget);
    attribution->next = NEW_ARRAY(budget, uint32_t, count);
    attribution->best = NEW_ARRAY(budget, struct claim, count);
    attribution->referrers = NEW_ARRAY(budget, uint32_t, count);
    vec_each (target, &attribution->targets)
        attribution->referrers[*target]++;
    memset(attribution->next, 0xff, count * sizeof(uint32_t));
    memset(attribution->best, 0xff, count * sizeof(struct claim));
    for (uint32_t node = 0; node < count; node++) {
        uint32_t head = attribution->structure[node];
        if (node != head) {
            attribution->next[node] = attribution->next[head];
            attribution->next[head] = node;
        }
    }
}

/* True if a short search from one object finds the other. Classes and modules lead everywhere, and
 * are not entered. */
static bool leads_to(const struct attribution *attribution, uint32_t source, uint32_t target)
{
    const struct heap *heap = attribution->heap;
    uint32_t queue[MAX_SEARCHED] = {source};
    size_t count = source != SHARED && target != SHARED;
    size_t edges_left = MAX_SEARCHED;
    for (size_t next = 0; next < count; next++) {
        for (uint32_t edge = heap->graph.first[queue[next]];
             edge < heap->graph.first[queue[next] + 1] && edges_left > 1; edge++, edges_left--) {
            uint32_t found = heap->graph.target[edge];
            if (found == target)
                return true;
            if (graph_edge_keeps_alive(&heap->graph, edge) && found != source &&
                !(attribution->traits[heap->type[found]] & (TRAIT_DEFINITION | TRAIT_TEXT)))
                queue[count++] = found;
        }
    }
    return false;
}

/* A structure's main block is the one that most of the others point to. */
static bool is_better(const struct attribution *attribution, struct claim claim, struct claim best)
{
    if (best.owner == NONE)
        return true;
    if (attribution->referrers[claim.node] != attribution->referrers[best.node])
        return attribution->referrers[claim.node] > attribution->referrers[best.node];
    return claim.owner != best.owner && leads_to(attribution, best.owner, claim.owner);
}

/* All the claims are equally near. The best one for a structure stands if every other claimant
 * holds its object or is held by it. */
static void choose(struct attribution *attribution, vec_u32 *newly_settled)
{
    newly_settled->count = 0;
    vec_each (claim, &attribution->claims) {
        uint32_t structure = attribution->structure[claim->node];
        struct claim *best = &attribution->best[structure];
        if (best->owner == NONE)
            vec_push(newly_settled, structure);
        if (is_better(attribution, *claim, *best))
            *best = *claim;
    }
    vec_each (claim, &attribution->claims) {
        uint32_t *owner = &attribution->best[attribution->structure[claim->node]].owner;
        if (*owner != claim->owner && *owner != SHARED &&
            !leads_to(attribution, claim->owner, *owner) &&
            !leads_to(attribution, *owner, claim->owner))
            *owner = SHARED;
    }
}

/* Stale pointers, or a library's list of all its handles, can join what is not one structure. */
static void dissolve(struct attribution *attribution, uint32_t structure)
{
    for (uint32_t node = structure, next; node != NONE; node = next) {
        next = attribution->next[node];
        attribution->was_joined[node] |= node != structure || next != NONE;
        attribution->structure[node] = node;
        attribution->next[node] = NONE;
    }
}

static void settle(struct attribution *attribution, vec_u32 *newly_settled)
{
    choose(attribution, newly_settled);
    vec_each (structure, newly_settled) {
        if (attribution->best[*structure].owner == SHARED)
            dissolve(attribution, *structure);
        attribution->best[*structure].owner = NONE;
    }
    choose(attribution, newly_settled);
    vec_each (structure, newly_settled)
        attribution->settled[*structure] = true;
}

/* Charges a structure to its owner, who then claims what it points to. */
static void charge(struct attribution *attribution, uint32_t structure)
{
    uint32_t owner = attribution->best[structure].owner;
    for (uint32_t node = structure; node != NONE; node = attribution->next[node]) {
        if (owner != SHARED)
            attribution->heap->native[owner] +=
                blocks_size_at(attribution->blocks, attribution->nodes.items[node]);
        for (uint32_t edge = attribution->first.items[node];
             edge < attribution->first.items[node + 1]; edge++)
            if (!attribution->settled[attribution->structure[attribution->targets.items[edge]]])
                vec_push(&attribution->claims,
                         (struct claim){attribution->targets.items[edge], owner});
    }
}

static uint32_t owner_of(const struct attribution *attribution, uint32_t node)
{
    return attribution->best[attribution->structure[node]].owner;
}

/* The owner of more than half of the owned blocks that this one points to, or SHARED. */
static uint32_t vote(const struct attribution *attribution, uint32_t node)
{
    uint32_t leader = SHARED;
    int64_t lead = 0;
    for (int counting = 0; counting <= 1; counting++) {
        lead = 0;
        for (uint32_t edge = attribution->first.items[node];
             edge < attribution->first.items[node + 1]; edge++) {
            uint32_t owner = owner_of(attribution, attribution->targets.items[edge]);
            if (owner == SHARED)
                continue;
            if (!counting && lead == 0)
                leader = owner;
            lead += owner == leader ? 1 : -1;
        }
    }
    return lead > 0 ? leader : SHARED;
}

/* One stale pointer to a table can make all that is in it nobody's. But the parts of a structure
 * point back into it, and that tells whose they are. */
static void charge_orphans(struct attribution *attribution)
{
    for (uint32_t node = 0; node < attribution->nodes.count; node++) {
        if (owner_of(attribution, node) != SHARED || !attribution->was_joined[node])
            continue;
        uint32_t owner = attribution->best[node].owner = vote(attribution, node);
        if (owner != SHARED)
            attribution->heap->native[owner] +=
                blocks_size_at(attribution->blocks, attribution->nodes.items[node]);
    }
}

void native_attribute(const struct inventory *inventory, const struct blocks *blocks,
                      const struct runtime_state *state, const uint8_t *traits, struct heap *heap)
{
    struct attribution attribution = {inventory, blocks, traits, heap,
                                      .node_of.budget = heap->budget};
    attribution.nodes.budget = attribution.first.budget = heap->budget;
    attribution.targets.budget = attribution.claims.budget = heap->budget;
    address_set_init(&attribution.excluded, inventory->image);
    fields_exclude_state(state, &attribution.excluded);
    claim_for_objects(&attribution);
    follow_blocks(&attribution);
    fields_scan_static_data(inventory->image, claim_for_static_data, &attribution);
    find_structures(&attribution);

    heap->native = NEW_ARRAY(heap->budget, uint64_t, heap->count);
    AUTO_VEC vec_u32 newly_settled = {.budget = heap->budget};
    while (attribution.claims.count > 0) {
        settle(&attribution, &newly_settled);
        attribution.claims.count = 0;
        vec_each (structure, &newly_settled)
            charge(&attribution, *structure);
    }

    charge_orphans(&attribution);

    void *arrays[] = {attribution.was_joined,    attribution.nodes.items,  attribution.first.items,
                      attribution.targets.items, attribution.claims.items, attribution.structure,
                      attribution.next,          attribution.best,         attribution.referrers,
                      attribution.settled};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        memory_free(arrays[i]);
    map_free(&attribution.node_of);
    address_set_free(&attribution.excluded);
}
