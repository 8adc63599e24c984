/* The registry of pieces: all the process's memory that is in use, and in no object's size. */
#ifndef DUMPER_NATIVE_REGISTRY_H
#define DUMPER_NATIVE_REGISTRY_H

#include "dumper/allocators/blocks.h"
#include "dumper/target/residency.h"

enum piece_kind {
    PIECE_BLOCK,    /* of an allocator that can be read */
    PIECE_ESTIMATE, /* in other anonymous memory: from one pointer's target to the next's */
    PIECE_STACK,
    PIECE_FILE,
    PIECE_SHARED_MEMORY,
};

struct piece {
    uint64_t start;
    uint64_t end;
    uint64_t resident : 56; /* as the ledger counts it: a block's with its allocator's overhead */
    uint64_t kind : 4;
    /* An estimate that may be just the rest of the one before, cut off by a stale pointer. */
    uint64_t may_be_tail : 1;
    uint64_t is_spare : 1; /* as census_is_spare has it */
};

struct registry {
    const struct image *image;
    VEC(struct piece) pieces; /* in address order, and apart, once they are indexed */
    bool *is_resident;        /* by data page */
    /* Set by registry_index. */
    uint32_t *first_of_page;  /* by data page and one more: the first piece not wholly before it */
    uint8_t *slot_has_pieces; /* by the image's slots of the address space */
};

/* Starts an empty one, for the blocks' image. */
void registry_init(struct registry *registry, const struct blocks *blocks);
void registry_free(struct registry *registry);

/* How many bytes of the range the process has written, and has in memory. */
uint64_t registry_resident(const struct registry *registry, struct range range);
/* Adds a piece of anonymous memory. */
void registry_add(struct registry *registry, enum piece_kind kind, struct range range,
                  uint64_t overhead);
/* Adds the shared mappings, and those of files other than binaries. */
void registry_add_mappings(struct registry *registry, const vec_residency *residency);
/* Call it after the last piece. Of pieces that overlap, the first keeps the bytes. */
void registry_index(struct registry *registry);

uint32_t registry_search(const struct registry *registry, uint64_t address);

/* The piece that has the address, or NONE. It is quick for most words that are no pointers. */
static inline uint32_t registry_find(const struct registry *registry, uint64_t address)
{
    uint64_t slot = address >> IMAGE_SLOT_BITS;
    if (address < PAGE_BYTES || slot >= IMAGE_SLOT_COUNT || !registry->slot_has_pieces[slot])
        return NONE;
    return registry_search(registry, address);
}

/* Goes through the parts of a range that are data, which alone can hold pointers. It steps over
 * bulk data. */
struct data_cursor {
    const struct image *image;
    struct range rest;
};

/* Sets `words` to the next of them, and returns how many there are; or 0 at the end. They end
 * where the cursor's `rest` now starts. */
size_t data_cursor_next(struct data_cursor *cursor, const uint8_t **words);

#endif
