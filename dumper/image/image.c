#include "dumper/image/image.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/format.h"
#include "dumper/image/gather.h"
#include "dumper/image/realign.h"

#define MAX_VIEW_BYTES ((uint64_t)1 << 45)
#define MAX_EXTENTS 20000 /* see gather.h */

static void *reserve(uint64_t length, int protection)
{
    void *area = mmap(NULL, length, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (area == MAP_FAILED)
        return NULL;
    madvise(area, length, MADV_NOHUGEPAGE); /* most of it is never touched */
    return area;
}

static bool carries_on(const struct extent *last, const struct extent *next)
{
    return last->fd == next->fd && last->protection == next->protection &&
           last->address + last->length == next->address &&
           last->offset + last->length == next->offset;
}

void image_add_extent(struct image *image, struct extent extent)
{
    if ((extent.protection & PROT_EXEC) == 0)
        extent.protection = PROT_READ | PROT_WRITE;
    if (image->extents.count > 0 && carries_on(vec_last(&image->extents), &extent))
        vec_last(&image->extents)->length += extent.length;
    else
        vec_push(&image->extents, extent);
}

/* Taking them from the file is no part of the pause, and doesn't fault them into the process. */
void image_add_binary_pages(struct image *image, vec_range *lacking)
{
    const struct source *source = image->source;
    /* Past the end of its file, the target could read the rest of its page, and we can of ours. */
    const uint64_t page = MIN(source->page_size, (uint64_t)sysconf(_SC_PAGESIZE));
    vec_each (mapping, &source->mappings.list) {
        const struct binary *binary = source_binary_at(source, mapping->start);
        if (binary == NULL || !mapping->has_file || mapping->inode != binary->inode ||
            !mapping_is_private_memory(&source->mappings, mapping))
            continue;
        struct stat status;
        if (binary->fd < 0 || fstat(binary->fd, &status) != 0) {
            vec_push(lacking, (struct range){mapping->start, mapping->end});
        } else if (mapping->offset < (uint64_t)status.st_size) {
            uint64_t in_file = ROUND_UP((uint64_t)status.st_size - mapping->offset, page);
            uint64_t length = MIN(mapping->end - mapping->start, in_file);
            image_add_extent(image, (struct extent){mapping->start, length, mapping->offset,
                                                    binary->fd, mapping->protection});
            if ((mapping->protection & PROT_WRITE) != 0)
                vec_push(&image->data, (struct range){mapping->start, mapping->start + length});
        }
    }
}

static uint64_t groups_length(const struct image *image)
{
    return (image->view_length / PAGE_BYTES / 64 + 1) * sizeof(struct page_group);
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
    vec_each (range, &image->data) {
        for (uint64_t at = range->start; at < range->end; at += PAGE_BYTES, image->page_count++) {
            uint64_t page = image_offset(image, at) >> PAGE_BITS;
            struct page_group *group = &image->groups[page / 64];
            if (group->mask == 0)
                group->first = image->page_count;
            group->mask |= (uint64_t)1 << page % 64;
        }
    }
}

bool image_is_contiguous(const struct image *image, uint64_t address, uint64_t length)
{
    uint64_t first = image_offset(image, address);
    return first != UINT64_MAX && image_offset(image, address + length - 1) == first + length - 1;
}

static bool are_mapped(const struct image *image, const vec_range *ranges)
{
    vec_each (range, ranges)
        if (range->end <= range->start ||
            range->end - range->start > image_mapped_length(image, range->start))
            return false;
    return true;
}

/* With tags, one object has many addresses, and most of the heap would go unseen. */
static bool check_pointers(const struct image *image, struct error *error)
{
    vec_each (thread, &image->threads) {
        if (arch_tags_pointers(&thread->registers)) {
            (void)error_set(error, "%s has tags in its pointers, which is not supported",
                            image->source->name);
            return error_remedy(error,
                                "Run it without memory tagging: without glibc.mem.tagging in "
                                "GLIBC_TUNABLES, and without HWASan.");
        }
    }
    return true;
}

bool image_map(struct image *image, struct error *error)
{
    if (!check_pointers(image, error))
        return false;
    image->slots = reserve(IMAGE_SLOT_COUNT * sizeof(uint32_t), PROT_READ | PROT_WRITE);
    if (image->slots == NULL)
        memory_exhausted();
    image->view_length = place_slots(image);
    if (image->view_length > MAX_VIEW_BYTES)
        return error_set(error, "%s maps %s, and the limit is %s", image->source->name,
                         format_bytes((int64_t)image->view_length).text,
                         format_bytes(MAX_VIEW_BYTES).text);
    image->view = reserve(image->view_length, PROT_READ);
    image->groups = reserve(groups_length(image), PROT_READ | PROT_WRITE);
    if (image->view == NULL || image->groups == NULL) {
        (void)error_system(error, errno, "cannot reserve %s of address space",
                           format_bytes((int64_t)image->view_length).text);
        return error_remedy(error, "Lift the limit on it with: ulimit -v unlimited");
    }
    vec_each (extent, &image->extents)
        vec_push(&image->stored, (struct range){extent->address, extent->address + extent->length});
    if (!are_mapped(image, &image->data) || !are_mapped(image, &image->stored))
        return error_set(error, "%s has data outside its mappings", image->source->name);
    ranges_normalize(&image->stored);
    if (!realign_extents(image, (uint64_t)sysconf(_SC_PAGESIZE), error) ||
        !gather_extents(image, MAX_EXTENTS, error))
        return false;
    vec_each (extent, &image->extents)
        if (mmap(image->view + image_offset(image, extent->address), extent->length, PROT_READ,
                 MAP_PRIVATE | MAP_FIXED, extent->fd, (off_t)extent->offset) == MAP_FAILED)
            return error_system(error, errno, "cannot map the copy of %s at %s",
                                image->source->name, format_address(extent->address).text);
    number_pages(image);
    image->is_all_exclusive = ranges_length(&image->exclusive) == ranges_length(&image->written);
    return true;
}

void image_forget_pages(struct image *image, const vec_range *pages)
{
    ranges_subtract(&image->data, pages);
    ranges_subtract(&image->written, pages);
    ranges_subtract(&image->exclusive, pages);
    munmap(image->groups, groups_length(image));
    image->groups = reserve(groups_length(image), PROT_READ | PROT_WRITE);
    if (image->groups == NULL)
        memory_exhausted();
    image->page_count = 0;
    number_pages(image);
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
    if (image->groups != NULL)
        munmap(image->groups, groups_length(image));
    if (image->slots != NULL)
        munmap(image->slots, IMAGE_SLOT_COUNT * sizeof(uint32_t));
    vec_each (file, &image->files)
        budget_file_close(file);
    vec_free(&image->files);
    vec_free(&image->threads);
    vec_free(&image->extents);
    vec_free(&image->data);
    vec_free(&image->written);
    vec_free(&image->swapped);
    vec_free(&image->exclusive);
    vec_free(&image->bulk);
    vec_free(&image->sparse);
    vec_free(&image->spans);
    vec_free(&image->stored);
    *image = (struct image){.source = image->source, .budget = image->budget};
}
