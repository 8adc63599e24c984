/* Telling which of the allocators' blocks are objects, for those that nothing is known to refer
 * to. A false object is worse than a missed one. */
#ifndef DUMPER_DISCOVER_CENSUS_H
#define DUMPER_DISCOVER_CENSUS_H

#include "dumper/allocators/blocks.h"
#include "dumper/discover/inventory.h"

/* The debug allocator's prefix: the size, big-endian, then a letter for the domain, then filler. */
#define DEBUG_PREFIX (2 * WORD)

/* Notes whether the blocks have the debug allocator's prefixes. Call it before the rest. */
void census_detect_debugging(const struct python *python, const struct runtime_state *state,
                             struct blocks *blocks);

/* From here on, a `block` is the start of one in use. */

/* The part of a block that its user has: less what the debug allocator puts around it. */
struct range census_payload(const struct blocks *blocks, uint64_t block);

/* True if the block is a known object, or is part of one's size. */
bool census_is_accounted(const struct inventory *inventory, const struct blocks *blocks,
                         uint64_t block);

/* The blocks of which that is not true, as a set that has no count. The caller frees it. */
struct address_set census_find_unaccounted(const struct inventory *inventory,
                                           const struct blocks *blocks);

/* Whether an unaccounted block is a dead object that CPython keeps for reuse: a list, dict or tuple
 * on a free list or, up to 3.10, the last frame of each code object that has run. Its pointers are
 * stale, and the allocators soon give those addresses to others. */
bool census_is_spare(const struct inventory *inventory, const struct blocks *blocks,
                     uint64_t block);

struct census {
    const struct inventory *inventory;
    const struct blocks *blocks;
    struct type_cache *types;
    bool has_all_tracked; /* the inventory has every object that the collector tracks */
};

/* The live object that one of the blocks is, with its type; or 0 if it is none, or is known. */
uint64_t census_object_in(const struct census *census, uint64_t block, const struct type **type);

/* Marks the buffer of a C object that has no decoder as owned, so that its contents, which can be
 * anything, are not taken for an object. */
void census_protect_buffer(struct inventory *inventory, const struct blocks *blocks,
                           uint64_t object, const struct type *type);

#endif
