/* What the two halves of the reader of glibc's malloc share: glibc.c follows the chains of chunks,
 * and glibc_arenas.c corrects that from the arenas' own state.
 *
 * A chunk is two words, the size of the chunk before it and its own size with flags, and then the
 * block. Chunks lie end to end in the main heap and in the aligned heaps of other arenas; a large
 * one has a mapping to itself. */
#ifndef DUMPER_ALLOCATORS_GLIBC_H
#define DUMPER_ALLOCATORS_GLIBC_H

#include "dumper/allocators/block_reader.h"

#define CHUNK_HEADER (2 * WORD)
#define LEAST_CHUNK (4 * WORD)
#define CHUNK_FLAGS ((uint64_t)7)
/* A thread's cache has a list for each size from the least. */
#define CACHE_LISTS 64

static inline uint64_t glibc_size_field(const struct image *image, uint64_t chunk)
{
    return image_word(image, chunk + WORD);
}

/* True if a page's first two words may be the header of a chunk that has a mapping to itself. */
bool glibc_may_start_mapping(uint64_t first_word, uint64_t field);
/* Records the piece of the main heap that starts with this chunk, if one does. It is taken to end
 * at `limit` at the latest. */
bool glibc_read_main_heap(const struct block_reader *reader, uint64_t chunk, uint64_t limit);
/* The allocator's `finish`. */
void glibc_read_arenas(const struct block_reader *reader);

#endif
