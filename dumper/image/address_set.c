#include "dumper/image/address_set.h"

static size_t word_count(const struct image *image)
{
    return image->page_count * (BITS_PER_PAGE / 64);
}

void address_set_init(struct address_set *set, const struct image *image)
{
    *set = (struct address_set){.image = image,
                                .words = NEW_ARRAY(image->budget, uint64_t, word_count(image))};
}

void address_set_rank(struct address_set *set)
{
    set->ranks = NEW_ARRAY(set->image->budget, uint32_t, word_count(set->image));
    uint32_t rank = 0;
    for (size_t word = 0; word < word_count(set->image); word++) {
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

bool address_cursor_refill(struct address_cursor *cursor)
{
    const struct image *image = cursor->set->image;
    while (cursor->next_word < word_count(image)) {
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
