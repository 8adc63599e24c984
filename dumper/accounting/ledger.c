#include "dumper/accounting/ledger.h"

#include "dumper/discover/census.h"

#define SIZE_BUCKETS 48
/* The kernel's total, which tells that a process has given nothing back, lags by up to this. */
#define MOST_DIFFERENCE (2 * MIB)

/* The bytes of a page that are in blocks in use. */
struct page_use {
    uint16_t objects;
    uint16_t other;
};

struct ledger {
    const struct inventory *inventory;
    const struct image *image;
    const struct registry *registry;
    const struct blocks *blocks;
    struct heap *heap;
    struct page_use *pages;
    struct heap_ledger_row rows[CATEGORY_COUNT];
    uint64_t object_blocks; /* their bytes, resident or not */
    uint64_t disputed;      /* by how much mappings differ from what the kernel counts in them */
    uint64_t shared_memory;
    uint64_t uncopied; /* the unexplained bytes that are in no piece, and so have no owner yet */
    struct process_malloc malloc;
    struct map details;
};

static void add_to_pages(struct ledger *ledger, uint64_t start, uint64_t end, bool is_object)
{
    while (start < end) {
        uint64_t next = MIN(end, ROUND_DOWN(start, PAGE_BYTES) + PAGE_BYTES);
        uint32_t page = image_page(ledger->image, start);
        if (page != NONE && is_object)
            ledger->pages[page].objects += (uint16_t)(next - start);
        else if (page != NONE)
            ledger->pages[page].other += (uint16_t)(next - start);
        start = next;
    }
}

static void count_blocks(struct ledger *ledger)
{
    const struct blocks *blocks = ledger->blocks;
    struct heap_bucket buckets[SIZE_BUCKETS] = {{0}};
    CLEANUP(address_set_free)
    struct address_set unaccounted = census_find_unaccounted(ledger->inventory, blocks);
    struct address_cursor cursor = {.set = &blocks->starts};
    for (uint64_t start; address_cursor_next(&cursor, &start);) {
        struct block block = blocks_get(blocks, start);
        bool is_object = !address_set_has_bit(&unaccounted, address_cursor_bit(&cursor, start));
        add_to_pages(ledger, start - block.allocator->overhead, start + block.size, is_object);
        ledger->object_blocks += is_object ? block.size : 0;
        if (block.allocator->role != ALLOCATOR_PYTHON && !is_object) {
            struct heap_bucket *bucket =
                &buckets[MIN(63 - __builtin_clzll(block.size | 1), SIZE_BUCKETS - 1)];
            bucket->count++;
            bucket->bytes += block.size;
        }
    }
    for (unsigned i = 0; i < SIZE_BUCKETS; i++)
        if (buckets[i].count > 0)
            vec_push(&ledger->heap->buckets,
                     (struct heap_bucket){(uint64_t)1 << i, buckets[i].count, buckets[i].bytes});
}

static void add_detail(struct ledger *ledger, enum category category, const char *name,
                       uint64_t bytes)
{
    struct heap *heap = ledger->heap;
    AUTO_TEXT safe = {0};
    text_append_escaped(&safe, name, strnlen(name, PAGE_BYTES));
    uint32_t string = heap_string(heap, text_string(&safe));
    uint32_t *row = map_entry(&ledger->details, (uint64_t)category << 32 | string);
    if (*row == NONE) {
        *row = (uint32_t)heap->ledger_items.count;
        vec_push(&heap->ledger_items, (struct heap_ledger_item){category, string, 0});
    }
    heap->ledger_items.items[*row].bytes += bytes;
}

/* What a page is, if it is no known allocator's. */
static enum category classify(const struct ledger *ledger, const struct mapping *mapping,
                              uint64_t page)
{
    const struct source *source = ledger->image->source;
    if (mapping->has_file || source_binary_at(source, page) != NULL)
        return CATEGORY_FILES;
    uint32_t piece = registry_find(ledger->registry, page);
    if (piece != NONE && ledger->registry->pieces.items[piece].kind == PIECE_STACK)
        return CATEGORY_STACKS;
    if (!ledger->malloc.is_read)
        return CATEGORY_OTHER_MALLOC;
    return mapping_is_break(&source->mappings, mapping) ? CATEGORY_UNEXPLAINED : CATEGORY_ANONYMOUS;
}

static void split_page(const struct ledger *ledger, const struct mapping *mapping, uint64_t page,
                       uint64_t bytes[CATEGORY_COUNT])
{
    const struct allocator *allocator = blocks_allocator_at(ledger->blocks, page);
    if (allocator == NULL) {
        bytes[classify(ledger, mapping, page)] += PAGE_BYTES;
        return;
    }
    struct page_use use = ledger->pages[image_page(ledger->image, page)];
    uint64_t objects = MIN(use.objects, PAGE_BYTES);
    uint64_t other = MIN(use.other, PAGE_BYTES - objects);
    bytes[CATEGORY_OBJECTS] += objects;
    bytes[allocator->in_use] += other;
    bytes[allocator->free] += PAGE_BYTES - objects - other;
}

static const char *describe(const struct source *source, const struct mapping *mapping,
                            struct formatted *address)
{
    const struct binary *binary = source_binary_at(source, mapping->start);
    const char *name = binary != NULL ? binary->path : mapping_name(&source->mappings, mapping);
    *address = format_address(mapping->start);
    return *name != '\0' ? name : address->text;
}

/* The kernel leaves the pages of hugetlbfs out of its count. */
static void compare_with_kernel(struct ledger *ledger, const struct mapping *mapping,
                                const uint64_t bytes[CATEGORY_COUNT], uint64_t counted)
{
    uint64_t sum = 0;
    for (enum category category = 0; category < CATEGORY_COUNT; category++)
        sum += bytes[category];
    uint64_t difference = MAX(sum, counted) - MIN(sum, counted);
    if (difference > MOST_DIFFERENCE && (sum < counted || !mapping->has_file))
        ledger->disputed += difference;
}

/* `*data` is the first of the image's ranges that may reach into the mapping. */
static void count_mapping(struct ledger *ledger, const struct mapping *mapping,
                          const struct residency *residency, const struct range **data)
{
    const struct image *image = ledger->image;
    const struct range *last = image->data.items + image->data.count;
    uint64_t resident[CATEGORY_COUNT] = {0};
    uint64_t swapped[CATEGORY_COUNT] = {0};
    while (*data < last && (*data)->end <= mapping->start)
        ++*data;
    for (const struct range *range = *data; range < last && range->start < mapping->end; range++)
        for (uint64_t page = MAX(range->start, mapping->start);
             page < MIN(range->end, mapping->end); page += PAGE_BYTES)
            if (ledger->registry->is_resident[image_page(image, page)])
                split_page(ledger, mapping, page, resident);
            else if (ranges_find(&image->swapped, page) != NULL &&
                     ranges_find(&image->written, page) != NULL)
                split_page(ledger, mapping, page, swapped);

    /* What wasn't copied: clean pages of files, shared memory, and anything that can't be read. */
    bool copied = mapping_is_private_memory(&image->source->mappings, mapping);
    bool is_file = mapping->has_file || mapping->shared ||
                   mapping_name(&image->source->mappings, mapping)[0] == '[';
    resident[is_file ? CATEGORY_FILES : CATEGORY_ANONYMOUS] +=
        residency->resident - residency->anonymous;
    if (!copied) {
        resident[CATEGORY_UNEXPLAINED] += residency->anonymous;
        ledger->uncopied += residency->anonymous;
    }

    if (mapping_is_shared_memory(&image->source->mappings, mapping))
        ledger->shared_memory += resident[CATEGORY_FILES];

    if (residency->start == mapping->start)
        compare_with_kernel(ledger, mapping, resident, residency->resident);

    /* The kernel tells how much of a mapping is shared, but not which pages. */
    double share =
        residency->resident ? (double)residency->shared / (double)residency->resident : 0;
    struct formatted address;
    for (enum category category = 0; category < CATEGORY_COUNT; category++) {
        ledger->rows[category].bytes += resident[category];
        ledger->rows[category].swap += swapped[category];
        ledger->rows[category].shared += (uint64_t)((double)resident[category] * share);
        if ((category_table[category].traits & CATEGORY_IS_ITEMIZED) && resident[category] > 0)
            add_detail(ledger, category, describe(image->source, mapping, &address),
                       resident[category]);
    }
}

static void count_mappings(struct ledger *ledger, const vec_residency *list)
{
    const struct range *data = ledger->image->data.items;
    const struct mappings *mappings = &ledger->image->source->mappings;
    size_t next = 0;
    vec_each (mapping, &mappings->list) {
        struct residency sum = {0};
        for (; next < list->count && list->items[next].start < mapping->end; next++)
            if (list->items[next].start >= mapping->start && sum.resident == 0)
                sum = list->items[next];
        count_mapping(ledger, mapping, &sum, &data);
    }
}

static void move(struct ledger *ledger, enum category from, enum category to, uint64_t bytes)
{
    struct heap_ledger_row *row = &ledger->rows[from];
    bytes = MIN(bytes, row->bytes);
    uint64_t shared =
        row->bytes > 0 ? (uint64_t)((double)row->shared * (double)bytes / (double)row->bytes) : 0;
    row->bytes -= bytes;
    row->shared -= MIN(shared, row->shared);
    ledger->rows[to].bytes += bytes;
    ledger->rows[to].shared += shared;
}

/* Objects and buffers in an allocator that we can't read are known only by their sizes. */
static void claim_foreign_objects(struct ledger *ledger)
{
    const struct heap *heap = ledger->heap;
    uint64_t size = 0;
    for (uint32_t id = 0; id < heap->count; id++)
        if (!(heap->flags[id] & OBJECT_IMMORTAL) ||
            !object_is_static(ledger->inventory->python, heap->address[id]))
            size += heap->size[id];
    move(ledger, ledger->malloc.is_read ? CATEGORY_ANONYMOUS : CATEGORY_OTHER_MALLOC,
         CATEGORY_OBJECTS, size - MIN(size, ledger->object_blocks));
}

/* Returns the sum of the rows. */
static uint64_t record_rows(struct ledger *ledger)
{
    uint64_t total = 0;
    for (enum category category = 0; category < CATEGORY_COUNT; category++) {
        struct heap_ledger_row *row = &ledger->rows[category];
        row->category = category;
        total += row->bytes;
        if (!(category_table[category].traits & CATEGORY_IS_OPTIONAL) || row->bytes > 0)
            vec_push(&ledger->heap->ledger, *row);
    }
    return total;
}

static void record_allocators(const struct ledger *ledger)
{
    struct facts *facts = &ledger->heap->facts;
    struct allocator_usage usage = blocks_usage(ledger->blocks, ALLOCATOR_MALLOC);
    facts_set_text(facts, malloc, ledger->malloc.name);
    facts_set(facts, malloc_in_use, usage.in_use + usage.cached);
    facts_set(facts, malloc_held, usage.held);
    if (ledger->inventory->python->layout->free_threaded)
        return; /* the next two are pymalloc's, which such a build lacks */
    usage = blocks_usage(ledger->blocks, ALLOCATOR_PYTHON);
    facts_set(facts, pymalloc_blocks, usage.blocks);
    facts_set(facts, pymalloc_bytes, usage.in_use);
}

void ledger_record(const struct inventory *inventory, const struct registry *registry,
                   const struct blocks *blocks, const vec_residency *residency, bool was_still,
                   const struct traces_cost *traces, struct heap *heap)
{
    struct ledger ledger = {
        inventory,
        inventory->image,
        registry,
        blocks,
        heap,
        .pages = NEW_ARRAY(heap->budget, struct page_use, inventory->image->page_count),
        .malloc = blocks_identify_malloc(blocks)};
    count_blocks(&ledger);
    count_mappings(&ledger, residency);
    claim_foreign_objects(&ledger);
    for (enum category category = 0; category < CATEGORY_COUNT; category++)
        move(&ledger, category, CATEGORY_TRACEMALLOC, traces->bytes[category]);
    record_allocators(&ledger);
    uint64_t total = record_rows(&ledger);
    heap->unknown.bytes += ledger.uncopied;
    facts_set(&heap->facts, unknown_bytes, heap->unknown.bytes);
    facts_set(&heap->facts, shared_memory, ledger.shared_memory);
    if (residency->count > 0)
        facts_set(&heap->facts, rss, total);
    if (was_still && ledger.disputed > 0 && !ledger.image->has_holes)
        facts_note_partial(&heap->facts,
                           "The pages that were copied differ by %s from what the kernel counts as "
                           "resident, so objects may be missing and the ledger wrong.",
                           format_bytes((int64_t)ledger.disputed).text);
    memory_free(ledger.pages);
    map_free(&ledger.details);
}
