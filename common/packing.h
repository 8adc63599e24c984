/* The ways in which people pack a file, told by its first bytes or by its name. */
#ifndef COMMON_PACKING_H
#define COMMON_PACKING_H

#include "common/base.h"

enum codec {
    CODEC_NONE, /* it can only be named */
    CODEC_ZSTD,
    CODEC_GZIP,
};

struct packing {
    const char *name;
    const char *suffix;
    const char *command; /* that undoes it, given the file */
    bool is_archive;     /* of any number of files */
    enum codec codec;
};

#define PACKING_HEAD_BYTES 512

/* By a file's first PACKING_HEAD_BYTES, with zeros after its end. NULL if it is none of them. */
const struct packing *packing_of_head(const uint8_t *head);
/* By how the first `length` bytes of a name end, in either letter case. NULL likewise. */
const struct packing *packing_of_name(const char *name, size_t length);
/* True for names such as heaps.zip and heaps.tar.gz. */
bool packing_names_archive(const char *name);

#endif
