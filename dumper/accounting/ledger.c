#include "dumper/accounting/ledger.h"

#include "dumper/discover/census.h"
#include "dumper/target/residency.h"

#define MALLOC_OVERHEAD WORD
#define SIZE_BUCKETS 48

/* The bytes of a page that are in blocks in use. */
struct page_use {
    uint16_t objects;
    uint16_t other;
};

struct ledger {
    const struct python *python;
    const struct image *image;
    const struct blocks *blocks;
    struct heap *heap;
    struct page_use *pages;
    struct heap_ledger_row rows[CATEGORY_COUNT];
    uint64_t object_blocks; /* their bytes, resident or not */
    vec_range stacks;
    const char *other_malloc; /* its name, if the process has one */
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
    uint64_t malloc_in_use = 0;
    struct address_cursor cursor = {.set = &blocks->starts};
    for (uint64_t block; address_cursor_next(&cursor, &block);) {
        const struct pool *pool = blocks_pool_at(blocks, block);
        uint64_t size = pool != NULL ? pool->block_size : glibc_usable_size(ledger->image, block);
        uint64_t overhead = pool != NULL ? 0 : MALLOC_OVERHEAD;
        bool is_object = census_is_accounted(ledger->python, blocks, block);
        add_to_pages(ledger, block - overhead, block + size, is_object);
        ledger->object_blocks += is_object ? size : 0;
        malloc_in_use += pool == NULL ? size + overhead : 0;
        if (pool == NULL && !is_object) {
            struct heap_bucket *bucket =
                &buckets[MIN(63 - __builtin_clzll(size | 1), SIZE_BUCKETS - 1)];
            bucket->count++;
            bucket->bytes += size;
        }
    }
    for (unsigned i = 0; i < SIZE_BUCKETS; i++)
        if (buckets[i].count > 0)
            vec_push(&ledger->heap->buckets,
                     (struct heap_bucket){(uint64_t)1 << i, buckets[i].count, buckets[i].bytes});
    uint64_t held = 0;
    vec_each (range, &blocks->malloced)
        held += range->end - range->start;
    facts_set(&ledger->heap->facts, malloc_in_use, malloc_in_use);
    facts_set(&ledger->heap->facts, malloc_held, held);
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
    if (ranges_find(&ledger->stacks, page) != NULL)
        return CATEGORY_STACKS;
    if (ledger->other_malloc != NULL)
        return CATEGORY_OTHER_MALLOC;
    return string_equal(mapping_name(&source->mappings, mapping), "[heap]") ? CATEGORY_UNEXPLAINED
                                                                            : CATEGORY_ANONYMOUS;
}

static void split_page(const struct ledger *ledger, const struct mapping *mapping, uint64_t page,
                       uint64_t bytes[CATEGORY_COUNT])
{
    bool pooled = ranges_find(&ledger->blocks->pooled, page) != NULL;
    if (!pooled && ranges_find(&ledger->blocks->malloced, page) == NULL) {
        bytes[classify(ledger, mapping, page)] += PAGE_BYTES;
        return;
    }
    struct page_use use = ledger->pages[image_page(ledger->image, page)];
    uint64_t objects = MIN(use.objects, PAGE_BYTES);
    uint64_t other = MIN(use.other, PAGE_BYTES - objects);
    bytes[CATEGORY_OBJECTS] += objects;
    bytes[pooled ? CATEGORY_POOL_OTHER : CATEGORY_MALLOC_OTHER] += other;
    bytes[pooled ? CATEGORY_POOL_FREE : CATEGORY_MALLOC_FREE] += PAGE_BYTES - objects - other;
}

/* Another tool's core doesn't say which pages were resident. One of zeros is taken not to be. */
static bool was_written(const struct image *image, const struct mapping *mapping, uint64_t page)
{
    static const uint8_t zeros[PAGE_BYTES];
    if (image->written.count > 0)
        return ranges_find(&image->written, page) != NULL;
    return !mapping->has_file &&
           memcmp(image_bytes(image, page, PAGE_BYTES), zeros, PAGE_BYTES) != 0;
}

static const char *describe(const struct source *source, const struct mapping *mapping,
                            struct formatted *address)
{
    const struct binary *binary = source_binary_at(source, mapping->start);
    const char *name = binary != NULL ? binary->path : mapping_name(&source->mappings, mapping);
    *address = format_address(mapping->start);
    return *name != '\0' ? name : address->text;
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
            if (was_written(image, mapping, page))
                split_page(ledger, mapping, page,
                           ranges_find(&image->swapped, page) != NULL ? swapped : resident);

    /* What wasn't copied: clean pages of files, shared memory, and anything that can't be read. */
    bool copied = mapping_is_private_memory(&image->source->mappings, mapping);
    bool is_file = mapping->has_file || mapping_name(&image->source->mappings, mapping)[0] == '[';
    resident[is_file ? CATEGORY_FILES : CATEGORY_ANONYMOUS] +=
        residency->resident - residency->anonymous;
    resident[CATEGORY_UNEXPLAINED] += copied ? 0 : residency->anonymous;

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

static void count_mappings(struct ledger *ledger, const char *figures)
{
    AUTO_VEC vec_residency list = {0};
    residency_parse(figures, &list);
    const struct range *data = ledger->image->data.items;
    const struct mappings *mappings = &ledger->image->source->mappings;
    size_t next = 0;
    vec_each (mapping, &mappings->list) {
        struct residency sum = {0};
        for (; next < list.count && list.items[next].start < mapping->end; next++)
            if (list.items[next].start >= mapping->start && sum.resident == 0)
                sum = list.items[next];
        count_mapping(ledger, mapping, &sum, &data);
    }
}

static void find_stacks(struct ledger *ledger)
{
    vec_each (thread, &ledger->image->threads) {
        const struct mapping *mapping =
            mappings_find(&ledger->image->source->mappings, arch_stack_pointer(&thread->registers));
        if (mapping != NULL)
            vec_push(&ledger->stacks, (struct range){mapping->start, mapping->end});
    }
    ranges_normalize(&ledger->stacks);
}

/* A library that merely brings its own allocator along leaves glibc's in use. */
static const char *find_other_malloc(const struct ledger *ledger)
{
    static const char *const names[] = {"jemalloc", "tcmalloc", "mimalloc", "musl"};
    uint64_t in_glibc = (uint64_t)ledger->heap->facts.malloc_in_use;
    if (in_glibc > 64 * KIB)
        return NULL;
    vec_each (binary, &ledger->image->source->binaries)
        for (size_t i = 0; i < COUNT_OF(names); i++)
            if (strstr(string_after_last(binary->path, '/'), names[i]) != NULL)
                return names[i];
    return ledger->blocks->malloced.count == 0 ? "unknown" : NULL;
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
            !object_is_static(ledger->python, heap->address[id]))
            size += heap->size[id];
    move(ledger, ledger->other_malloc != NULL ? CATEGORY_OTHER_MALLOC : CATEGORY_ANONYMOUS,
         CATEGORY_OBJECTS, size - MIN(size, ledger->object_blocks));
}

void ledger_record(const struct python *python, const struct blocks *blocks, const char *residency,
                   uint64_t tracemalloc_bytes)
{
    struct heap *heap = python->heap;
    struct ledger ledger = {
        python, python->image, blocks, heap,
        .pages = NEW_ARRAY(heap->budget, struct page_use, python->image->page_count)};
    count_blocks(&ledger);
    find_stacks(&ledger);
    ledger.other_malloc = find_other_malloc(&ledger);
    count_mappings(&ledger, residency);
    claim_foreign_objects(&ledger);
    move(&ledger, CATEGORY_MALLOC_OTHER, CATEGORY_TRACEMALLOC, tracemalloc_bytes);

    uint64_t total = 0;
    for (enum category category = 0; category < CATEGORY_COUNT; category++) {
        ledger.rows[category].category = category;
        total += ledger.rows[category].bytes;
        if (!(category_table[category].traits & CATEGORY_IS_OPTIONAL) ||
            ledger.rows[category].bytes > 0)
            vec_push(&heap->ledger, ledger.rows[category]);
    }
    facts_set_text(&heap->facts, malloc,
                   ledger.other_malloc != NULL ? ledger.other_malloc : "glibc");
    if (*residency != '\0')
        facts_set(&heap->facts, rss, total);
    memory_free(ledger.pages);
    vec_free(&ledger.stacks);
    map_free(&ledger.details);
}
