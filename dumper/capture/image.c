#include "dumper/capture/image.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/format.h"

#define MAX_VIEW_BYTES ((uint64_t)1 << 45)

static void *reserve(uint64_t length, int protection)
{
    void *area = mmap(NULL, length, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return area != MAP_FAILED ? area : NULL;
}

/* Taking them from the file is no part of the pause, and doesn't fault them into the process. */
void image_add_binary_pages(struct image *image, vec_range *lacking)
{
    const struct source *source = image->source;
    vec_each (mapping, &source->mappings.list) {
        const struct binary *binary = source_binary_at(source, mapping->start);
        if (binary == NULL || !mapping->has_file || mapping->inode != binary->inode ||
            !mapping_is_private_memory(&source->mappings, mapping))
            continue;
        struct stat status;
        if (binary->fd < 0 || fstat(binary->fd, &status) != 0) {
            vec_push(lacking, (struct range){mapping->start, mapping->end});
        } else if (mapping->offset < (uint64_t)status.st_size) {
            uint64_t in_file = ROUND_UP((uint64_t)status.st_size - mapping->offset, PAGE_BYTES);
            uint64_t length = MIN(mapping->end - mapping->start, in_file);
            vec_push(&image->extents, (struct extent){mapping->start, length, mapping->offset,
                                                      binary->fd, mapping->protection & PROT_EXEC});
            if ((mapping->protection & PROT_WRITE) != 0)
                vec_push(&image->data, (struct range){mapping->start, mapping->start + length});
        }
    }
}

static uint64_t page_table_length(const struct image *image)
{
    return image->view_length / PAGE_BYTES * sizeof(uint32_t);
}

/* Gives every slot that a span touches a place, in address order, so that spans stay whole. */
static uint64_t place_slots(struct image *image)
{
    const struct mappings *mappings = &image->source->mappings;
    vec_each (mapping, &mappings->list)
        if (mapping_is_private_memory(mappings, mapping))
            ranges_append(&image->spans, mapping->start, mapping->end);
    uint32_t used = 0;
    vec_each (span, &image->spans)
        for (uint64_t slot = span->start >> IMAGE_SLOT_BITS;
             slot <= (span->end - 1) >> IMAGE_SLOT_BITS; slot++)
            if (image->slots[slot] == 0)
                image->slots[slot] = ++used;
    return used * IMAGE_SLOT_BYTES + PAGE_BYTES;
}

static void number_pages(struct image *image)
{
    ranges_normalize(&image->data);
    vec_each (range, &image->data)
        for (uint64_t page = range->start; page < range->end; page += PAGE_BYTES)
            image->page_number[image_offset(image, page) >> PAGE_BITS] = ++image->page_count;
}

static bool is_mapped(const struct image *image, uint64_t start, uint64_t length)
{
    return length > 0 && length <= image_mapped_length(image, start);
}

bool image_map(struct image *image, struct error *error)
{
    image->slots = reserve(IMAGE_SLOT_COUNT * sizeof(uint32_t), PROT_READ | PROT_WRITE);
    if (image->slots == NULL)
        memory_exhausted();
    image->view_length = place_slots(image);
    if (image->view_length > MAX_VIEW_BYTES)
        return error_set(error, "%s maps %s, and the limit is %s", image->source->name,
                         format_bytes((int64_t)image->view_length).text,
                         format_bytes(MAX_VIEW_BYTES).text);
    image->view = reserve(image->view_length, PROT_READ);
    image->page_number = reserve(page_table_length(image), PROT_READ | PROT_WRITE);
    if (image->view == NULL || image->page_number == NULL) {
        (void)error_system(error, errno, "cannot reserve %s of address space",
                           format_bytes((int64_t)image->view_length).text);
        return error_remedy(error, "Lift the limit on it with: ulimit -v unlimited");
    }
    vec_each (range, &image->data)
        if (!is_mapped(image, range->start, range->end - range->start))
            return error_set(error, "%s has data outside its mappings", image->source->name);
    vec_each (extent, &image->extents) {
        if (!is_mapped(image, extent->address, extent->length))
            return error_set(error, "%s has data outside its mappings", image->source->name);
        if (mmap(image->view + image_offset(image, extent->address), extent->length, PROT_READ,
                 MAP_PRIVATE | MAP_FIXED, extent->fd, (off_t)extent->offset) == MAP_FAILED)
            return error_system(error, errno, "cannot map the copy of %s at %s",
                                image->source->name, format_address(extent->address).text);
    }
    number_pages(image);
    return true;
}

uint64_t image_mapped_length(const struct image *image, uint64_t address)
{
    const struct range *span = ranges_find(&image->spans, address);
    return span != NULL ? span->end - address : 0;
}

const char *image_string(const struct image *image, uint64_t address, size_t limit)
{
    const uint8_t *bytes = image_bytes(image, address, limit);
    return bytes != NULL && memchr(bytes, '\0', limit) != NULL ? (const char *)bytes : "";
}

void image_free(struct image *image)
{
    if (image->view != NULL)
        munmap(image->view, image->view_length);
    if (image->page_number != NULL)
        munmap(image->page_number, page_table_length(image));
    if (image->slots != NULL)
        munmap(image->slots, IMAGE_SLOT_COUNT * sizeof(uint32_t));
    vec_each (fd, &image->owned_fds)
        file_close(fd);
    budget_release(image->budget, image->reserved);
    vec_free(&image->owned_fds);
    vec_free(&image->threads);
    vec_free(&image->extents);
    vec_free(&image->data);
    vec_free(&image->written);
    vec_free(&image->swapped);
    vec_free(&image->spans);
    *image = (struct image){.source = image->source, .budget = image->budget};
}
