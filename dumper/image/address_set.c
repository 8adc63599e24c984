#include "dumper/image/address_set.h"

#define WORDS_PER_PAGE (BITS_PER_PAGE / 64)

/* The parts for bulk data stay untouched, and in small pages they then take no memory. */
static void *new_by_word(const struct image *image, size_t item_size)
{
    void *items = memory_allocate(image->budget, image->page_count * WORDS_PER_PAGE, item_size);
    if (image->bulk.count > 0)
        memory_use_sparsely(items);
    return items;
}

void address_set_init(struct address_set *set, const struct image *image)
{
    *set = (struct address_set){.image = image,
                                .words = new_by_word(image, sizeof *set->words),
                                .page_is_used = NEW_ARRAY(image->budget, bool, image->page_count)};
}

void address_set_rank(struct address_set *set)
{
    set->ranks = new_by_word(set->image, sizeof *set->ranks);
    struct address_cursor cursor = {.set = set};
    for (uint32_t rank = 0; address_cursor_refill(&cursor);
         rank += (uint32_t)__builtin_popcountll(cursor.bits))
        set->ranks[cursor.next_word - 1] = rank;
}

uint64_t address_set_at_or_before(const struct address_set *set, uint64_t address, uint64_t reach)
{
    for (uint64_t at = ROUND_DOWN(address, WORD); address - at <= reach;) {
        uint64_t bit = address_bit(set->image, at);
        if (bit == NO_BIT)
            return 0;
        uint64_t upto = set->words[bit / 64] << (63 - bit % 64);
        if (upto != 0)
            return at - (uint64_t)__builtin_clzll(upto) * WORD;
        at -= (bit % 64 + 1) * WORD;
    }
    return 0;
}

struct address_cursor address_cursor_in(const struct address_set *set, size_t section)
{
    return (struct address_cursor){set, section * SECTION_PAGES * WORDS_PER_PAGE,
                                   .end_page =
                                       MIN((section + 1) * SECTION_PAGES, set->image->page_count)};
}

static void enter_range(struct address_cursor *cursor, size_t page)
{
    const struct image *image = cursor->set->image;
    const struct range *ranges = image->data.items;
    size_t range = 0;
    for (size_t after = image->data.count; range + 1 < after;) {
        size_t middle = range + (after - range) / 2;
        *(image_page(image, ranges[middle].start) <= page ? &range : &after) = middle;
    }
    size_t first = image_page(image, ranges[range].start);
    cursor->range_end_page = first + (ranges[range].end - ranges[range].start) / PAGE_BYTES;
    cursor->origin = ranges[range].start - first * PAGE_BYTES;
}

/* Moves on from the start of a page to that of the first one that may have any. */
static bool find_page(struct address_cursor *cursor)
{
    const bool *is_used = cursor->set->page_is_used;
    size_t end = cursor->end_page != 0 ? cursor->end_page : cursor->set->image->page_count;
    size_t page = cursor->next_word / WORDS_PER_PAGE;
    const bool *found = page < end ? memchr(is_used + page, true, end - page) : NULL;
    if (found == NULL)
        return false;
    page = (size_t)(found - is_used);
    cursor->next_word = page * WORDS_PER_PAGE;
    if (page >= cursor->range_end_page)
        enter_range(cursor, page);
    return true;
}

bool address_cursor_refill(struct address_cursor *cursor)
{
    while (cursor->next_word % WORDS_PER_PAGE != 0 || find_page(cursor)) {
        cursor->base = cursor->origin + cursor->next_word * 64 * WORD;
        cursor->bits = cursor->set->words[cursor->next_word++];
        if (cursor->bits != 0)
            return true;
    }
    return false;
}

void address_set_free(struct address_set *set)
{
    memory_free(set->words);
    memory_free(set->page_is_used);
    memory_free(set->ranks);
    *set = (struct address_set){0};
}
