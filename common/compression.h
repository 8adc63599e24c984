/* Writing a file compressed with zstd, for moving it about. unpack.h reads it. */
#ifndef COMMON_COMPRESSION_H
#define COMMON_COMPRESSION_H

#include "common/file.h"

/* True if a file of this name is to be written compressed. */
bool compression_is_wanted(const char *path);
/* Writes the whole of a file, compressed. Returns 0 or an errno value. */
int compression_pack(int from, int to);

#endif
