/* Reading a file that its owner may have packed. zstd and gzip are undone, and the other ways are
 * refused by name. The file is untrusted: it can fill neither the disk nor the memory. */
#ifndef COMMON_UNPACK_H
#define COMMON_UNPACK_H

#include "common/file.h"

struct unpack_request {
    const char *path; /* for messages */
    /* How the file that is wanted starts. Of other contents only the start is unpacked, which is
     * enough for the caller to say what they are. */
    const char *magic;
    /* The first of these that has room is used. The unused ones are NULL. */
    const char *directories[BUDGET_DIRECTORIES];
    uint64_t memory;     /* the most for zstd's window, which `zstd --long` makes big */
    uint32_t most_ratio; /* of the contents' length to the file's; 0 for any */
};

/* Sets `*unpacked` to -1 if the file is not packed, and otherwise to a new file with its contents
 * and its time. That has no name, and holes for its zeros. The caller closes it either way. */
bool unpack_file(int fd, const struct unpack_request *request, int *unpacked, struct error *error);

#endif
