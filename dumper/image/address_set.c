#include "dumper/image/address_set.h"

static size_t word_count(const struct image *image)
{
    return image->page_count * (BITS_PER_PAGE / 64);
}

/* The parts for bulk data stay untouched, and in small pages they then take no memory. */
static void *new_by_word(const struct image *image, size_t item_size)
{
    void *items = memory_allocate(image->budget, word_count(image), item_size);
    if (image->bulk.count > 0)
        memory_use_sparsely(items);
    return items;
}

void address_set_init(struct address_set *set, const struct image *image)
{
    *set = (struct address_set){.image = image,
                                .words = new_by_word(image, sizeof *set->words)};
}

void address_set_rank(struct address_set *set)
{
    set->ranks = new_by_word(set->image, sizeof *set->ranks);
    uint32_t rank = 0;
    for (size_t word = 0; word < word_count(set->image); word++) {
        if (set->words[word] != 0)
            set->ranks[word] = rank;
        rank += (uint32_t)__builtin_popcountll(set->words[word]);
    }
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
    const struct image *image = set->image;
    const struct range *ranges = image->data.items;
    size_t page = section * SECTION_PAGES;
    size_t range = 0;
    for (size_t after = image->data.count; range + 1 < after;) {
        size_t middle = range + (after - range) / 2;
        *(image_page(image, ranges[middle].start) <= page ? &range : &after) = middle;
    }
    uint64_t start =
        ranges[range].start + (page - image_page(image, ranges[range].start)) * PAGE_BYTES;
    return (struct address_cursor){
        set, range, page * (BITS_PER_PAGE / 64),
        MIN((page + SECTION_PAGES) * (BITS_PER_PAGE / 64), word_count(image)),
        .base = start - 64 * WORD};
}

bool address_cursor_refill(struct address_cursor *cursor)
{
    const struct image *image = cursor->set->image;
    size_t end = cursor->end_word != 0 ? cursor->end_word : word_count(image);
    while (cursor->next_word < end) {
        cursor->base += 64 * WORD;
        if (cursor->next_word == 0)
            cursor->base = image->data.items[0].start;
        else if (cursor->base == image->data.items[cursor->range].end)
            cursor->base = image->data.items[++cursor->range].start;
        cursor->bits = cursor->set->words[cursor->next_word++];
        if (cursor->bits != 0)
            return true;
    }
    return false;
}

void address_set_free(struct address_set *set)
{
    memory_free(set->words);
    memory_free(set->ranks);
    *set = (struct address_set){0};
}
