#include "common/unpack.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/decompressor.h"

#define CHUNK MIB
#define HOLE_BYTES (4 * KIB)
/* What is left free on a disk for others: a twentieth of it, up to this. */
#define MOST_DISK_RESERVE (256 * MIB)
#define DISK_RESERVE_SHARE 20
/* So much is unpacked whatever the ratio. */
#define HARMLESS_BYTES (64 * MIB)

enum outcome {
    OUTCOME_UNPACKED,
    OUTCOME_NO_ROOM, /* errno tells why */
    OUTCOME_FAILED,  /* the error is set */
};

/* NULL for the file that is wanted, whose own bytes might look like a signature. */
static const struct packing *find_packing(int fd, const char *magic)
{
    uint8_t head[PACKING_HEAD_BYTES] = {0};
    if (pread(fd, head, sizeof head, 0) <= 0 || memcmp(head, magic, strlen(magic)) == 0)
        return NULL;
    return packing_of_head(head);
}

static bool advise_unpacking(const struct packing *packing, const char *path, struct error *error)
{
    AUTO_TEXT command = {0};
    text_append(&command, packing->command);
    text_append_argument(&command, path);
    return error_remedy(error, "Unpack it first: %s", text_string(&command));
}

static bool refuse(const struct packing *packing, const char *path, struct error *error)
{
    if (packing->is_archive)
        (void)error_set(error, "%s is a %s archive", path, packing->name);
    else
        (void)error_set(error, "%s is compressed with %s, and only zstd and gzip can be read", path,
                        packing->name);
    return advise_unpacking(packing, path, error);
}

static bool refuse_nested(const struct packing *outer, const struct packing *inner,
                          const char *path, struct error *error)
{
    if (string_equal(inner->name, "tar")) /* which undoes the compression itself */
        return refuse(inner, path, error);
    (void)error_set(error, "%s is packed twice: with %s, and then with %s", path, inner->name,
                    outer->name);
    return advise_unpacking(outer, path, error);
}

static bool has_room(int fd, uint64_t bytes)
{
    struct statvfs disk;
    if (fstatvfs(fd, &disk) != 0 || disk.f_blocks == 0) /* it doesn't tell */
        return true;
    uint64_t reserve = MIN(disk.f_blocks * disk.f_frsize / DISK_RESERVE_SHARE, MOST_DISK_RESERVE);
    errno = ENOSPC;
    return disk.f_bavail * disk.f_frsize >= reserve + bytes;
}

static bool is_hole(const uint8_t *bytes, size_t length)
{
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, MIN(length, HOLE_BYTES) - 1) == 0;
}

/* A core has every thread's whole stack, and most of that is zeros. */
static bool write_sparsely(int fd, const uint8_t *bytes, size_t length, uint64_t offset)
{
    for (size_t start = 0, end = 0; start < length; start = end += HOLE_BYTES) {
        while (end < length && !is_hole(bytes + end, length - end))
            end += HOLE_BYTES;
        size_t run = MIN(end, length) - start;
        if (run > 0 &&
            !(has_room(fd, run) && file_write_at(fd, bytes + start, run, offset + start)))
            return false;
    }
    return true;
}

static enum outcome unpack_into(int to, int from, const struct packing *packing,
                                const struct unpack_request *request, struct error *error)
{
    struct stat status = {0};
    fstat(from, &status);
    uint64_t most = (uint64_t)status.st_size * request->most_ratio + HARMLESS_BYTES;
    AUTO_DECOMPRESSOR decompressor =
        decompressor_open(from, packing->codec, request->path, request->memory);
    AUTO_FREE uint8_t *buffer = NEW_ARRAY(NULL, uint8_t, CHUNK);
    uint64_t length = 0;
    for (size_t got = CHUNK; got == CHUNK; length += got) {
        if (!decompressor_read(decompressor, buffer, CHUNK, &got, error))
            return OUTCOME_FAILED;
        if (length == 0 && memcmp(buffer, request->magic, strlen(request->magic)) != 0)
            got = MIN(got, PACKING_HEAD_BYTES);
        if (request->most_ratio != 0 && length + got > most) {
            (void)error_set(error, "%s expands over %u times, as if it were meant to fill the disk",
                            request->path, request->most_ratio);
            advise_unpacking(packing, request->path, error);
            return OUTCOME_FAILED;
        }
        if (!write_sparsely(to, buffer, got, length))
            return OUTCOME_NO_ROOM;
    }
    if (ftruncate(to, (off_t)length) != 0)
        return OUTCOME_NO_ROOM;
    futimens(to, (struct timespec[]){status.st_atim, status.st_mtim});
    return OUTCOME_UNPACKED;
}

/* True if an earlier directory is on the same disk, and so has as little room. */
static bool is_disk_tried(const char *const *directories, size_t index)
{
    struct stat status;
    struct stat earlier;
    for (size_t i = 0; i < index && stat(directories[index], &status) == 0; i++)
        if (stat(directories[i], &earlier) == 0 && earlier.st_dev == status.st_dev)
            return true;
    return false;
}

static bool unpack_somewhere(int from, const struct packing *packing,
                             const struct unpack_request *request, int *to, struct error *error)
{
    const char *const *directories = request->directories;
    (void)error_set(error, "there is no disk to decompress %s onto", request->path);
    for (size_t i = 0; i < BUDGET_DIRECTORIES && directories[i] != NULL; i++) {
        if (is_disk_tried(directories, i))
            continue;
        *to = file_open_unnamed(directories[i]);
        enum outcome outcome =
            *to < 0 ? OUTCOME_NO_ROOM : unpack_into(*to, from, packing, request, error);
        if (outcome != OUTCOME_NO_ROOM)
            return outcome == OUTCOME_UNPACKED;
        file_close(to);
        if (i == 0)
            (void)error_system(error, errno, "can't decompress %s into %s", request->path,
                               directories[i]);
    }
    return error_remedy(error, "Set TMPDIR to a directory on a disk that has room for it.");
}

bool unpack_file(int fd, const struct unpack_request *request, int *unpacked, struct error *error)
{
    *unpacked = -1;
    const struct packing *packing = find_packing(fd, request->magic);
    if (packing == NULL)
        return true;
    if (packing->codec == CODEC_NONE)
        return refuse(packing, request->path, error);
    if (!unpack_somewhere(fd, packing, request, unpacked, error))
        return false;
    const struct packing *inner = find_packing(*unpacked, request->magic);
    return inner == NULL || refuse_nested(packing, inner, request->path, error);
}
