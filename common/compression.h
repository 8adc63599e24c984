/* Files compressed with zstd, for moving them about. */
#ifndef COMMON_COMPRESSION_H
#define COMMON_COMPRESSION_H

#include "common/file.h"

/* True if a file of this name is to be written compressed. */
bool compression_is_wanted(const char *path);
/* True if a file that starts with these four bytes is. */
bool compression_is_used(const void *start);

/* Writes the whole of a file, compressed. Returns 0 or an errno value. */
int compression_pack(int from, int to);
/* Returns an unnamed file with the contents of the compressed one at `path`, or -1. */
int compression_unpack(int from, const char *path, struct error *error);

#endif
