/* The few places of an image where an allocator's records can be looked for at little cost. */
#ifndef DUMPER_ALLOCATORS_SCAN_H
#define DUMPER_ALLOCATORS_SCAN_H

#include "dumper/image/image.h"

/* Goes through the multiples of `step`, a power of two, that are in the range and in data pages. */
struct scan {
    const vec_range *data;
    size_t index; /* in `data` */
    struct range left;
    uint64_t step;
};

static inline struct scan scan_range(const struct image *image, struct range range, uint64_t step)
{
    return (struct scan){&image->data, ranges_first_from(&image->data, range.start), range, step};
}

static inline struct scan scan_image(const struct image *image, uint64_t step)
{
    return scan_range(image, (struct range){0, UINT64_MAX}, step);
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
