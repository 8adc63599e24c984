#include "common/compression.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#define LEVEL 1
#define WORKERS 2
#define CHUNK MIB
/* Snapshots shrink to about a third. A file that grows beyond this is meant to fill the disk. */
#define MOST_RATIO 200

bool compression_is_wanted(const char *path)
{
    return string_ends_with(path, ".zst");
}

bool compression_is_used(const void *start)
{
    uint32_t magic;
    memcpy(&magic, start, sizeof magic);
    return magic == ZSTD_MAGICNUMBER;
}

static void free_packer(ZSTD_CCtx **context)
{
    ZSTD_freeCCtx(*context);
}

static void free_unpacker(ZSTD_DCtx **context)
{
    ZSTD_freeDCtx(*context);
}

int compression_pack(int from, int to)
{
    CLEANUP(free_packer) ZSTD_CCtx *context = ZSTD_createCCtx();
    AUTO_FREE uint8_t *buffer = NEW_ARRAY(NULL, uint8_t, 2 * CHUNK);
    struct stat status;
    if (context == NULL || fstat(from, &status) != 0)
        return ENOMEM;
    uint64_t size = (uint64_t)status.st_size;
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setParameter(context, ZSTD_c_nbWorkers, WORKERS); /* if the library has threads */
    ZSTD_CCtx_setPledgedSrcSize(context, size);
    uint64_t written = 0;
    for (uint64_t at = 0; at < size; at += CHUNK) {
        ZSTD_inBuffer in = {buffer, MIN(CHUNK, size - at), 0};
        if (!file_read_at(from, buffer, in.size, at))
            return errno;
        bool is_last = at + in.size == size;
        for (size_t left = 1; is_last ? left != 0 : in.pos < in.size;) {
            ZSTD_outBuffer out = {buffer + CHUNK, CHUNK, 0};
            left = ZSTD_compressStream2(context, &out, &in, is_last ? ZSTD_e_end : ZSTD_e_continue);
            if (ZSTD_isError(left))
                return ENOMEM;
            if (!file_write_at(to, out.dst, out.pos, written))
                return errno;
            written += out.pos;
        }
    }
    return 0;
}

static bool damaged(const char *path, const char *how, struct error *error)
{
    (void)error_set(error, "%s can't be decompressed: %s", path, how);
    return error_remedy(error, "Copy it again, and check that the disk is not full.");
}

static bool no_room(const char *path, const char *directory, struct error *error)
{
    (void)error_system(error, errno, "can't decompress %s into %s", path, directory);
    return error_remedy(error, "Set TMPDIR to a directory with room for it.");
}

static bool unpack(int from, int to, const char *path, const char *directory, struct error *error)
{
    CLEANUP(free_unpacker) ZSTD_DCtx *context = ZSTD_createDCtx();
    AUTO_FREE uint8_t *buffer = NEW_ARRAY(NULL, uint8_t, 2 * CHUNK);
    if (context == NULL)
        memory_exhausted();
    uint64_t written = 0;
    uint64_t at = 0;
    size_t left = 1;
    for (ssize_t got; (got = pread(from, buffer, CHUNK, (off_t)at)) > 0;) {
        at += (uint64_t)got;
        ZSTD_inBuffer in = {buffer, (size_t)got, 0};
        for (bool full = false; in.pos < in.size || (full && left != 0);) {
            ZSTD_outBuffer out = {buffer + CHUNK, CHUNK, 0};
            left = ZSTD_decompressStream(context, &out, &in);
            if (ZSTD_isError(left))
                return damaged(path, ZSTD_getErrorName(left), error);
            if (written > at * MOST_RATIO + 64 * MIB)
                return damaged(path, "it expands further than any snapshot does", error);
            if (!file_write_at(to, out.dst, out.pos, written))
                return no_room(path, directory, error);
            written += out.pos;
            full = out.pos == out.size;
        }
    }
    return left == 0 || damaged(path, "it is truncated", error);
}

int compression_unpack(int from, const char *path, struct error *error)
{
    const char *directory = getenv("TMPDIR");
    if (!file_can_create_in(directory)) {
        bool is_tmp_good = file_is_on_disk("/tmp") && file_can_create_in("/tmp");
        directory = is_tmp_good || !file_can_create_in("/var/tmp") ? "/tmp" : "/var/tmp";
    }
    int to = file_open_unnamed(directory);
    if (to < 0)
        no_room(path, directory, error);
    else if (!unpack(from, to, path, directory, error))
        file_close(&to);
    return to;
}
