/* The contents of a file that is compressed with zstd or gzip, read in order. */
#ifndef COMMON_DECOMPRESSOR_H
#define COMMON_DECOMPRESSOR_H

#include "common/error.h"
#include "common/packing.h"

struct decompressor;

#define AUTO_DECOMPRESSOR CLEANUP(decompressor_close) struct decompressor *

/* The file and the path, which is for messages, are borrowed. `memory` is the most that zstd's
 * window may take, if it is beyond what zstd's ordinary levels need. */
struct decompressor *decompressor_open(int fd, enum codec codec, const char *path, uint64_t memory);
/* Gives fewer bytes than `length` only at the end. Fails if the file is damaged or truncated. */
bool decompressor_read(struct decompressor *decompressor, void *bytes, size_t length, size_t *got,
                       struct error *error);
void decompressor_close(struct decompressor **decompressor);

#endif
