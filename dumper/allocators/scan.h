/* The few places of an image where an allocator's records can be looked for at little cost. */
#ifndef DUMPER_ALLOCATORS_SCAN_H
#define DUMPER_ALLOCATORS_SCAN_H

#include "dumper/image/bulk.h"

/* Goes through the multiples of `step`, a power of two, that are in the range and in data pages. */
struct scan {
    const vec_range *data;
    size_t index; /* in `data` */
    struct range left;
    uint64_t step;
    const struct image *without_bulk; /* whose bulk data is stepped over, or NULL */
};

static inline struct scan scan_range(const struct image *image, struct range range, uint64_t step)
{
    return (struct scan){&image->data, ranges_first_from(&image->data, range.start), range, step,
                         NULL};
}

/* Not its bulk data. A record in that leaves memory which nothing holds, and so is found later. */
static inline struct scan scan_image(const struct image *image, uint64_t step)
{
    return (struct scan){&image->data, 0, {0, UINT64_MAX}, step, image};
}

/* Each word of a library's or a program's variables. */
static inline struct scan scan_variables(const struct image *image, const struct binary *binary)
{
    return scan_range(image, (struct range){binary->start, binary->end}, WORD);
}

static inline bool scan_next(struct scan *scan, uint64_t *address)
{
    for (; scan->index < scan->data->count; scan->index++) {
        struct range data = scan->data->items[scan->index];
        *address = ROUND_UP(MAX(data.start, scan->left.start), scan->step);
        while (scan->without_bulk != NULL && bulk_has(scan->without_bulk, *address))
            *address = ROUND_UP(bulk_skip(scan->without_bulk, *address), scan->step);
        if (*address >= scan->left.end)
            break;
        if (*address < data.end) {
            scan->left.start = *address + scan->step;
            return true;
        }
    }
    return false;
}

#endif
