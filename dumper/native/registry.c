#include "dumper/native/registry.h"

#include "dumper/image/bulk.h"

/* Another tool's core doesn't say which pages were resident. One of zeros is taken not to be, nor
 * one of a file's, unless an allocator uses it, as musl does the rest of a program's last page. */
static bool was_written(const struct blocks *blocks, uint64_t page)
{
    const struct image *image = blocks->image;
    const struct mapping *mapping = mappings_find(&image->source->mappings, page);
    return mapping != NULL && (!mapping->has_file || blocks_allocator_at(blocks, page) != NULL) &&
           !bytes_are_zeros(image_bytes(image, page, PAGE_BYTES), PAGE_BYTES);
}

static void mark_pages(struct registry *registry, const vec_range *ranges, bool is_resident)
{
    AUTO_VEC vec_range data = {0};
    vec_each (range, ranges)
        vec_push(&data, *range);
    ranges_intersect(&data, &registry->image->data);
    vec_each (range, &data)
        memset(registry->is_resident + image_page(registry->image, range->start), is_resident,
               (range->end - range->start) / PAGE_BYTES);
}

void registry_init(struct registry *registry, const struct blocks *blocks)
{
    const struct image *image = blocks->image;
    *registry = (struct registry){image, .pieces.budget = image->budget,
                                  .is_resident = NEW_ARRAY(image->budget, bool, image->page_count)};
    mark_pages(registry, &image->written, true);
    mark_pages(registry, &image->swapped, false);
    bool *is_resident = registry->is_resident;
    for (size_t i = 0; image->written.count == 0 && i < image->data.count; i++)
        for (uint64_t at = image->data.items[i].start; at < image->data.items[i].end;
             at += PAGE_BYTES)
            *is_resident++ = was_written(blocks, at);
}

void registry_free(struct registry *registry)
{
    vec_free(&registry->pieces);
    memory_free(registry->is_resident);
    memory_free(registry->first_of_page);
    memory_free(registry->slot_has_pieces);
    *registry = (struct registry){0};
}

/* A page at a time, but a damaged header can claim terabytes, so gaps are leapt. */
static size_t next_in_page(struct data_cursor *cursor, const uint8_t **words)
{
    const struct image *image = cursor->image;
    uint64_t at = ROUND_UP(cursor->rest.start, WORD);
    if (at < cursor->rest.end && image_page(image, at) == NONE) {
        size_t next = ranges_first_from(&image->data, at);
        at = next < image->data.count ? image->data.items[next].start : UINT64_MAX;
    }
    if (at >= cursor->rest.end)
        return 0;
    uint64_t end = MIN(cursor->rest.end, ROUND_DOWN(at, PAGE_BYTES) + PAGE_BYTES);
    cursor->rest.start = ROUND_DOWN(end, WORD);
    *words = image_bytes(image, at, end - at);
    return (end - at) / WORD;
}

/* Small pieces are many, and to read one as zeros costs less than to ask. */
size_t data_cursor_next(struct data_cursor *cursor, const uint8_t **words)
{
    if (cursor->rest.start + PAGE_BYTES <= cursor->rest.end)
        cursor->rest.start = bulk_skip(cursor->image, cursor->rest.start);
    return next_in_page(cursor, words);
}

uint64_t registry_resident(const struct registry *registry, struct range range)
{
    uint64_t resident = 0;
    if (range.start >= range.end)
        return 0;
    /* musl's blocks neither start nor end with a whole word. */
    struct data_cursor cursor = {registry->image,
                                 {ROUND_DOWN(range.start, WORD), ROUND_UP(range.end, WORD)}};
    const uint8_t *words;
    for (size_t count; (count = next_in_page(&cursor, &words)) > 0;) {
        uint64_t end = cursor.rest.start;
        if (registry->is_resident[image_page(registry->image, end - WORD)])
            resident += MIN(end, range.end) - MAX(end - count * WORD, range.start);
    }
    return resident;
}

void registry_add(struct registry *registry, enum piece_kind kind, struct range range,
                  uint64_t overhead)
{
    uint64_t resident =
        registry_resident(registry, (struct range){range.start - overhead, range.end});
    vec_push(&registry->pieces,
             (struct piece){range.start, range.end, .resident = resident, .kind = kind});
}

/* The kernel splits a mapping where a part of it gets other advice or rights. */
static bool continues(const struct mapping *before, const struct mapping *mapping)
{
    return before->end == mapping->start && before->name == mapping->name &&
           before->inode == mapping->inode &&
           before->offset + (before->end - before->start) == mapping->offset;
}

void registry_add_mappings(struct registry *registry, const vec_residency *residency)
{
    const struct source *source = registry->image->source;
    const struct mapping *before = NULL;
    size_t next = 0;
    vec_each (mapping, &source->mappings.list) {
        while (next < residency->count && residency->items[next].start < mapping->start)
            next++;
        if (!(mapping->has_file || mapping->shared) ||
            source_binary_at(source, mapping->start) != NULL)
            continue;
        if (before == NULL || !continues(before, mapping)) {
            bool is_memory = mapping_is_shared_memory(&source->mappings, mapping);
            vec_push(&registry->pieces,
                     (struct piece){mapping->start,
                                    .kind = is_memory ? PIECE_SHARED_MEMORY : PIECE_FILE});
        }
        before = mapping;
        struct piece *piece = vec_last(&registry->pieces);
        piece->end = mapping->end;
        if (next < residency->count && residency->items[next].start < mapping->end)
            piece->resident += residency->items[next].resident;
    }
}

static int compare_pieces(const void *left, const void *right)
{
    const struct piece *a = left;
    const struct piece *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(+a->kind, +b->kind);
}

/* The blocks, which are nearly all, come first and in order. So only the rest is sorted, and
 * merged in from the end. */
static void sort_pieces(struct registry *registry)
{
    struct piece *pieces = registry->pieces.items;
    size_t count = registry->pieces.count;
    size_t sorted = MIN(count, 1);
    while (sorted < count && pieces[sorted - 1].start < pieces[sorted].start)
        sorted++;
    AUTO_VEC __typeof__(registry->pieces) rest = {.budget = registry->pieces.budget};
    for (size_t i = sorted; i < count; i++)
        vec_push(&rest, pieces[i]);
    vec_sort(&rest, compare_pieces);
    while (rest.count > 0)
        pieces[--count] = sorted > 0 && compare_pieces(&pieces[sorted - 1], vec_last(&rest)) > 0
                              ? pieces[--sorted]
                              : vec_pop(&rest);
}

/* Pieces overlap only if records are damaged, or an allocator has its heap in a mapped file. */
static void drop_overlaps(struct registry *registry)
{
    size_t kept = 0;
    uint64_t end = 0;
    vec_each (piece, &registry->pieces) {
        if (piece->start < end || piece->end <= piece->start ||
            (piece->end - 1) >> IMAGE_SLOT_BITS >= IMAGE_SLOT_COUNT)
            continue;
        end = piece->end;
        registry->pieces.items[kept++] = *piece;
    }
    registry->pieces.count = kept;
}

void registry_index(struct registry *registry)
{
    const struct image *image = registry->image;
    sort_pieces(registry);
    drop_overlaps(registry);
    registry->slot_has_pieces = NEW_ARRAY(NULL, uint8_t, IMAGE_SLOT_COUNT);
    vec_each (piece, &registry->pieces)
        for (uint64_t slot = piece->start >> IMAGE_SLOT_BITS;
             slot <= (piece->end - 1) >> IMAGE_SLOT_BITS; slot++)
            registry->slot_has_pieces[slot] = true;

    uint32_t *first = NEW_ARRAY(image->budget, uint32_t, (size_t)image->page_count + 1);
    registry->first_of_page = first;
    uint32_t next = 0;
    vec_each (range, &image->data) {
        for (uint64_t page = range->start; page < range->end; page += PAGE_BYTES) {
            while (next < registry->pieces.count && registry->pieces.items[next].end <= page)
                next++;
            *first++ = next;
        }
    }
    *first = (uint32_t)registry->pieces.count;
}

uint32_t registry_search(const struct registry *registry, uint64_t address)
{
    const struct piece *pieces = registry->pieces.items;
    uint32_t count = (uint32_t)registry->pieces.count;
    uint32_t page = image_page(registry->image, address);
    uint32_t low = page != NONE ? registry->first_of_page[page] : 0;
    uint32_t high = page != NONE ? registry->first_of_page[page + 1] : count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (pieces[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && pieces[low].start <= address ? low : NONE;
}
