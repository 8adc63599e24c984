#include "dumper/image/space.h"

/* Counted for each copy, so that a great many empty ones are bounded too. */
#define COPY_OVERHEAD 64

struct space_copies {
    VEC(uint8_t *) blocks;
    uint64_t bytes;
};

struct space space_over_source(const struct source *source)
{
    return (struct space){NULL, source, NEW_ARRAY(NULL, struct space_copies, 1)};
}

void space_forget(const struct space *space)
{
    struct space_copies *copies = space->copies;
    if (copies == NULL)
        return;
    while (copies->blocks.count > 0)
        memory_free(vec_pop(&copies->blocks));
    copies->bytes = 0;
}

void space_close(struct space *space)
{
    space_forget(space);
    if (space->copies != NULL)
        vec_free(&space->copies->blocks);
    memory_free(space->copies);
    *space = (struct space){0};
}

static bool read_source(const struct space *space, uint64_t address, void *bytes, size_t length)
{
    return address <= UINT64_MAX - length &&
           space->source->read(space->source, address, bytes, length);
}

uint64_t space_fetch_number(const struct space *space, uint64_t address, size_t size)
{
    uint64_t value = 0;
    return read_source(space, address, &value, size) ? value : 0;
}

const uint8_t *space_fetch(const struct space *space, uint64_t address, uint64_t length)
{
    struct space_copies *copies = space->copies;
    if (length > SPACE_MOST_COPIED || copies->bytes + length + COPY_OVERHEAD > SPACE_MOST_COPIED)
        return NULL;
    uint8_t *copy = NEW_ARRAY(NULL, uint8_t, length);
    if (!read_source(space, address, copy, length)) {
        memory_free(copy);
        return NULL;
    }
    vec_push(&copies->blocks, copy);
    copies->bytes += length + COPY_OVERHEAD;
    return copy;
}

/* A source is asked only for the two ends. */
bool space_has_array(const struct space *space, uint64_t address, uint64_t count,
                     uint64_t item_size)
{
    if (space->image != NULL)
        return image_array(space->image, address, count, item_size) != NULL;
    uint64_t length;
    uint8_t byte;
    if (__builtin_mul_overflow(count, item_size, &length) || length > UINT64_MAX - address)
        return false;
    return length == 0 || (read_source(space, address, &byte, 1) &&
                           read_source(space, address + length - 1, &byte, 1));
}

bool space_has_data(const struct space *space, uint64_t address)
{
    if (space->image != NULL)
        return address_bit(space->image, address) != NO_BIT;
    return address % WORD == 0 && space_has_array(space, address, 1, WORD);
}

/* A page at a time, as the string may end just before one that can't be read. */
const char *space_string(const struct space *space, uint64_t address, size_t limit)
{
    if (space->image != NULL)
        return image_string(space->image, address, limit);
    size_t in_page = MIN(limit, PAGE_BYTES - address % PAGE_BYTES);
    const uint8_t *bytes = space_fetch(space, address, in_page);
    if (bytes != NULL && memchr(bytes, '\0', in_page) != NULL)
        return (const char *)bytes;
    bytes = space_fetch(space, address, limit);
    return bytes != NULL && memchr(bytes, '\0', limit) != NULL ? (const char *)bytes : "";
}
