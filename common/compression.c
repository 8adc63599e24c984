#include "common/compression.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <zstd.h>

#include "common/packing.h"

#define LEVEL 1
#define WORKERS 2
#define CHUNK MIB

bool compression_is_wanted(const char *path)
{
    const struct packing *packing = packing_of_name(path, strlen(path));
    return packing != NULL && packing->codec == CODEC_ZSTD;
}

static void free_packer(ZSTD_CCtx **context)
{
    ZSTD_freeCCtx(*context);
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
