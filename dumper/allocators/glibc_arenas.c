/* What only the state of glibc's arenas tells: which chunk is an arena's unused top, whether the
 * main heap is in pieces, and before glibc 2.32 which chunks are in fast bins and threads' caches.
 *
 * In every version an arena has these side by side: the fast bins (until 2.43), the top, one more
 * word, the bins, a map of those, and the next arena. Only what comes before them varies. */
#include "dumper/allocators/glibc.h"

#include "dumper/image/bulk.h"

#define FAST_BINS 10
#define BINS 127
#define BIN_BYTES (2 * WORD)
#define TOP_TO_LAST_BIN (BINS * BIN_BYTES)
#define LAST_BIN_TO_NEXT (2 * BIN_BYTES)
#define ARENA_FLAGS 4
#define IS_IN_PIECES 2
#define MAX_ARENAS 65536

/* Its two links lead to the chunk that it would be part of. */
static bool is_empty_bin(const struct image *image, uint64_t bin)
{
    return image_word(image, bin) == bin - CHUNK_HEADER &&
           image_word(image, bin + WORD) == bin - CHUNK_HEADER;
}

/* The last bin, which is never used, of the first arena that ends in the range; or 0. */
static uint64_t find_last_bin(const struct image *image, struct range range)
{
    for (uint64_t bin = range.start; bin < range.end; bin += WORD) {
        if (!is_empty_bin(image, bin) || is_empty_bin(image, bin + BIN_BYTES))
            continue;
        /* After any other bin comes one more, and not the map and a pointer to an arena. */
        uint64_t next = image_word(image, bin + LAST_BIN_TO_NEXT);
        bool has_bin_after =
            image_word(image, image_word(image, bin + BIN_BYTES) + CHUNK_HEADER + WORD) == bin;
        if (!has_bin_after && image_page(image, next) != NONE)
            return bin;
    }
    return 0;
}

/* It is among the variables of the C library, or of a program that has that linked in. */
static uint64_t find_main_arena(const struct image *image)
{
    const struct source *source = image->source;
    const struct binary *home = source->binaries.items;
    vec_each (binary, &source->binaries) {
        const char *name = string_after_last(binary->path, '/');
        if (string_starts_with(name, "libc.so") || string_starts_with(name, "libc-2."))
            home = binary;
    }
    uint64_t bin = 0;
    vec_each (range, &image->data)
        if (home != NULL && bin == 0)
            bin = find_last_bin(
                image, (struct range){MAX(range->start, home->start), MIN(range->end, home->end)});
    return bin;
}

/* The usable size of the blocks in a fast bin, or in a list of a thread's cache. */
static uint64_t size_in_list(uint64_t list)
{
    return LEAST_CHUNK + list * CHUNK_HEADER - WORD;
}

/* Frees the blocks of a list with plain links, which lead to `offset` bytes before each. Returns
 * how many there were. */
static uint64_t free_list(const struct block_reader *reader, uint64_t link, uint64_t offset,
                          uint64_t size)
{
    uint64_t count = 0;
    for (; block_reader_size(reader, link + offset) == size; count++) {
        block_reader_remove(reader, link + offset);
        link = image_word(reader->image, link + offset);
    }
    return count;
}

/* A thread's cache is a block with a count for each list, of one byte or from glibc 2.30 of two,
 * and then the lists. */
static void read_thread_cache(const struct block_reader *reader, uint64_t block, uint64_t width)
{
    const struct image *image = reader->image;
    uint64_t lists = block + CACHE_LISTS * width;
    for (uint64_t i = 0; i < CACHE_LISTS; i++) {
        uint64_t first = image_word(image, lists + i * WORD);
        if ((first == 0) != (image_u8(image, block + i * width) == 0) ||
            (first != 0 && block_reader_size(reader, first) != size_in_list(i)))
            return;
    }
    for (uint64_t i = 0; i < CACHE_LISTS; i++) {
        uint64_t count = free_list(reader, image_word(image, lists + i * WORD), 0, size_in_list(i));
        block_reader_count_cached(reader, count * (size_in_list(i) + WORD));
    }
}

static void read_thread_caches(const struct block_reader *reader)
{
    struct address_cursor cursor = {.set = &reader->blocks->starts};
    for (uint64_t block; address_cursor_next(&cursor, &block);) {
        struct block found = blocks_get(reader->blocks, block);
        for (uint64_t width = 1; found.pool == NULL && width <= 2; width++)
            if (found.size == CACHE_LISTS * (width + WORD) + WORD)
                read_thread_cache(reader, block, width);
    }
}

static uint64_t top_of(const struct image *image, uint64_t last_bin)
{
    return image_word(image, last_bin - TOP_TO_LAST_BIN);
}

/* Finds the parts of the main heap that don't start a mapping. Where brk fails, or under
 * glibc.malloc.hugetlb, it is in pieces that the kernel joins to their neighbours. And it can start
 * within a page: before 2.34 the loader takes room there for a copy of GLIBC_TUNABLES. */
static void complete_main_heap(const struct block_reader *reader, uint64_t arena, uint64_t top)
{
    const struct image *image = reader->image;
    const struct mapping *home = mappings_find(&image->source->mappings, top);
    uint64_t top_end = top + (glibc_size_field(image, top) & ~CHUNK_FLAGS);
    bool is_in_pieces = (image_u32(image, arena + ARENA_FLAGS) & IS_IN_PIECES) != 0;
    if (home == NULL || (!is_in_pieces && blocks_allocator_at(reader->blocks, top) != NULL))
        return;
    vec_each (range, &image->data) {
        for (uint64_t page = range->start; page < range->end; page += PAGE_BYTES) {
            if (blocks_allocator_at(reader->blocks, page) != NULL || bulk_has(image, page))
                continue;
            bool is_before_top = page >= home->start && page <= top;
            uint64_t last = is_in_pieces ? page : is_before_top ? page + PAGE_BYTES - 1 : 0;
            for (uint64_t chunk = page; chunk <= last; chunk += CHUNK_HEADER)
                if (glibc_read_main_heap(reader, chunk, is_before_top ? top_end : UINT64_MAX))
                    break;
        }
    }
}

static void read_arena(const struct block_reader *reader, uint64_t last_bin)
{
    const struct image *image = reader->image;
    uint64_t top = last_bin - TOP_TO_LAST_BIN;
    block_reader_remove(reader, top_of(image, last_bin) + CHUNK_HEADER);
    for (uint64_t i = 0; i < FAST_BINS; i++)
        free_list(reader, image_word(image, top - (FAST_BINS - i) * WORD), CHUNK_HEADER,
                  size_in_list(i));
}

void glibc_read_arenas(const struct block_reader *reader)
{
    const struct image *image = reader->image;
    uint64_t main = find_main_arena(image);
    AUTO_VEC vec_u64 last_bins = {0};
    for (uint64_t bin = main; bin != 0 && last_bins.count < MAX_ARENAS;) {
        vec_push(&last_bins, bin);
        uint64_t next = image_word(image, bin + LAST_BIN_TO_NEXT);
        bin = find_last_bin(image, (struct range){next, next + PAGE_BYTES});
        if (bin != main)
            continue;
        complete_main_heap(reader, next, top_of(image, main));
        break;
    }
    vec_each (bin, &last_bins)
        read_arena(reader, *bin);
    read_thread_caches(reader);
}
