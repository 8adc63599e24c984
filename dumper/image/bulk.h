/* An image's bulk data: pages that were left out of the copy, since they looked like plain data.
 * They read as zeros, and the kernel remembers which of them have been read. So no reader has to
 * ask first, and one that needed their bytes is noticed afterwards. A search that can do without
 * them must step over them. */
#ifndef DUMPER_IMAGE_BULK_H
#define DUMPER_IMAGE_BULK_H

#include "dumper/image/image.h"

/* The end of the bulk data that has the address, or the address itself if none does. */
static inline uint64_t bulk_skip(const struct image *image, uint64_t address)
{
    const struct range *range = image->bulk.count > 0 ? ranges_find(&image->bulk, address) : NULL;
    return range != NULL ? range->end : address;
}

static inline bool bulk_has(const struct image *image, uint64_t address)
{
    return bulk_skip(image, address) != address;
}

/* Reads each page of the range, to no other end than that it is noticed. */
void bulk_miss(const struct image *image, struct range range);
/* Appends the pages that have been read since they were last forgotten, in order. */
void bulk_list_missed(const struct image *image, vec_range *missed);
void bulk_forget_missed(const struct image *image);

/* The bytes at an address, without missing any: those of bulk data are as the running process has
 * them now. Returns the image's own or `buffer`, or NULL if they are no longer there. */
const uint8_t *bulk_glimpse(const struct image *image, uint64_t address, size_t length,
                            uint8_t *buffer);

/* The same for a word, or 0. A search glimpses, and then reads what it has found. */
static inline uint64_t bulk_glimpse_word(const struct image *image, uint64_t address)
{
    uint8_t buffer[WORD];
    const uint8_t *bytes = bulk_glimpse(image, address, WORD, buffer);
    return bytes != NULL ? load_word(bytes) : 0;
}

#endif
