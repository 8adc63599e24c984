#include "analyzer/analysis/objects/counter.h"

static struct counter_row *find_row(struct counter *counter, uint64_t key)
{
    uint32_t *index = map_entry(&counter->by_key, key);
    if (*index == NONE) {
        *index = (uint32_t)counter->rows.count;
        vec_push(&counter->rows, (struct counter_row){.key = key, .example = NONE});
    }
    return &counter->rows.items[*index];
}

struct counter_row *counter_add_native(struct counter *counter, uint64_t key, int64_t native)
{
    struct counter_row *row = find_row(counter, key);
    row->native += native;
    counter->native += native;
    return row;
}

struct counter_row *counter_add_many(struct counter *counter, uint64_t key, int64_t count,
                                     int64_t size)
{
    struct counter_row *row = find_row(counter, key);
    row->count += count;
    row->size += size;
    counter->count += count;
    counter->size += size;
    return row;
}

struct counter_row *counter_add(struct counter *counter, uint64_t key, int64_t size)
{
    return counter_add_many(counter, key, 1, size);
}

static int compare_rows(const void *first, const void *second)
{
    const struct counter_row *a = first;
    const struct counter_row *b = second;
    int order = COMPARE(b->size + b->native, a->size + a->native);
    return order != 0 ? order : COMPARE(a->key, b->key);
}

void counter_sort(struct counter *counter)
{
    vec_sort(&counter->rows, compare_rows);
    map_free(&counter->by_key);
}

void counter_free(struct counter *counter)
{
    vec_free(&counter->rows);
    map_free(&counter->by_key);
}
