/* A target's address space, wherever its bytes are: in an image, or behind any source, such as a
 * live process. What reads through a space works on both. Like the image's own accessors, these are
 * safe with any address and any length.
 *
 * A space over an image is read inline, and by any number of threads. One over a source copies what
 * it is asked for, and is for one thread. A running process changes between two such reads. */
#ifndef DUMPER_IMAGE_SPACE_H
#define DUMPER_IMAGE_SPACE_H

#include "dumper/image/address_set.h"

/* The most that a space over a source keeps copies of. Reads that need more fail. */
#define SPACE_MOST_COPIED (64 * MIB)

struct space {
    const struct image *image;   /* NULL over a source */
    const struct source *source; /* in either case, for its mappings and binaries */
    struct space_copies *copies; /* NULL over an image */
};

/* It borrows the image, which has been mapped, and need not be closed. */
static inline struct space space_over_image(const struct image *image)
{
    return (struct space){image, image->source, NULL};
}

/* It borrows the source. Copies of the struct are the same space; close one of them. */
struct space space_over_source(const struct source *source);
/* Over a source, frees the bytes that have been returned so far. Call it between two uses. */
void space_forget(const struct space *space);
void space_close(struct space *space);

/* The slow halves of the functions below. A number has `size` bytes. */
__attribute__((cold)) uint64_t space_fetch_number(const struct space *space, uint64_t address,
                                                  size_t size);
__attribute__((cold)) const uint8_t *space_fetch(const struct space *space, uint64_t address,
                                                 uint64_t length);

/* These return 0 for memory that can't be read. */
static inline uint64_t space_word(const struct space *space, uint64_t address)
{
    return space->image != NULL ? image_word(space->image, address)
                                : space_fetch_number(space, address, WORD);
}

static inline uint32_t space_u32(const struct space *space, uint64_t address)
{
    return space->image != NULL ? image_u32(space->image, address)
                                : (uint32_t)space_fetch_number(space, address, sizeof(uint32_t));
}

static inline uint8_t space_u8(const struct space *space, uint64_t address)
{
    return space->image != NULL ? image_u8(space->image, address)
                                : (uint8_t)space_fetch_number(space, address, 1);
}

/* The bytes of `count` items at an address, or NULL. They are good until space_forget. */
static inline const uint8_t *space_array(const struct space *space, uint64_t address,
                                         uint64_t count, uint64_t item_size)
{
    uint64_t length;
    if (__builtin_mul_overflow(count, item_size, &length))
        return NULL;
    return space->image != NULL ? image_bytes(space->image, address, length)
                                : space_fetch(space, address, length);
}

/* True if there is room for so many items at the address. It copies nothing. */
bool space_has_array(const struct space *space, uint64_t address, uint64_t count,
                     uint64_t item_size);
/* True if an object can be at the address. */
bool space_has_data(const struct space *space, uint64_t address);
/* The C string at an address, or "" if there is none that ends within `limit` bytes, which is at
 * most a page. It is good until space_forget. */
const char *space_string(const struct space *space, uint64_t address, size_t limit);

#endif
