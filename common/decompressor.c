#include "common/decompressor.h"

#include <errno.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "common/format.h"
#include "common/memory.h"

#define INPUT_BYTES (128 * KIB)
/* Powers of two: what levels up to 19 use, and the most that `zstd --long` can. */
#define ORDINARY_WINDOW_LOG 23
#define MOST_WINDOW_LOG 31

struct decompressor {
    const char *path;
    gzFile gzip; /* or NULL, and the rest is for zstd */
    ZSTD_DCtx *zstd;
    int window_log;
    int fd;
    uint64_t offset;
    bool is_within_frame;
    ZSTD_inBuffer in;
    uint8_t input[INPUT_BYTES];
};

struct decompressor *decompressor_open(int fd, enum codec codec, const char *path, uint64_t memory)
{
    struct decompressor *made = NEW_ARRAY(NULL, struct decompressor, 1);
    made->path = path;
    made->fd = fd;
    if (codec == CODEC_GZIP) {
        lseek(fd, 0, SEEK_SET);
        if ((made->gzip = gzdopen(dup(fd), "rb")) == NULL)
            memory_exhausted();
        gzbuffer(made->gzip, INPUT_BYTES);
        return made;
    }
    made->window_log = ORDINARY_WINDOW_LOG;
    while (made->window_log < MOST_WINDOW_LOG && (uint64_t)2 << made->window_log <= memory)
        made->window_log++;
    if ((made->zstd = ZSTD_createDCtx()) == NULL)
        memory_exhausted();
    ZSTD_DCtx_setParameter(made->zstd, ZSTD_d_windowLogMax, made->window_log);
    return made;
}

static bool damaged(const struct decompressor *from, const char *how, struct error *error)
{
    (void)error_set(error, "%s can't be decompressed: %s", from->path, how);
    return error_remedy(error, "Copy it again, and check that the disk is not full.");
}

static bool read_gzip(struct decompressor *from, void *bytes, size_t length, size_t *got,
                      struct error *error)
{
    *got = gzfread(bytes, 1, length, from->gzip);
    int code;
    gzerror(from->gzip, &code);
    if (code == Z_ERRNO)
        return error_system(error, errno, "can't read %s", from->path);
    return code == Z_OK ||
           damaged(from, code == Z_BUF_ERROR ? "it is truncated" : "it is damaged", error);
}

static bool explain_zstd(const struct decompressor *from, size_t result, struct error *error)
{
    ZSTD_ErrorCode code = ZSTD_getErrorCode(result);
    if (code == ZSTD_error_memory_allocation)
        memory_exhausted();
    if (code != ZSTD_error_frameParameter_windowTooLarge || from->window_log == MOST_WINDOW_LOG)
        return damaged(from, ZSTD_getErrorName(result), error);
    (void)error_set(error, "%s was compressed with zstd --long, and needs over %s of memory",
                    from->path, format_bytes((int64_t)1 << from->window_log).text);
    return error_remedy(error, "Allow more memory, or unpack it elsewhere with: unzstd --long=31");
}

/* zstd goes from one frame to the next by itself, and passes over the skippable ones. */
static bool read_zstd(struct decompressor *from, void *bytes, size_t length, size_t *got,
                      struct error *error)
{
    ZSTD_outBuffer out = {bytes, length, 0};
    while (out.pos < length) {
        if (from->in.pos == from->in.size) {
            ssize_t size = pread(from->fd, from->input, INPUT_BYTES, (off_t)from->offset);
            if (size < 0)
                return error_system(error, errno, "can't read %s", from->path);
            if (size == 0 && !from->is_within_frame)
                break;
            from->offset += (uint64_t)size;
            from->in = (ZSTD_inBuffer){from->input, (size_t)size, 0};
        }
        size_t before = out.pos;
        size_t result = ZSTD_decompressStream(from->zstd, &out, &from->in);
        if (ZSTD_isError(result))
            return explain_zstd(from, result, error);
        from->is_within_frame = result != 0;
        if (from->is_within_frame && from->in.size == 0 && out.pos == before)
            return damaged(from, "it is truncated", error);
    }
    *got = out.pos;
    return true;
}

bool decompressor_read(struct decompressor *decompressor, void *bytes, size_t length, size_t *got,
                       struct error *error)
{
    return (decompressor->gzip != NULL ? read_gzip : read_zstd)(decompressor, bytes, length, got,
                                                                error);
}

void decompressor_close(struct decompressor **decompressor)
{
    int code = errno;
    gzclose((*decompressor)->gzip);
    ZSTD_freeDCtx((*decompressor)->zstd);
    memory_free(*decompressor);
    errno = code;
}
