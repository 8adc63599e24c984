/* The chains of chunks in glibc's heaps, and its mapped chunks. */
#include "dumper/allocators/glibc.h"

#include "dumper/image/bulk.h"

#define PREVIOUS_IN_USE 1
#define IS_MAPPED 2
/* In the first word of a mapped chunk, from glibc 2.43. */
#define HAS_HUGE_PAGES 1
#define LINK_SHIFT 12
/* A heap is aligned to 64 MiB or, under glibc.malloc.hugetlb, to four huge pages. */
#define LEAST_HEAP_ALIGNMENT (8 * MIB)
#define HEAP_SIZE_FIELD (2 * WORD)
#define LARGEST_CACHED_CHUNK (LEAST_CHUNK + (CACHE_LISTS - 1) * CHUNK_HEADER)
#define LARGEST_FAST_CHUNK 176
/* A heap whose chain of chunks breaks is still taken for one after this many. */
#define CONVINCING_CHUNKS 16

/* A block also has the use of the word after its chunk, unless its mapping ends there. */
static uint64_t usable_size(const struct image *image, uint64_t block)
{
    uint64_t chunk = block - CHUNK_HEADER;
    uint64_t field = glibc_size_field(image, chunk);
    return (field & ~CHUNK_FLAGS) -
           ((chunk + field) % PAGE_BYTES == IS_MAPPED ? CHUNK_HEADER : WORD);
}

/* The chunk's size, or 0 if it can't be one of a heap that ends at `end`. */
static uint64_t chunk_size(const struct image *image, uint64_t chunk, uint64_t end)
{
    uint64_t field = glibc_size_field(image, chunk);
    uint64_t size = field & ~CHUNK_FLAGS;
    bool valid = !(field & IS_MAPPED) && size >= CHUNK_HEADER && size % CHUNK_HEADER == 0 &&
                 size <= end - chunk;
    return valid ? size : 0;
}

enum chunk_list {
    IN_NO_LIST,
    IN_THREAD_CACHE, /* whose links lead to blocks */
    IN_FAST_BIN,     /* whose links lead to chunks */
};

/* Of what may be a chunk, or any place in an array. */
static uint64_t guess_size(const struct image *image, uint64_t chunk)
{
    return bulk_glimpse_word(image, chunk + WORD) & ~CHUNK_FLAGS;
}

/* Chunks in these lists are marked as in use. But from glibc 2.32 their link to the next is
 * scrambled with their own address, which nothing else resembles. */
static enum chunk_list find_list(const struct image *image, uint64_t chunk, uint64_t size)
{
    if (size > LARGEST_CACHED_CHUNK)
        return IN_NO_LIST;
    uint64_t block = chunk + CHUNK_HEADER;
    uint64_t word = image_word(image, block);
    uint64_t next = word ^ block >> LINK_SHIFT;
    if (next != 0 && (next % CHUNK_HEADER != 0 || address_bit(image, word) != NO_BIT))
        return IN_NO_LIST;
    if (next != 0 && size <= LARGEST_FAST_CHUNK && guess_size(image, next) == size)
        return IN_FAST_BIN;
    /* malloc leaves the link in a block that it hands out, but clears the mark after it. The last
     * chunk of a fast bin may be taken for either. */
    bool is_linked = next == 0 || guess_size(image, next - CHUNK_HEADER) == size;
    return is_linked && image_word(image, block + WORD) != 0 ? IN_THREAD_CACHE : IN_NO_LIST;
}

/* A piece of a heap that has been outgrown ends with a fence: a chunk too small for any block. */
static bool is_fence(uint64_t chunk, uint64_t size)
{
    return size == CHUNK_HEADER && (chunk + size) % PAGE_BYTES == 0;
}

static bool starts_chain(const struct image *image, uint64_t chunk, uint64_t end)
{
    if (!(glibc_size_field(image, chunk) & PREVIOUS_IN_USE))
        return false;
    for (int i = 0; i < CONVINCING_CHUNKS; i++) {
        uint64_t size = chunk_size(image, chunk, end);
        if (size == 0 || is_fence(chunk, size))
            return i > 0 && (size != 0 || chunk + CHUNK_HEADER >= end);
        chunk += size;
    }
    return true;
}

/* Returns where the chain ends. */
static uint64_t read_chain(const struct block_reader *reader, uint64_t chunk, uint64_t end)
{
    const struct image *image = reader->image;
    for (uint64_t size; (size = chunk_size(image, chunk, end)) != 0; chunk += size) {
        if (is_fence(chunk, size))
            return chunk + size;
        if (chunk + size == end || size < LEAST_CHUNK ||
            !(glibc_size_field(image, chunk + size) & PREVIOUS_IN_USE))
            continue;
        enum chunk_list list = find_list(image, chunk, size);
        if (list == IN_NO_LIST)
            block_reader_add(reader, chunk + CHUNK_HEADER, size - WORD);
        else if (list == IN_THREAD_CACHE)
            block_reader_count_cached(reader, size);
    }
    return chunk;
}

/* A heap ends with a page. A chain that breaks elsewhere has a chunk that a stopped thread was
 * dividing, and goes on after that. */
static uint64_t read_heap(const struct block_reader *reader, uint64_t chunk, uint64_t end)
{
    const struct image *image = reader->image;
    uint64_t reached = read_chain(reader, chunk, end);
    const struct mapping *mapping = mappings_find(&image->source->mappings, reached);
    uint64_t limit = mapping != NULL ? MIN(end, mapping->end) : 0;
    for (chunk = reached; reached % PAGE_BYTES != 0 && chunk < limit; chunk += CHUNK_HEADER) {
        if (image_page(image, chunk) == NONE)
            break;
        if (starts_chain(image, chunk, end))
            chunk = reached = read_chain(reader, chunk, end);
    }
    return reached;
}

/* It starts with a pointer to its arena, which is at the start of the arena's first heap. The size
 * of these headers depends on the version, so the first chunk is searched for. */
static void read_arena_heap(const struct block_reader *reader, uint64_t heap)
{
    const struct image *image = reader->image;
    uint64_t header = image_word(image, heap) % LEAST_HEAP_ALIGNMENT;
    uint64_t size = image_word(image, heap + HEAP_SIZE_FIELD);
    if (header - 1 >= 8 * WORD || size == 0 || size % PAGE_BYTES != 0 ||
        size > image_mapped_length(image, heap))
        return;
    for (uint64_t chunk = heap + header; chunk < heap + PAGE_BYTES; chunk += CHUNK_HEADER) {
        if (starts_chain(image, chunk, heap + size)) {
            read_heap(reader, chunk, heap + size);
            block_reader_hold(reader, (struct range){heap, heap + size});
            return;
        }
    }
}

bool glibc_read_main_heap(const struct block_reader *reader, uint64_t chunk, uint64_t limit)
{
    const struct image *image = reader->image;
    if (image_word(image, chunk) != 0 ||
        glibc_size_field(image, chunk) % CHUNK_HEADER != PREVIOUS_IN_USE)
        return false;
    const struct mapping *mapping = mappings_find(&image->source->mappings, chunk);
    uint64_t end = MIN(limit, chunk + image_mapped_length(image, chunk));
    if (mapping == NULL || mapping->has_file || source_binary_at(image->source, chunk) != NULL ||
        !starts_chain(image, chunk, end))
        return false;
    block_reader_hold(reader, (struct range){chunk, read_heap(reader, chunk, end)});
    return true;
}

/* The main heap starts its mapping, or follows the program's data. A core doesn't name it. */
static bool may_start_main_heap(const struct source *source, uint64_t page)
{
    const struct mapping *mapping = mappings_find(&source->mappings, page);
    return mapping != NULL &&
           (mapping->start == page || source_binary_at(source, page - PAGE_BYTES) != NULL);
}

/* The length of the mapping that starts at the page, or 0 if the chunk isn't one that fills it. A
 * chunk ends with its mapping or, from glibc 2.43, a header before. */
static uint64_t mapping_length(const struct image *image, uint64_t page, uint64_t chunk)
{
    uint64_t field = glibc_size_field(image, chunk);
    if (ROUND_DOWN(image_word(image, chunk), 2 * HAS_HUGE_PAGES) != chunk - page ||
        field % CHUNK_HEADER != IS_MAPPED || field < LEAST_CHUNK || field >> ARCH_ADDRESS_BITS != 0)
        return 0;
    uint64_t end = chunk - page + field - IS_MAPPED;
    uint64_t length = end % PAGE_BYTES == 0 ? end : end + CHUNK_HEADER;
    return length % PAGE_BYTES == 0 ? length : 0;
}

bool glibc_may_start_mapping(uint64_t first_word, uint64_t field)
{
    return first_word <= HAS_HUGE_PAGES && field % CHUNK_HEADER == IS_MAPPED &&
           field >= PAGE_BYTES - CHUNK_HEADER && field >> ARCH_ADDRESS_BITS == 0 &&
           (field - IS_MAPPED + CHUNK_HEADER) % PAGE_BYTES <= CHUNK_HEADER;
}

/* memalign leaves the first header as it is, and writes another before the aligned block, which
 * tells how far in it is. Only that one is kept up to date by realloc. */
static uint64_t find_mapped_chunk(const struct image *image, uint64_t page, uint64_t length)
{
    for (uint64_t alignment = LEAST_CHUNK; alignment < length; alignment *= 2) {
        uint64_t chunk = ROUND_UP(page + CHUNK_HEADER, alignment) - CHUNK_HEADER;
        if (chunk - page < length && image_page(image, chunk) != NONE &&
            bulk_glimpse_word(image, chunk) - (chunk - page) <= HAS_HUGE_PAGES &&
            mapping_length(image, page, chunk) != 0)
            return chunk;
    }
    return page;
}

/* A header is only two words, which data can match. The program break is never mapped for one
 * chunk, and may be tcmalloc's. */
static void read_mapped_chunk(const struct block_reader *reader, uint64_t page)
{
    const struct image *image = reader->image;
    uint64_t chunk = find_mapped_chunk(image, page, mapping_length(image, page, page));
    uint64_t length = mapping_length(image, page, chunk);
    const struct mappings *mappings = &image->source->mappings;
    const struct mapping *mapping = mappings_find(mappings, page);
    if (length == 0 || length > image_mapped_length(image, page) || mapping == NULL ||
        mapping_is_break(mappings, mapping) || source_binary_at(image->source, page) != NULL)
        return;
    block_reader_add(reader, chunk + CHUNK_HEADER, usable_size(image, chunk + CHUNK_HEADER));
    block_reader_hold(reader, (struct range){page, page + length});
}

static void read_page(const struct block_reader *reader, uint64_t page)
{
    const struct image *image = reader->image;
    uint64_t flags = glibc_size_field(image, page) % CHUNK_HEADER;
    if (image_word(image, page) > HAS_HUGE_PAGES) {
        if (page % LEAST_HEAP_ALIGNMENT == 0)
            read_arena_heap(reader, page);
    } else if (flags == IS_MAPPED) {
        read_mapped_chunk(reader, page);
    } else if (flags == PREVIOUS_IN_USE && may_start_main_heap(image->source, page)) {
        glibc_read_main_heap(reader, page, UINT64_MAX);
    }
}

const struct allocator glibc_allocator = {
    .name = "glibc",
    .role = ALLOCATOR_MALLOC,
    .in_use = CATEGORY_MALLOC_OTHER,
    .free = CATEGORY_MALLOC_FREE,
    .overhead = WORD,
    .read = read_page,
    .finish = glibc_read_arenas,
    .usable_size = usable_size,
};
