#include "common/vec.h"

#include <string.h>

/* What qsort may take without asking. */
#define RUN_BYTES MIB

typedef int comparison(const void *, const void *);

/* Merges the sorted runs [left, right) and [right, end). Equal items keep their order. */
static void merge(char *out, const char *left, const char *right, const char *end, size_t item_size,
                  comparison *compare)
{
    for (const char *middle = right; left < middle || right < end; out += item_size) {
        bool take_left = right == end || (left < middle && compare(left, right) <= 0);
        const char **from = take_left ? &left : &right;
        memcpy(out, *from, item_size);
        *from += item_size;
    }
}

static void sort_in_runs(struct budget *budget, char *items, size_t count, size_t item_size,
                         comparison *compare)
{
    size_t length = count * item_size;
    size_t run = MAX(RUN_BYTES / item_size, 1) * item_size;
    for (size_t at = 0; at < length; at += run)
        qsort(items + at, MIN(run, length - at) / item_size, item_size, compare);
    AUTO_FREE char *merged = NEW_ARRAY(budget, char, length);
    for (; run < length; run *= 2) {
        for (size_t at = 0; at < length; at += 2 * run)
            merge(merged + at, items + at, items + MIN(at + run, length),
                  items + MIN(at + 2 * run, length), item_size, compare);
        memcpy(items, merged, length);
    }
}

/* glibc's qsort takes a second array as big as the first, from malloc. */
void vec_sort_items(struct budget *budget, void *items, size_t count, size_t item_size,
                    int (*compare)(const void *, const void *))
{
    size_t reserved = count * item_size > RUN_BYTES ? count * item_size : 0;
    if (reserved > 0 && !budget_reserve(budget, reserved)) {
        sort_in_runs(budget, items, count, item_size, compare);
    } else if (count > 1) {
        qsort(items, count, item_size, compare);
        budget_release(budget, reserved);
    }
}
