/* Comparing the objects that were found with the allocators' blocks, the collector's lists and the
 * reference counts. A thread that was stopped in the middle of a change makes each differ a little.
 */
#include "dumper/check/check.h"
#include "dumper/cpython/type_object.h"
#include "dumper/discover/census.h"
#include "dumper/discover/tables.h"

#define MOST_STRAYS 8
/* One stray is enough if it is large: such blocks have mappings, and a header of their own kind. */
#define LARGE (128 * KIB)
/* An interpreter that has ended can leave a few tracked objects behind. */
#define MOST_UNLISTED 64
#define UNLISTED_SHARE 100
#define MOST_OVERCOUNTED 64

/* An extension's type can put its instances anywhere, unless the collector is to track them. */
static bool is_always_allocated(const struct python *python, const struct type *type)
{
    return (type->flags & TYPE_FLAG_GC) ||
           (!type->is_opaque && type_object_is_builtin(python, type->native));
}

static bool starts_block(const struct blocks *blocks, uint64_t start)
{
    uint64_t most = blocks->has_debug_prefixes ? 2 * DEBUG_PREFIX : 0;
    for (uint64_t prefixes = 0; prefixes <= most; prefixes += DEBUG_PREFIX) {
        if (!address_set_has(&blocks->starts, start - prefixes))
            continue;
        uint32_t pool = blocks->pool_of_page[image_page(blocks->image, start - prefixes)];
        return pool == 0 || !blocks->pools.items[pool - 1].without_objects;
    }
    return false;
}

static void note_strays(const struct blocks *blocks, uint64_t strays, struct facts *facts)
{
    struct process_malloc malloc = blocks_identify_malloc(blocks);
    bool is_named = !malloc.is_read && !string_equal(malloc.name, "unknown");
    facts_note_partial(facts,
                       "%s %s in memory of %s, whose records can't be read, so objects there "
                       "that nothing refers to are missing.",
                       format_count((int64_t)strays).text,
                       strays == 1 ? "object is" : "objects are",
                       is_named ? malloc.name : "an allocator");
}

void check_blocks(const struct inventory *inventory, const struct blocks *blocks, struct heap *heap)
{
    const struct python *python = inventory->python;
    AUTO_FREE bool *is_checked = NEW_ARRAY(NULL, bool, heap->types.count);
    for (size_t i = 0; i < heap->types.count; i++)
        is_checked[i] = is_always_allocated(python, inventory->types->all.items[i]);
    uint64_t strays = 0;
    bool any_is_large = false;
    for (uint32_t id = 0; id < heap->count; id++) {
        if (!is_checked[heap->type[id]] || (heap->flags[id] & OBJECT_IMMORTAL))
            continue;
        const struct type *type = inventory_type(inventory, heap, id);
        uint64_t object = heap->address[id];
        bool is_large = heap->size[id] >= LARGE;
        uint64_t table = is_large ? table_of(python, object, type) : 0;
        if (starts_block(blocks, object - type->header_size) &&
            (table == 0 || blocks_allocator_at(blocks, table) != NULL))
            continue;
        strays++;
        any_is_large |= is_large;
    }
    if (strays > MOST_STRAYS || any_is_large)
        note_strays(blocks, strays, &heap->facts);
    vec_each (usage, &blocks->usage)
        if (usage->miscounted_pools > MOST_STRAYS + inventory->image->threads.count)
            facts_note_partial(&heap->facts,
                               "The lists of free blocks of %s disagree with its counts, so freed "
                               "objects may be shown.",
                               usage->allocator->name);
}

void check_lists(const struct inventory *inventory, const struct collector *collector,
                 struct heap *heap)
{
    const struct python *python = inventory->python;
    if (python->layout->free_threaded || !collector_is_whole(collector))
        return;
    uint64_t listed = 0;
    uint64_t unlisted = 0;
    for (uint32_t id = 0; id < heap->count; id++) {
        if (heap->flags[id] & OBJECT_GENERATION)
            listed++;
        else if (!(heap->flags[id] & OBJECT_IMMORTAL) &&
                 (inventory_type(inventory, heap, id)->flags & TYPE_FLAG_GC))
            unlisted += python_word(python, heap->address[id] - python->layout->gc_head_size) != 0;
    }
    uint64_t differing = unlisted + collector->count - MIN(listed, collector->count);
    if (differing > MOST_UNLISTED + listed / UNLISTED_SHARE)
        facts_note_partial(&heap->facts,
                           "The collector's lists and the objects themselves disagree about %s "
                           "objects, so others may be missing.",
                           format_count((int64_t)differing).text);
}

void check_counts(struct facts *facts)
{
    if (facts->overcounted_objects > MOST_OVERCOUNTED)
        facts_note_partial(facts,
                           "%s objects have more references than they count, so what keeps them "
                           "alive may be wrong.",
                           format_count(facts->overcounted_objects).text);
}
