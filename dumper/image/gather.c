#include "dumper/image/gather.h"

#include <errno.h>
#include <sys/mman.h>

#define BUFFER_BYTES (256 * KIB)

/* An extent, in address order. */
struct piece {
    uint64_t address; /* first, for compare_u64 */
    size_t extent;
    bool joins_next;
};

/* The gap after a piece. */
struct gap {
    uint64_t cost; /* first, for compare_u64 */
    size_t piece;
};

typedef VEC(struct piece) vec_piece;

/* A binary's extents overlap: its file's pages lie under the written ones. */
static bool is_movable(const struct image *image, const struct extent *extent)
{
    return (extent->protection & PROT_EXEC) == 0 &&
           source_binary_at(image->source, extent->address) == NULL;
}

/* A read of bulk data would go unnoticed in a file's hole. */
static bool can_join(const struct image *image, const struct extent *a, const struct extent *b)
{
    return is_movable(image, a) && is_movable(image, b) && a->address + a->length <= b->address &&
           !ranges_overlap(&image->bulk, (struct range){a->address, b->address}) &&
           image_is_contiguous(image, a->address, b->address + b->length - a->address);
}

/* The cheapest gaps are narrow, as a hole takes memory if it is ever read, and have little beside
 * them to move. */
static void choose_gaps(const struct image *image, vec_piece *pieces, size_t wanted)
{
    AUTO_VEC VEC(struct gap) gaps = {.budget = image->budget};
    for (size_t i = 0; i + 1 < pieces->count; i++) {
        const struct extent *a = &image->extents.items[pieces->items[i].extent];
        const struct extent *b = &image->extents.items[pieces->items[i + 1].extent];
        if (can_join(image, a, b))
            vec_push(&gaps, (struct gap){b->address + b->length - a->address, i});
    }
    vec_sort(&gaps, compare_u64);
    for (size_t i = 0; i < MIN(wanted, gaps.count); i++)
        pieces->items[gaps.items[i].piece].joins_next = true;
}

static bool is_moved(const vec_piece *pieces, const struct piece *piece)
{
    return piece->joins_next || (piece > pieces->items && piece[-1].joins_next);
}

static bool open_sparse_file(struct image *image, const vec_piece *pieces, struct error *error)
{
    uint64_t bytes = 0;
    uint64_t length = 0;
    vec_each (piece, pieces) {
        uint64_t own = is_moved(pieces, piece) ? image->extents.items[piece->extent].length : 0;
        bytes += own;
        length += piece->joins_next ? piece[1].address - piece->address : own;
    }
    struct budget_file file;
    if (!budget_file_open(&file, image->budget, "scattered pages", bytes, length, error))
        return false;
    vec_push(&image->files, file);
    return true;
}

static bool move(struct image *image, const struct extent *extent, int to, uint64_t offset,
                 uint8_t *buffer)
{
    for (uint64_t at = 0; at < extent->length; at += BUFFER_BYTES) {
        size_t length = MIN(BUFFER_BYTES, extent->length - at);
        if (!file_read_at(extent->fd, buffer, length, extent->offset + at) ||
            !file_write_at(to, buffer, length, offset + at))
            return false;
    }
    vec_each (file, &image->files)
        if (file->fd == extent->fd && file->reserved > 0)
            budget_file_discard(file, extent->offset, extent->length);
    return true;
}

/* Each group takes the place of its first extent. The others are left with no length. */
static bool move_groups(struct image *image, const vec_piece *pieces)
{
    AUTO_FREE uint8_t *buffer = NEW_ARRAY(NULL, uint8_t, BUFFER_BYTES);
    struct extent group = {.fd = vec_last(&image->files)->fd};
    struct extent *first = NULL;
    vec_each (piece, pieces) {
        struct extent *extent = &image->extents.items[piece->extent];
        if (!is_moved(pieces, piece))
            continue;
        if (first == NULL) {
            first = extent;
            group = (struct extent){extent->address, 0, group.offset + group.length, group.fd,
                                    extent->protection};
        }
        uint64_t within = extent->address - group.address;
        if (!move(image, extent, group.fd, group.offset + within, buffer))
            return false;
        group.length = within + extent->length;
        extent->length = 0;
        if (!piece->joins_next) {
            *first = group;
            first = NULL;
        }
    }
    return true;
}

bool gather_extents(struct image *image, size_t most, struct error *error)
{
    if (image->extents.count <= most)
        return true;
    AUTO_VEC vec_piece pieces = {.budget = image->budget};
    for (size_t i = 0; i < image->extents.count; i++)
        vec_push(&pieces, (struct piece){image->extents.items[i].address, i, false});
    vec_sort(&pieces, compare_u64);
    choose_gaps(image, &pieces, pieces.count - most);
    if (!open_sparse_file(image, &pieces, error))
        return false;
    if (!move_groups(image, &pieces)) {
        (void)error_system(error, errno, "cannot rearrange the copy of %s", image->source->name);
        return error_remedy(error, "Set TMPDIR to a bigger disk.");
    }
    size_t kept = 0;
    vec_each (extent, &image->extents)
        if (extent->length > 0)
            image->extents.items[kept++] = *extent;
    image->extents.count = kept;
    return true;
}
