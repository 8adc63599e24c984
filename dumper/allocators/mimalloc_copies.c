/* The copies of mimalloc 1 and 2 that programs and libraries have. Each segment has a cookie: its
 * own address, scrambled with a random number that is among its copy's variables. That tells whose
 * it is, and that it is no mere data. The copy's layout is the one that most of its pages agree
 * with. */
#include "common/map.h"
#include "dumper/allocators/mimalloc.h"
#include "dumper/allocators/scan.h"

#define LEAST_ALIGNMENT (4 * MIB)
/* Each costs a search of all variables. A process has a few copies, and each fits a few layouts. */
#define MAX_CANDIDATES 64
/* A layout is wrong if more than one page in this many contradicts it. A stopped thread may have
 * left one half made. */
#define PAGES_PER_MISFIT 4
/* In a heap, the blocks that other threads have freed, and then the heap's thread. */
#define DELAYED_FREE WORD
#define OLD_DELAYED_FREE 2840
/* _PyRuntime starts with "xdebugpy" in every CPython that has mimalloc. */
#define PYTHONS_MARK 0x7970677562656478

/* In the order of struct page_layout. */
static const struct page_layout page_1_7 = {64, 2, 16, 20, ABSENT, 8, 24, 32, 40, ABSENT};
static const struct page_layout page_1_8 = {80, 2, 24, 32, 40, 8, 16, 48, 56, ABSENT};
static const struct page_layout page_2_0 = {80, 10, 24, 28, ABSENT, 16, 32, 40, 48, ABSENT};
static const struct page_layout page_2_1 = {96, 10, 32, 40, 48, 16, 24, 56, 64, ABSENT};

/* In the order of struct segment_layout, with a release that has each. */
static const struct segment_layout layouts[] = {
    /* 1.7.3 */
    {4 * MIB, 72, ABSENT, 96, 80, 64, 120, 88, 104, FIRST_AT_MULTIPLE, &page_1_7},
    /* 1.7.9 */
    {4 * MIB, 88, ABSENT, 112, 96, 80, 136, 104, 120, FIRST_AT_MULTIPLE, &page_1_7},
    /* 1.8.2 */
    {4 * MIB, 32, ABSENT, 112, 96, 88, 136, 104, 120, FIRST_AT_MULTIPLE, &page_1_7},
    /* 1.8.7 */
    {4 * MIB, 32, ABSENT, 120, 96, 88, 136, 104, 112, FIRST_AT_POINTER, &page_1_8},
    /* 1.9.4 */
    {4 * MIB, 32, ABSENT, 144, 104, 96, 160, 112, 136, FIRST_AT_POINTER, &page_1_8},
    /* 2.0.6 */
    {64 * MIB, ABSENT, 328, ABSENT, 336, 360, 368, 320, 352, FIRST_AFTER_128_BYTES, &page_2_0},
    /* 2.0.9 */
    {32 * MIB, ABSENT, 224, ABSENT, 232, 248, 264, 216, 256, FIRST_AFTER_384_BYTES, &page_2_0},
    /* 2.1.2 */
    {32 * MIB, ABSENT, 224, ABSENT, 232, 248, 264, 216, 256, FIRST_AFTER_BLOCKS, &page_2_0},
    /* 2.1.7 */
    {32 * MIB, 32, 224, ABSENT, 232, 248, 264, 216, 256, FIRST_AT_POINTER, &page_2_1},
    /* 2.2.4 */
    {32 * MIB, 32, 248, ABSENT, 256, 272, 288, 224, 280, FIRST_AT_POINTER, &page_2_1},
};

/* The segments that have one secret, if they have this layout. */
struct candidate {
    const struct segment_layout *layout;
    uint64_t secret;
    vec_u64 segments;
    uint64_t fits; /* pages */
    uint64_t misfits;
};

typedef VEC(struct candidate) vec_candidate;

/* NULL if there are too many. */
static struct candidate *candidate_for(vec_candidate *candidates,
                                       const struct segment_layout *layout, uint64_t secret)
{
    vec_each (candidate, candidates)
        if (candidate->layout == layout && candidate->secret == secret)
            return candidate;
    if (candidates->count == MAX_CANDIDATES)
        return NULL;
    vec_push(candidates, (struct candidate){.layout = layout, .secret = secret});
    return vec_last(candidates);
}

static void try_layout(const struct image *image, const struct segment_layout *layout,
                       uint64_t address, vec_candidate *candidates)
{
    AUTO_VEC vec_mimalloc_page pages = {0};
    struct segment segment;
    if (!mimalloc_read_segment(image, layout, address, &segment, &pages))
        return;
    uint64_t cookie = image_word(image, address + layout->cookie);
    uint64_t secret = cookie ^ address;
    struct candidate *candidate =
        cookie != 0 && secret != 0 ? candidate_for(candidates, layout, secret) : NULL;
    if (candidate == NULL)
        return;
    vec_push(&candidate->segments, address);
    candidate->misfits += segment.misfits;
    vec_each (page, &pages)
        ++*(mimalloc_page_agrees(image, layout->page, page) ? &candidate->fits
                                                            : &candidate->misfits);
}

static bool is_best(const vec_candidate *candidates, const struct candidate *candidate)
{
    vec_each (rival, candidates)
        if (rival->secret == candidate->secret &&
            (rival->fits > candidate->fits ||
             (rival->fits == candidate->fits && rival->misfits < candidate->misfits)))
            return false;
    return candidate->misfits * PAGES_PER_MISFIT <= candidate->fits;
}

static bool has_variable(const struct image *image, const struct binary *binary, uint64_t value)
{
    struct scan scan = scan_variables(image, binary);
    for (uint64_t variable; scan_next(&scan, &variable);)
        if (image_word(image, variable) == value)
            return true;
    return false;
}

static const struct binary *find_home(const struct image *image, uint64_t secret)
{
    vec_each (binary, &image->source->binaries)
        if (has_variable(image, binary, secret))
            return binary;
    return NULL;
}

/* What is gathered of one copy before it is recorded. */
struct copy {
    const struct image *image;
    const struct segment_layout *layout;
    vec_mimalloc_page pages;
    vec_range held;
    vec_u64 delayed;
    struct map seen; /* heaps, and the blocks in `delayed` */
};

static bool is_new(struct copy *copy, uint64_t address)
{
    uint32_t *mark = map_entry(&copy->seen, address);
    bool was_absent = *mark == NONE;
    *mark = 0;
    return was_absent;
}

/* A block that one thread frees in another's full page waits in a list of that thread's heap until
 * it next allocates, which for an idle worker is never. Such a heap has a mapping of its own, in
 * which the rest of the thread's state follows it. */
static void read_heap(struct copy *copy, uint64_t heap, uint64_t thread)
{
    const struct image *image = copy->image;
    uint64_t list = heap + (copy->layout->page->start != ABSENT ? DELAYED_FREE : OLD_DELAYED_FREE);
    if (thread == 0 || image_word(image, list + WORD) != thread || !is_new(copy, heap))
        return;
    for (uint64_t block = image_word(image, list); block != 0 && is_new(copy, block);
         block = image_word(image, block))
        vec_push(&copy->delayed, block);
    if (heap % PAGE_BYTES == 0 && image_word(image, heap) - heap < PAGE_BYTES &&
        source_binary_at(image->source, heap) == NULL)
        vec_push(&copy->held, (struct range){heap, heap + PAGE_BYTES});
}

/* A freed segment keeps its header, even when a huge block in use has come to lie over that. */
static void read_segments(struct copy *copy, const struct block_reader *reader,
                          const vec_u64 *addresses)
{
    const struct segment_layout *layout = copy->layout;
    AUTO_VEC vec_mimalloc_page pages = {0};
    uint64_t end_of_used = 0;
    vec_each (address, addresses) {
        struct segment segment;
        if (*address < end_of_used || blocks_allocator_at(reader->blocks, *address) != NULL ||
            !mimalloc_read_segment(copy->image, layout, *address, &segment, &pages))
            continue;
        vec_push(&copy->held, segment.range);
        vec_each (page, &pages) {
            end_of_used = segment.range.end;
            vec_push(&copy->pages, *page);
            read_heap(copy, image_word(copy->image, page->record + layout->page->heap),
                      image_word(copy->image, *address + layout->thread));
        }
    }
}

/* Newer releases take segments from arenas, where freed memory can stay with no header before it.
 * Among the variables, an arena has its start, its length in segments, and that of a bitmap of
 * those in words. */
static void hold_arenas(struct copy *copy, const struct binary *home, const vec_u64 *segments)
{
    const struct image *image = copy->image;
    uint64_t unit = (uint64_t)copy->layout->alignment;
    struct scan scan = scan_variables(image, home);
    for (uint64_t variable; scan_next(&scan, &variable);) {
        uint64_t start = image_word(image, variable);
        if (start == 0 || start % unit != 0)
            continue;
        uint64_t count = image_word(image, variable + WORD);
        if (count > UINT16_MAX || image_word(image, variable + 2 * WORD) != (count + 63) / 64 ||
            mappings_find(&image->source->mappings, start + count * unit - 1) == NULL)
            continue;
        vec_each (segment, segments) {
            if (*segment - start < count * unit) {
                vec_push(&copy->held, (struct range){start, start + count * unit});
                break;
            }
        }
    }
}

static void read_copy(const struct block_reader *reader, const struct candidate *candidate)
{
    const struct image *image = reader->image;
    const struct binary *home = find_home(image, candidate->secret);
    if (home == NULL ||
        (reader->layout->has_objects_in_mimalloc && has_variable(image, home, PYTHONS_MARK)))
        return;
    const struct block_reader own = block_reader_of_copy(reader, home);
    struct copy copy = {image, candidate->layout, .pages.budget = image->budget,
                        .delayed.budget = image->budget, .seen.budget = image->budget};
    read_segments(&copy, reader, &candidate->segments);
    hold_arenas(&copy, home, &candidate->segments);
    ranges_normalize(&copy.held);
    vec_each (range, &copy.held)
        block_reader_hold(&own, *range);
    vec_sort(&copy.delayed, compare_u64);
    vec_each (page, &copy.pages)
        mimalloc_add_page(&own, copy.layout->page, page, &copy.delayed);
    vec_free(&copy.pages);
    vec_free(&copy.held);
    vec_free(&copy.delayed);
    map_free(&copy.seen);
}

void mimalloc_read_copies(const struct block_reader *reader)
{
    AUTO_VEC vec_candidate candidates = {0};
    struct scan scan = scan_image(reader->image, LEAST_ALIGNMENT);
    for (uint64_t address; scan_next(&scan, &address);)
        for (size_t i = 0; i < COUNT_OF(layouts); i++)
            try_layout(reader->image, &layouts[i], address, &candidates);
    AUTO_MAP read = {0};
    vec_each (candidate, &candidates) {
        if (map_get(&read, candidate->secret) == NONE && is_best(&candidates, candidate)) {
            *map_entry(&read, candidate->secret) = 0;
            read_copy(reader, candidate);
        }
        vec_free(&candidate->segments);
    }
}
