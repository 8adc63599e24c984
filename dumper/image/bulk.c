#include "dumper/image/bulk.h"

#include <sys/mman.h>

#define PAGES_AT_ONCE 4096

void bulk_miss(const struct image *image, struct range range)
{
    const uint64_t page = image->source->page_size;
    for (uint64_t at = ROUND_DOWN(range.start, page); at < range.end; at += page)
        (void)*(const volatile uint8_t *)image_bytes(image, at, 1);
}

/* The first read of an anonymous page maps the kernel's page of zeros, which is never taken away
 * again, and which mincore calls resident. If it won't tell, all may have been read. */
void bulk_list_missed(const struct image *image, vec_range *missed)
{
    const uint64_t page = image->source->page_size;
    unsigned char was_read[PAGES_AT_ONCE];
    vec_each (range, &image->bulk) {
        for (uint64_t at = range->start; at < range->end;) {
            size_t count = MIN((range->end - at) / page, PAGES_AT_ONCE);
            bool told = mincore(image->view + image_offset(image, at), count * page, was_read) == 0;
            for (size_t i = 0; i < count; i++, at += page)
                if (!told || (was_read[i] & 1))
                    ranges_append(missed, at, at + page);
        }
    }
}

void bulk_forget_missed(const struct image *image)
{
    vec_each (range, &image->bulk)
        madvise(image->view + image_offset(image, range->start), range->end - range->start,
                MADV_DONTNEED);
}

const uint8_t *bulk_glimpse(const struct image *image, uint64_t address, size_t length,
                            uint8_t *buffer)
{
    const uint8_t *bytes = image_bytes(image, address, length);
    const uint64_t end = address + length;
    if (bytes == NULL || !ranges_overlap(&image->bulk, (struct range){address, end}))
        return bytes;
    if (image->is_past)
        return NULL;
    size_t next = ranges_first_from(&image->bulk, address);
    for (uint64_t at = address; at < end; next++) {
        struct range bulk = {end, end};
        if (next < image->bulk.count && image->bulk.items[next].start < end)
            bulk = (struct range){MAX(image->bulk.items[next].start, at),
                                  MIN(image->bulk.items[next].end, end)};
        memcpy(buffer + (at - address), bytes + (at - address), bulk.start - at);
        if (!image->source->read_resident(image->source, bulk.start,
                                          buffer + (bulk.start - address), bulk.end - bulk.start))
            return NULL;
        at = bulk.end;
    }
    return buffer;
}
