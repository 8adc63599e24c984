#include "dumper/image/realign.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#define BUFFER_BYTES (256 * KIB)

/* A run of our pages, and its place in the new file. */
struct place {
    struct range range;
    uint64_t offset;
};

typedef VEC(struct place) vec_place;

static bool are_aligned(const struct image *image, uint64_t page)
{
    vec_each (extent, &image->extents)
        if ((extent->address | extent->length | extent->offset) % page != 0)
            return false;
    return true;
}

static void add_pages(vec_range *ranges, uint64_t start, uint64_t end, uint64_t page)
{
    vec_push(ranges, (struct range){ROUND_DOWN(start, page), ROUND_UP(end, page)});
}

/* Outside the binaries, what is not data is zeros: most of a stack, for one. */
static void choose_pages(const struct image *image, uint64_t page, vec_range *all, vec_range *code)
{
    vec_each (range, &image->data)
        add_pages(all, range->start, range->end, page);
    vec_each (extent, &image->extents) {
        if (source_binary_at(image->source, extent->address) != NULL)
            add_pages(all, extent->address, extent->address + extent->length, page);
        if ((extent->protection & PROT_EXEC) != 0)
            add_pages(code, extent->address, extent->address + extent->length, page);
    }
    ranges_normalize(all);
    ranges_normalize(code);
    ranges_intersect(code, all);
}

/* A binary's file may end within its last page. */
static bool copy_part(const struct extent *extent, const struct place *place, int to,
                      uint8_t *buffer)
{
    uint64_t end = MIN(extent->address + extent->length, place->range.end);
    for (uint64_t at = MAX(extent->address, place->range.start); at < end; at += BUFFER_BYTES) {
        size_t length = MIN(BUFFER_BYTES, end - at);
        ssize_t got =
            pread(extent->fd, buffer, length, (off_t)(extent->offset + (at - extent->address)));
        if (got < 0 ||
            !file_write_at(to, buffer, (size_t)got, place->offset + (at - place->range.start)))
            return false;
    }
    return true;
}

/* In the extents' own order, as the later of two that overlap counts. */
static bool copy_extents(const struct image *image, const vec_range *all, const vec_place *places,
                         int to)
{
    AUTO_FREE uint8_t *buffer = NEW_ARRAY(NULL, uint8_t, BUFFER_BYTES);
    vec_each (extent, &image->extents)
        for (size_t i = ranges_first_from(all, extent->address);
             i < places->count && places->items[i].range.start < extent->address + extent->length;
             i++)
            if (!copy_part(extent, &places->items[i], to, buffer))
                return false;
    return true;
}

static void add_extents(struct image *image, const vec_range *ranges, const vec_place *places,
                        int fd, int protection)
{
    vec_each (range, ranges) {
        const struct place *place =
            range_search(places->items, places->count, sizeof *place, range->start);
        image_add_extent(image, (struct extent){range->start, range->end - range->start,
                                                place->offset + (range->start - place->range.start),
                                                fd, protection});
    }
}

bool realign_extents(struct image *image, uint64_t page, struct error *error)
{
    if (are_aligned(image, page))
        return true;
    AUTO_VEC vec_range all = {.budget = image->budget};
    AUTO_VEC vec_range code = {.budget = image->budget};
    choose_pages(image, page, &all, &code);
    AUTO_VEC vec_place places = {.budget = image->budget};
    uint64_t length = 0;
    vec_each (range, &all) {
        vec_push(&places, (struct place){*range, length});
        length += range->end - range->start;
    }
    struct budget_file file;
    if (!budget_file_open(&file, image->budget, "core's larger pages", length, length, error))
        return false;
    vec_push(&image->files, file);
    if (!copy_extents(image, &all, &places, file.fd))
        return error_system(error, errno, "cannot rearrange the copy of %s", image->source->name);
    /* One of our pages can have the end of a library's code and the start of its data. */
    image->extents.count = 0;
    ranges_subtract(&all, &code);
    add_extents(image, &all, &places, file.fd, PROT_READ | PROT_WRITE);
    add_extents(image, &code, &places, file.fd, PROT_READ | PROT_WRITE | PROT_EXEC);
    return true;
}
