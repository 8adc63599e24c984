/* The copies of mimalloc 3. An arena is a large mapping of slices, the first of which have its
 * header. A page's record is at the page's start or, from 3.3, in an array in the header. It says
 * which slices of which arena the page has, and so vouches for itself and for its layout. A page
 * that no arena can take has a mapping to itself. */
#include "dumper/allocators/mimalloc.h"
#include "dumper/allocators/scan.h"

/* The state that a copy's arenas share, which is among its variables. */
#define ARENA_OWNER (3 * WORD)
#define SLICES_PER_CHUNK 512
#define MAX_SLICES ((uint64_t)SLICES_PER_CHUNK * SLICES_PER_CHUNK)
/* Where a page's memory is from: two words, whose meaning depends on the kind that follows. */
#define ORIGIN_KIND (2 * WORD)
#define FROM_SYSTEM 4
#define FROM_ARENA 7
/* The map from addresses to records has a table for each 512 MiB, with a word for each slice. */
#define TABLE_SPAN (512 * MIB)
#define TABLE_BYTES (TABLE_SPAN / SLICE_BYTES * WORD)

struct arena_layout {
    int64_t slice_count; /* the number that the header takes comes next */
    int64_t free_slices; /* points to a bitmap in the header, which starts with its length */
    int64_t records;     /* or ABSENT */
};

static const struct arena_layout arena_layouts[] = {
    {32, 80, ABSENT}, /* 3.0 and 3.1 */
    {40, 88, ABSENT}, /* 3.2 */
    {40, 104, 136},   /* from 3.3 */
};

static const struct record_layout {
    struct page_layout page;
    enum first_block first;
    int64_t origin;
} record_layouts[] = {
    {{120, 18, 16, 40, 48, 8, 24, 32, 64, ABSENT}, FIRST_AT_POINTER, 96},
    {{112, 18, 16, 40, 48, 8, 24, 32, 64, ABSENT}, FIRST_AT_WORDS, 88}, /* from 3.4 */
};

struct arena {
    struct range range;
    uint64_t header_slices;
    uint64_t records; /* or 0 */
    const struct binary *home;
};

static bool read_header(const struct image *image, uint64_t address, struct arena *arena)
{
    for (size_t i = 0; i < COUNT_OF(arena_layouts); i++) {
        const struct arena_layout *layout = &arena_layouts[i];
        uint64_t count = image_word(image, address + layout->slice_count);
        uint64_t header = image_word(image, address + layout->slice_count + WORD);
        if (count > MAX_SLICES || header >= count)
            continue;
        uint64_t bitmap = image_word(image, address + layout->free_slices);
        if (bitmap - address >= header * SLICE_BYTES ||
            image_word(image, bitmap) != (count + SLICES_PER_CHUNK - 1) / SLICES_PER_CHUNK ||
            mappings_find(&image->source->mappings, address + count * SLICE_BYTES - 1) == NULL)
            continue;
        *arena = (struct arena){
            {address, address + count * SLICE_BYTES},
            header,
            layout->records != ABSENT ? image_word(image, address + layout->records) : 0,
            source_binary_at(image->source, image_word(image, address + ARENA_OWNER)),
        };
        return true;
    }
    return false;
}

/* Sets `page` from the record, if that is of the page that starts with the arena's slice. */
static bool read_in_arena(const struct image *image, const struct record_layout *layout,
                          const struct arena *arena, uint64_t slice, uint64_t record,
                          struct mimalloc_page *page)
{
    uint64_t origin = record + layout->origin;
    if (image_page(image, origin) == NONE ||
        bulk_glimpse_word(image, origin) != arena->range.start ||
        image_u32(image, origin + WORD) != slice ||
        image_u32(image, origin + ORIGIN_KIND) != FROM_ARENA)
        return false;
    uint64_t start = arena->range.start + slice * SLICE_BYTES;
    struct range range = {start, start + (image_word(image, origin + WORD) >> 32) * SLICE_BYTES};
    if (range.end > arena->range.end)
        return false;
    /* A freed page keeps its record, with no block in use and perhaps no size. */
    bool fits = mimalloc_read_page(image, &layout->page, layout->first, record, range, page);
    return page->used == 0 || (fits && mimalloc_page_agrees(image, &layout->page, page));
}

/* The layout of the page that starts with the slice, or NULL if none does. */
static const struct record_layout *find_page(const struct image *image, const struct arena *arena,
                                             uint64_t slice, struct mimalloc_page *page)
{
    for (size_t i = 0; i < COUNT_OF(record_layouts); i++) {
        const struct record_layout *layout = &record_layouts[i];
        uint64_t apart = arena->records + slice * layout->page.bytes;
        bool is_apart =
            arena->records != 0 && read_in_arena(image, layout, arena, slice, apart, page);
        if ((is_apart && page->used > 0) ||
            read_in_arena(image, layout, arena, slice, arena->range.start + slice * SLICE_BYTES,
                          page) ||
            is_apart)
            return layout;
    }
    return NULL;
}

/* One of the copy's variables points to the map, in which the page leads back to its record. */
static void hold_map(const struct block_reader *reader, const struct binary *home,
                     const struct mimalloc_page *page)
{
    const struct image *image = reader->image;
    uint64_t map_bytes = ((uint64_t)1 << ARCH_ADDRESS_BITS) / TABLE_SPAN * WORD;
    struct scan variables = scan_variables(image, home);
    for (uint64_t variable; scan_next(&variables, &variable);) {
        uint64_t map = image_word(image, variable);
        if (map == 0 || map % PAGE_BYTES != 0 || blocks_allocator_at(reader->blocks, map) != NULL)
            continue;
        uint64_t table = image_word(image, map + page->first / TABLE_SPAN * WORD);
        if (image_word(image, table + page->first % TABLE_SPAN / SLICE_BYTES * WORD) !=
            page->record)
            continue;
        /* It may be shorter than the processor allows, but reaches the main thread's stack. */
        const struct mappings *mappings = &image->source->mappings;
        uint64_t highest = 0;
        vec_each (mapping, &mappings->list)
            if (mapping_is_private_memory(mappings, mapping))
                highest = mapping->start;
        struct range range = {map, map + MIN(map_bytes, (highest / TABLE_SPAN + 1) * WORD)};
        block_reader_hold(reader, range);
        struct scan entries = scan_range(image, range, WORD);
        for (uint64_t entry; scan_next(&entries, &entry);) {
            table = image_word(image, entry);
            if (table % PAGE_BYTES == 0 && image_mapped_length(image, table) >= TABLE_BYTES)
                block_reader_hold(reader, (struct range){table, table + TABLE_BYTES});
        }
        return;
    }
}

/* An arena in which no record is understood is left alone, or all of it would seem free. */
static void read_arena(const struct block_reader *reader, const struct arena *arena)
{
    const struct block_reader own = block_reader_of_copy(reader, arena->home);
    uint64_t count = (arena->range.end - arena->range.start) / SLICE_BYTES;
    struct mimalloc_page in_use = {0};
    bool is_understood = false;
    for (uint64_t slice = arena->header_slices; slice < count; slice++) {
        struct mimalloc_page page;
        const struct record_layout *layout = find_page(reader->image, arena, slice, &page);
        is_understood |= layout != NULL;
        if (layout == NULL || page.used == 0)
            continue;
        mimalloc_add_page(&own, &layout->page, &page, NULL);
        slice += (page.range.end - page.range.start) / SLICE_BYTES - 1;
        in_use = page;
    }
    if (is_understood)
        block_reader_hold(&own, arena->range);
    if (in_use.used > 0 && arena->home != NULL)
        hold_map(&own, arena->home, &in_use);
}

/* Its origin is the mapping's start and length. The mapping may start earlier, to be aligned. */
static bool read_alone(const struct image *image, const struct record_layout *layout,
                       uint64_t record, struct mimalloc_page *page)
{
    uint64_t origin = record + layout->origin;
    if (image_u32(image, origin + ORIGIN_KIND) != FROM_SYSTEM)
        return false;
    uint64_t base = image_word(image, origin);
    uint64_t length = image_word(image, origin + WORD);
    return base <= record && record - base < length && length >> ARCH_ADDRESS_BITS == 0 &&
           (base | length) % PAGE_BYTES == 0 &&
           mimalloc_read_page(image, &layout->page, layout->first, record,
                              (struct range){record, base + length}, page) &&
           page->first - record <= SLICE_BYTES && page->reserved > 0 &&
           mimalloc_page_agrees(image, &layout->page, page);
}

/* The page's heap tells whose it is, if that is the main one. */
static void read_lone_page(const struct block_reader *reader, uint64_t record,
                           const struct binary *likely_home)
{
    const struct image *image = reader->image;
    for (size_t i = 0; i < COUNT_OF(record_layouts); i++) {
        const struct page_layout *layout = &record_layouts[i].page;
        struct mimalloc_page page;
        if (!read_alone(image, &record_layouts[i], record, &page))
            continue;
        const struct binary *home =
            source_binary_at(image->source, image_word(image, record + layout->heap));
        const struct block_reader own =
            block_reader_of_copy(reader, home != NULL ? home : likely_home);
        block_reader_hold(&own, page.range);
        if (page.used > 0)
            mimalloc_add_page(&own, layout, &page, NULL);
        return;
    }
}

void mimalloc_read_arenas(const struct block_reader *reader)
{
    const struct image *image = reader->image;
    const struct binary *home = NULL;
    struct scan scan = scan_image(image, SLICE_BYTES);
    for (uint64_t address; scan_next(&scan, &address);) {
        struct arena arena;
        if (blocks_allocator_at(reader->blocks, address) != NULL ||
            !read_header(image, address, &arena))
            continue;
        read_arena(reader, &arena);
        home = arena.home;
        scan.left.start = arena.range.end;
    }
    scan = scan_image(image, SLICE_BYTES);
    for (uint64_t address; scan_next(&scan, &address);)
        if (blocks_allocator_at(reader->blocks, address) == NULL)
            read_lone_page(reader, address, home);
}
