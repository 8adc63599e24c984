/* glibc's malloc. A chunk is two words, the size of the chunk before it and its own size with
 * flags, and then the block. Chunks lie end to end in the main heap and in the aligned heaps of
 * other arenas; a large one has a mapping to itself. */
#include "dumper/allocators/block_reader.h"

#define CHUNK_HEADER (2 * WORD)
#define LEAST_CHUNK (4 * WORD)
#define PREVIOUS_IN_USE 1
#define IS_MAPPED 2
#define FLAGS ((uint64_t)7)
#define HEAP_ALIGNMENT (64 * MIB)
#define HEAP_SIZE_FIELD (2 * WORD)
#define LARGEST_CACHED_CHUNK 1040
/* A heap whose chain of chunks breaks is still taken for one after this many. */
#define CONVINCING_CHUNKS 16

static uint64_t size_field(const struct image *image, uint64_t chunk)
{
    return image_word(image, chunk + WORD);
}

static uint64_t usable_size(const struct image *image, uint64_t block)
{
    uint64_t field = size_field(image, block - CHUNK_HEADER);
    /* A block also has the use of the next chunk's first word. */
    return (field & ~FLAGS) - (field & IS_MAPPED ? CHUNK_HEADER : WORD);
}

/* The chunk's size, or 0 if it can't be one of a heap that ends at `end`. */
static uint64_t chunk_size(const struct image *image, uint64_t chunk, uint64_t end)
{
    uint64_t field = size_field(image, chunk);
    uint64_t size = field & ~FLAGS;
    bool valid = !(field & IS_MAPPED) && size >= CHUNK_HEADER && size % CHUNK_HEADER == 0 &&
                 size <= end - chunk;
    return valid ? size : 0;
}

/* Chunks in a thread's cache or a fast bin are marked as in use. But from glibc 2.32 their link to
 * the next is scrambled with their own address, which nothing else resembles. */
static bool is_cached(const struct image *image, uint64_t chunk, uint64_t size)
{
    if (size > LARGEST_CACHED_CHUNK)
        return false;
    uint64_t block = chunk + CHUNK_HEADER;
    uint64_t word = image_word(image, block);
    uint64_t next = word ^ block >> PAGE_BITS;
    if (next == 0)
        return true;
    if (next % CHUNK_HEADER != 0 || address_bit(image, word) != NO_BIT)
        return false;
    return (size_field(image, next) & ~FLAGS) == size ||
           (size_field(image, next - CHUNK_HEADER) & ~FLAGS) == size;
}

/* Follows the chain for up to `limit` chunks, and returns where it got to. */
static uint64_t skip_chunks(const struct image *image, uint64_t chunk, uint64_t end, int *limit)
{
    for (uint64_t size; *limit > 0 && (size = chunk_size(image, chunk, end)) != 0; --*limit)
        chunk += size;
    return chunk;
}

static bool starts_chain(const struct image *image, uint64_t chunk, uint64_t end)
{
    int left = CONVINCING_CHUNKS;
    /* A full heap ends with an empty chunk as a fence. */
    return (size_field(image, chunk) & PREVIOUS_IN_USE) != 0 &&
           (skip_chunks(image, chunk, end, &left) + CHUNK_HEADER >= end || left == 0);
}

/* Returns where the chain ends. */
static uint64_t read_chain(const struct block_reader *reader, uint64_t chunk, uint64_t end)
{
    const struct image *image = reader->image;
    for (uint64_t size; (size = chunk_size(image, chunk, end)) != 0; chunk += size) {
        bool in_use = chunk + size < end && size >= LEAST_CHUNK &&
                      (size_field(image, chunk + size) & PREVIOUS_IN_USE) != 0;
        if (in_use && !is_cached(image, chunk, size))
            block_reader_add(reader, chunk + CHUNK_HEADER, size - WORD);
    }
    return chunk;
}

/* It starts with a pointer to its arena, which is at the start of the arena's first heap. The size
 * of these headers depends on the version, so the first chunk is searched for. */
static uint64_t read_arena_heap(const struct block_reader *reader, uint64_t heap)
{
    const struct image *image = reader->image;
    uint64_t arena = image_word(image, heap);
    uint64_t size = image_word(image, heap + HEAP_SIZE_FIELD);
    if (arena % HEAP_ALIGNMENT - 1 >= 8 * WORD || size == 0 || size % PAGE_BYTES != 0 ||
        size > MIN(HEAP_ALIGNMENT, image_mapped_length(image, heap)))
        return 0;
    for (uint64_t chunk = heap + arena % HEAP_ALIGNMENT; chunk < heap + PAGE_BYTES;
         chunk += CHUNK_HEADER) {
        if (starts_chain(image, chunk, heap + size)) {
            read_chain(reader, chunk, heap + size);
            return heap + size;
        }
    }
    return 0;
}

/* It starts its mapping, or follows the program's data. A core doesn't name it. */
static uint64_t read_main_heap(const struct block_reader *reader, uint64_t address)
{
    const struct image *image = reader->image;
    const struct mapping *mapping = mappings_find(&image->source->mappings, address);
    const struct binary *before = source_binary_at(image->source, address - PAGE_BYTES);
    if (mapping == NULL || mapping->has_file || source_binary_at(image->source, address) != NULL ||
        (mapping->start != address && before == NULL))
        return 0;
    uint64_t end = address + image_mapped_length(image, address);
    return starts_chain(image, address, end) ? read_chain(reader, address, end) : 0;
}

/* Returns where the heap or the mapped chunk that starts at the page ends, or 0 if none does. */
static uint64_t read_chunks(const struct block_reader *reader, uint64_t address)
{
    const struct image *image = reader->image;
    if (image_word(image, address) != 0)
        return address % HEAP_ALIGNMENT == 0 ? read_arena_heap(reader, address) : 0;
    uint64_t field = size_field(image, address);
    if (field % PAGE_BYTES != IS_MAPPED)
        return field % CHUNK_HEADER == PREVIOUS_IN_USE ? read_main_heap(reader, address) : 0;
    uint64_t size = field - IS_MAPPED;
    if (size == 0 || size > image_mapped_length(image, address) ||
        source_binary_at(image->source, address) != NULL)
        return 0;
    block_reader_add(reader, address + CHUNK_HEADER, size - CHUNK_HEADER);
    return address + size;
}

static void read_page(const struct block_reader *reader, uint64_t page)
{
    uint64_t end = read_chunks(reader, page);
    if (end > page)
        block_reader_hold(reader, (struct range){page, end});
}

const struct allocator glibc_allocator = {
    .name = "glibc",
    .role = ALLOCATOR_MALLOC,
    .in_use = CATEGORY_MALLOC_OTHER,
    .free = CATEGORY_MALLOC_FREE,
    .overhead = WORD,
    .read = read_page,
    .usable_size = usable_size,
};
