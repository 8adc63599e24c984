#include "dumper/native/estimates.h"

#define BLOCK_ALIGNMENT (2 * WORD)
/* Allocators give a large block whole pages, with at most a small header. So what starts elsewhere
 * in a page is small, and a leak that lies behind it is not its owner's. */
#define LARGEST_HEADER 64
#define LARGEST_SMALL_BLOCK (32 * KIB)

void estimator_init(struct estimator *estimator, const struct image *image, const vec_range *unread)
{
    *estimator = (struct estimator){image, unread, .untouched_cuts.budget = image->budget};
    address_set_init(&estimator->cuts, image);
    address_set_init(&estimator->skipped, image);
}

static void cut(struct estimator *estimator, uint64_t address)
{
    if (image_page(estimator->image, address) != NONE)
        address_set_add(&estimator->cuts, address);
    else if (address % PAGE_BYTES == 0 && ranges_find(estimator->unread, address) != NULL)
        vec_push(&estimator->untouched_cuts, address);
}

/* Some libraries keep a block's length in its first word, and only ever point past that, as SQLite
 * does. Any other pointer that isn't aligned as a block is leads to a member. */
static bool starts_with_length(const struct image *image, uint64_t block)
{
    uint64_t length = image_word(image, block);
    return length % WORD == 0 && length >= BLOCK_ALIGNMENT &&
           length <= image_mapped_length(image, block);
}

void estimator_scan(struct estimator *estimator, struct range range)
{
    if (estimator->unread->count == 0)
        return;
    uint64_t lowest = estimator->unread->items[0].start;
    uint64_t span = vec_last(estimator->unread)->end - lowest;
    struct data_cursor cursor = {estimator->image, range};
    const uint8_t *words;
    for (size_t count; (count = data_cursor_next(&cursor, &words)) > 0;) {
        for (size_t i = 0; i < count; i++) {
            uint64_t word = load_word(words + i * WORD);
            if (word - lowest >= span)
                continue;
            if (word % BLOCK_ALIGNMENT == 0)
                cut(estimator, word);
            else if (word % WORD == 0 && starts_with_length(estimator->image, word - WORD))
                cut(estimator, word - WORD);
        }
    }
}

void estimator_skip(struct estimator *estimator, uint64_t start)
{
    address_set_add(&estimator->cuts, start);
    address_set_add(&estimator->skipped, start);
}

/* All the cuts in address order, some perhaps twice. */
struct cut_cursor {
    struct address_cursor written;
    uint64_t next_written;
    const uint64_t *untouched;
    size_t untouched_left;
};

/* The first cut above the address, or UINT64_MAX. The addresses asked for must not fall. */
static uint64_t cut_after(struct cut_cursor *cursor, uint64_t address)
{
    while (cursor->next_written <= address)
        if (!address_cursor_next(&cursor->written, &cursor->next_written))
            cursor->next_written = UINT64_MAX;
    for (; cursor->untouched_left > 0 && *cursor->untouched <= address; cursor->untouched_left--)
        cursor->untouched++;
    return MIN(cursor->next_written, cursor->untouched_left > 0 ? *cursor->untouched : UINT64_MAX);
}

static bool has_pointers(const struct estimator *estimator, struct range range)
{
    struct data_cursor cursor = {estimator->image, range};
    const uint8_t *words;
    for (size_t count; (count = data_cursor_next(&cursor, &words)) > 0;)
        for (size_t i = 0; i < count; i++)
            if (address_set_has(&estimator->cuts, load_word(words + i * WORD)))
                return true;
    return false;
}

/* A stale pointer into a large buffer cuts it too. So plain data after one may be its tail. */
static void cut_range(const struct estimator *estimator, struct cut_cursor *cuts,
                      struct range range, struct registry *registry)
{
    bool is_pointed_to = cut_after(cuts, range.start - 1) == range.start;
    bool follows_large = false;
    for (uint64_t start = range.start, end; start < range.end; start = end) {
        uint64_t next = MIN(cut_after(cuts, start), range.end);
        follows_large = follows_large && !has_pointers(estimator, (struct range){start, next});
        bool may_be_large = start % PAGE_BYTES <= LARGEST_HEADER || follows_large;
        end = is_pointed_to && !may_be_large ? MIN(next, start + LARGEST_SMALL_BLOCK) : next;
        bool is_skipped = address_set_has(&estimator->skipped, start);
        if (!is_skipped) {
            registry_add(registry, PIECE_ESTIMATE, (struct range){start, end}, 0);
            vec_last(&registry->pieces)->may_be_tail = follows_large;
        }
        follows_large = is_pointed_to && may_be_large && !is_skipped &&
                        (follows_large || end - start >= PAGE_BYTES);
        is_pointed_to = end == next;
    }
}

void estimator_finish(struct estimator *estimator, struct registry *registry)
{
    vec_sort(&estimator->untouched_cuts, compare_u64);
    struct cut_cursor cuts = {.written = {.set = &estimator->cuts},
                              .untouched = estimator->untouched_cuts.items,
                              .untouched_left = estimator->untouched_cuts.count};
    vec_each (range, estimator->unread)
        cut_range(estimator, &cuts, *range, registry);
    address_set_free(&estimator->cuts);
    address_set_free(&estimator->skipped);
    vec_free(&estimator->untouched_cuts);
}
