#include "analyzer/heap/tally.h"

struct tally_row *tally_add(struct tally *tally, uint64_t key, int64_t size)
{
    uint32_t *index = map_entry(&tally->by_key, key);
    if (*index == NONE) {
        *index = (uint32_t)tally->rows.count;
        vec_push(&tally->rows, (struct tally_row){.key = key, .example = NONE});
    }
    struct tally_row *row = &tally->rows.items[*index];
    row->count++;
    row->size += size;
    tally->count++;
    tally->size += size;
    return row;
}

static int compare_rows(const void *first, const void *second)
{
    const struct tally_row *a = first;
    const struct tally_row *b = second;
    return a->size != b->size ? COMPARE(b->size, a->size) : COMPARE(a->key, b->key);
}

void tally_sort(struct tally *tally)
{
    vec_sort(&tally->rows, compare_rows);
    map_free(&tally->by_key);
}

void tally_free(struct tally *tally)
{
    vec_free(&tally->rows);
    map_free(&tally->by_key);
}
