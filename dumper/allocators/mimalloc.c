/* mimalloc's two rows: the copy in CPython, whose layout is known, and all others. */
#include "dumper/allocators/mimalloc.h"

#include "dumper/allocators/scan.h"

/* A freed segment keeps its header, though parts of a huge one may be segments again. */
static uint64_t end_of_freed(const struct image *image, const struct segment_layout *layout,
                             struct range freed)
{
    AUTO_VEC vec_mimalloc_page pages = {0};
    struct segment other;
    struct scan scan =
        scan_range(image, (struct range){freed.start + 1, freed.end}, layout->alignment);
    for (uint64_t address; scan_next(&scan, &address);)
        if (mimalloc_read_segment(image, layout, address, &other, &pages))
            return address;
    return freed.end;
}

static void read_pythons(const struct block_reader *reader, uint64_t address)
{
    const struct layout *python = reader->layout;
    if (address % python->segment_alignment != 0)
        return;
    const struct page_layout page_layout = {
        .bytes = python->page_size,
        .capacity = python->page_capacity,
        .used = python->page_used,
        .block_size = python->page_block_size,
        .start = python->page_start,
        .free = python->page_free,
        .local_free = python->page_local_free,
        .thread_free = python->page_thread_free,
        .tag_bit = python->page_tag_bit,
    };
    const struct segment_layout layout = {
        .alignment = python->segment_alignment,
        .size = python->segment_size,
        .slice_total = python->segment_slice_total,
        .info = python->segment_info_slices,
        .entries = python->segment_slice_entries,
        .records = python->segment_slices,
        .first = python->page_start != ABSENT ? FIRST_AT_POINTER : FIRST_AFTER_BLOCKS,
        .page = &page_layout,
    };
    AUTO_VEC vec_mimalloc_page pages = {0};
    struct segment segment;
    if (!mimalloc_read_segment(reader->image, &layout, address, &segment, &pages))
        return;
    vec_each (page, &pages)
        mimalloc_add_page(reader, &page_layout, page, NULL);
    if (pages.count == 0)
        segment.range.end = end_of_freed(reader->image, &layout, segment.range);
    block_reader_hold(reader, segment.range);
}

static bool suits(const struct layout *layout)
{
    return layout->has_objects_in_mimalloc;
}

const struct allocator pythons_mimalloc_allocator = {
    .name = "mimalloc",
    .role = ALLOCATOR_PYTHON,
    .in_use = CATEGORY_POOL_OTHER,
    .free = CATEGORY_POOL_FREE,
    .suits = suits,
    .read = read_pythons,
};

static void read_others(const struct block_reader *reader)
{
    mimalloc_read_arenas(reader);
    mimalloc_read_copies(reader);
}

const struct allocator mimalloc_allocator = {
    .name = "mimalloc",
    .role = ALLOCATOR_MALLOC,
    .in_use = CATEGORY_MALLOC_OTHER,
    .free = CATEGORY_MALLOC_FREE,
    .begin = read_others,
};
