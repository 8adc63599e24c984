#include "common/vec.h"

#include <string.h>

#include "common/pool.h"

/* glibc's qsort takes a second array as big as the first, from malloc, so it gets no more than this
 * at a time. */
#define RUN_BYTES MIB

/* A merge sort. It is cut into the same runs for any number of workers. */
struct sort {
    char *from;
    char *to;
    size_t length; /* in bytes, as is `run` */
    size_t run;
    size_t item_size;
    int (*compare)(const void *, const void *);
};

static void sort_run(void *context, size_t index)
{
    const struct sort *sort = context;
    size_t at = index * sort->run;
    qsort(sort->from + at, MIN(sort->run, sort->length - at) / sort->item_size, sort->item_size,
          sort->compare);
}

/* Equal items keep their order. */
static void merge_runs(void *context, size_t index)
{
    const struct sort *sort = context;
    size_t at = 2 * index * sort->run;
    char *out = sort->to + at;
    const char *left = sort->from + at;
    const char *middle = sort->from + MIN(at + sort->run, sort->length);
    const char *right = middle;
    const char *end = sort->from + MIN(at + 2 * sort->run, sort->length);
    bool overlap = right < end && sort->compare(middle - sort->item_size, right) > 0;
    for (; overlap && left < middle && right < end; out += sort->item_size) {
        const char **from = sort->compare(left, right) <= 0 ? &left : &right;
        memcpy(out, *from, sort->item_size);
        *from += sort->item_size;
    }
    memcpy(mempcpy(out, left, (size_t)(middle - left)), right, (size_t)(end - right));
}

void vec_sort_items(struct budget *budget, void *items, size_t count, size_t item_size,
                    int (*compare)(const void *, const void *))
{
    struct sort sort = {
        items,     NULL,   count * item_size, MAX(RUN_BYTES / item_size, 1) * item_size,
        item_size, compare};
    size_t runs = (sort.length + sort.run - 1) / sort.run;
    pool_run(budget, RUN_BYTES, runs, sort_run, &sort);
    if (runs <= 1)
        return;
    AUTO_FREE char *spare = NEW_ARRAY(budget, char, sort.length);
    for (sort.to = spare; runs > 1; sort.run *= 2) {
        runs = (runs + 1) / 2;
        pool_run(budget, 0, runs, merge_runs, &sort);
        char *merged = sort.to;
        sort.to = sort.from;
        sort.from = merged;
    }
    if (sort.from == spare)
        memcpy(items, spare, sort.length);
}
