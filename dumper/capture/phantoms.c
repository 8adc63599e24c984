#include "dumper/capture/phantoms.h"

#include "dumper/image/bulk.h"

void phantoms_drop_guards(struct pages *pages, vec_range *unreadable, uint64_t swap)
{
    ranges_normalize(unreadable);
    AUTO_VEC vec_range guards = {0};
    vec_each (range, unreadable)
        vec_push(&guards, *range);
    const vec_range *absent = pages->moving.count > 0 ? &pages->moving : &pages->swapped;
    ranges_intersect(&guards, absent);
    if (ranges_length(&guards) + swap > ranges_length(absent))
        return;
    ranges_subtract(unreadable, &guards);
    ranges_subtract(&pages->written, &guards);
    ranges_subtract(&pages->swapped, &guards);
}

static void clip(const vec_range *ranges, const struct residency *mapping, vec_range *inside)
{
    inside->count = 0;
    for (size_t i = ranges_first_from(ranges, mapping->start);
         i < ranges->count && ranges->items[i].start < mapping->end; i++)
        vec_push(inside, (struct range){MAX(ranges->items[i].start, mapping->start),
                                        MIN(ranges->items[i].end, mapping->end)});
}

static void find_zeros(const struct image *image, const vec_range *among, uint64_t wanted,
                       vec_range *zeros)
{
    const uint64_t page = image->source->page_size;
    vec_each (range, among) {
        for (uint64_t at = range->start; at < range->end && wanted >= page; at += page) {
            if (!bulk_has(image, at) && bytes_are_zeros(image_bytes(image, at, page), page)) {
                ranges_append(zeros, at, at + page);
                wanted -= page;
            }
        }
    }
}

/* Where a mapping also shares pages that were written with zeros, the wrong ones may be taken. That
 * changes neither the count nor what the image reads as. */
void phantoms_drop_zeros(struct image *image, const vec_range *doubtful,
                         const vec_residency *residency)
{
    AUTO_VEC vec_range inside = {0};
    AUTO_VEC vec_range zeros = {0};
    vec_each (counted, residency) {
        clip(doubtful, counted, &inside);
        uint64_t length = ranges_length(&inside);
        if (length > counted->shared)
            find_zeros(image, &inside, length - counted->shared, &zeros);
    }
    if (zeros.count > 0)
        image_forget_pages(image, &zeros);
}
