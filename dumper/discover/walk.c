#include "dumper/discover/walk.h"

#include "common/pool.h"
#include "dumper/decode/decode.h"
#include "dumper/discover/census.h"
#include "dumper/discover/roots.h"

/* A round is needed for each link in a chain of C objects that no list or census has. */
#define MAX_REPLAY_ROUNDS 64
#define PREFETCH_DISTANCE 16

struct walk {
    const struct runtime_state *state;
    const struct collector *collector;
    struct inventory *inventory;
    struct blocks *blocks;
    struct replay *replay;
    struct decoding decoding;
    vec_u64 pending;
    vec_u64 opaque; /* objects whose buffers are yet to be protected from the census */
    size_t types_seen;
    /* A real heap has each byte once, and a word for nearly each reference. Objects that overlap
     * could otherwise take time and memory by the square of the image's size. */
    uint64_t bytes_left;
    uint64_t references_left;
    bool overlaps;
};

static inline void discover(struct walk *walk, uint64_t object)
{
    struct inventory *inventory = walk->inventory;
    uint64_t bit = address_bit(inventory->image, object);
    if (bit == NO_BIT || address_set_has_bit(&inventory->objects, bit))
        return;
    const struct type *type = object_live_type(&walk->decoding.types, object);
    if (type == NULL)
        return;
    address_set_add(&inventory->objects, object);
    if (!type->is_leaf)
        vec_push(&walk->pending, object);
}

/* A guess may be a stale pointer, and proves nothing about what it points to. */
static void discover_references(struct walk *walk)
{
    const vec_reference *references = &walk->decoding.references;
    for (size_t i = 0; i < references->count; i++) {
        if (i + PREFETCH_DISTANCE < references->count)
            __builtin_prefetch(image_bytes(walk->inventory->image,
                                           references->items[i + PREFETCH_DISTANCE].target, WORD));
        if (edge_kind_of(references->items[i].form) != EDGE_GUESSED)
            discover(walk, references->items[i].target);
    }
}

static void drain(struct walk *walk)
{
    const struct types *types = walk->inventory->types;
    while (!walk->overlaps && (walk->pending.count > 0 || walk->types_seen < types->all.count)) {
        if (walk->pending.count == 0) {
            /* Instances don't refer to a static type. */
            discover(walk, types->all.items[walk->types_seen++]->address);
            continue;
        }
        uint64_t object = vec_pop(&walk->pending);
        const struct type *type = object_type(&walk->decoding.types, object);
        decode_object(&walk->decoding, object, type);
        walk->overlaps =
            __builtin_sub_overflow(walk->bytes_left, walk->decoding.size, &walk->bytes_left) ||
            __builtin_sub_overflow(walk->references_left, walk->decoding.references.count,
                                   &walk->references_left);
        discover_references(walk);
        replay_consider(walk->replay, object, type);
        if (type->is_opaque)
            vec_push(&walk->opaque, object);
    }
}

static void replay_until_done(struct walk *walk)
{
    struct replay *replay = walk->replay;
    for (int round = 0; round < MAX_REPLAY_ROUNDS && replay->done < replay->objects.count;
         round++) {
        size_t known = replay->visited.count;
        replay_traverse(replay);
        for (size_t i = known; i < replay->visited.count; i++)
            discover(walk, replay->visited.items[i]);
        drain(walk);
    }
}

static void protect_buffers(struct walk *walk)
{
    while (walk->opaque.count > 0) {
        uint64_t object = vec_pop(&walk->opaque);
        census_protect_buffer(walk->inventory, walk->blocks, object,
                              object_type(&walk->decoding.types, object));
    }
}

/* Leaves wait until the other objects have claimed their buffers, which can look like anything. */
static void take_census(struct walk *walk)
{
    bool has_lists = !walk->decoding.layout->free_threaded;
    const struct census census = {walk->inventory, walk->blocks, &walk->decoding.types,
                                  has_lists && collector_is_whole(walk->collector)};
    AUTO_VEC vec_u64 leaves = {.budget = walk->pending.budget};
    /* The workers set aside what is known, which is nearly all. The rest is taken in order, as each
     * find can account for later blocks. */
    CLEANUP(address_set_free)
    struct address_set unaccounted = census_find_unaccounted(walk->inventory, walk->blocks);
    struct address_cursor cursor = {.set = &unaccounted};
    const struct type *type;
    protect_buffers(walk);
    for (uint64_t block; address_cursor_next(&cursor, &block);) {
        uint64_t object = census_object_in(&census, block, &type);
        if (object != 0 && type->is_leaf) {
            vec_push(&leaves, block);
        } else if (object != 0) {
            discover(walk, object);
            drain(walk);
            protect_buffers(walk);
        }
    }
    vec_each (block, &leaves)
        discover(walk, census_object_in(&census, *block, &type));
    drain(walk);
}

static void discover_root(void *context, const struct root *root)
{
    if (root->kind != ROOT_STACK)
        discover(context, root->object);
}

static void follow_references(void *argument)
{
    struct walk *walk = argument;
    type_cache_get(&walk->decoding.types, walk->decoding.python->runtime->type_type);
    roots_find(&walk->decoding, walk->state, discover_root, walk);
    vec_each (tracked, &walk->collector->tracked) {
        discover(walk, *tracked & ~(uint64_t)TRACKED_GENERATION);
        drain(walk);
    }
    drain(walk);
}

static void read_allocators(void *argument)
{
    struct walk *walk = argument;
    const struct python *python = walk->inventory->python;
    blocks_find(walk->blocks, walk->inventory->image, python->layout, allocator_table);
    census_detect_debugging(python, walk->state, walk->blocks);
}

static void complete_from_census(struct walk *walk, struct facts *facts)
{
    const struct replay *replay = walk->replay;
    uint64_t before = walk->inventory->objects.count;
    take_census(walk);
    replay_until_done(walk);
    facts_set(facts, census_objects, walk->inventory->objects.count - before);
    if (replay->enabled && replay->done < replay->objects.count)
        facts_note_partial(facts, "A long chain of C objects was not followed to its end.");
}

static bool check_result(const struct walk *walk, struct error *error)
{
    if (walk->overlaps) {
        (void)error_set(error,
                        "the heap of %s is corrupt: its objects claim more memory than it has",
                        walk->inventory->image->source->name);
        return error_remedy(
            error, "A C extension may have overwritten it. If this is a core file, copy it again.");
    }
    return walk->inventory->objects.count <= SNAPSHOT_MAX_OBJECTS ||
           error_set(error, "the heap has more than %s objects, which is the limit",
                     format_count(SNAPSHOT_MAX_OBJECTS).text);
}

bool walk_heap(const struct runtime_state *state, const struct collector *collector,
               struct walk_output output, struct error *error)
{
    const struct image *image = output.inventory->image;
    struct walk walk = {state,
                        collector,
                        output.inventory,
                        output.blocks,
                        output.replay,
                        .pending.budget = image->budget,
                        .opaque.budget = image->budget};
    vec_each (span, &image->spans)
        walk.bytes_left += 2 * (span->end - span->start);
    walk.references_left = 2 * (uint64_t)image->page_count * (PAGE_BYTES / WORD);
    decoding_init_learning(&walk.decoding, output.catalog, &output.inventory->owned);
    pool_run_pair(image->budget, follow_references, read_allocators, &walk);
    replay_until_done(&walk);
    complete_from_census(&walk, output.facts);
    decoding_free(&walk.decoding);
    vec_free(&walk.pending);
    vec_free(&walk.opaque);
    if (!check_result(&walk, error))
        return false;
    names_learn_scopes(&output.catalog->names, &output.catalog->types);
    address_set_rank(&output.inventory->objects);
    return true;
}
