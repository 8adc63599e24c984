/* Finding bulk data while the process runs: long stretches of memory in whose samples there is no
 * pointer, such as arrays and weights. It is only a guess, on memory that is changing. A wrong one
 * is noticed after the copy, as image/bulk.h tells, and costs another. */
#ifndef DUMPER_CAPTURE_SAMPLING_H
#define DUMPER_CAPTURE_SAMPLING_H

#include "dumper/process/pagemap.h"

/* One page is sampled at each multiple of this. No arena of pymalloc's is smaller, and each has the
 * header of a pool there. */
#define SAMPLE_STRIDE (256 * KIB)
/* Less than this is not worth the two mappings that a hole in the copy takes. */
#define LEAST_BULK_RANGE (2 * SAMPLE_STRIDE)
#define MOST_BULK_RANGES 8192
/* A shorter one has few samples behind it, and may be small blocks that are mostly text. Those are
 * copied, unless together they are a sixteenth of the bulk data. */
#define CONVINCING_BULK_RANGE (8 * SAMPLE_STRIDE)
/* A wrong guess costs a second pause, so none is made for less than this, nor for less than an
 * eighth of the copy. */
#define LEAST_BULK (16 * MIB)
/* Copying this much takes about a second. */
#define MOST_DOUBTFUL_BULK GIB

/* A block of glibc's that is in use. */
struct sampled_block {
    uint64_t header;
    uint64_t end;  /* 0 for no block */
    uint64_t word; /* of its size, as it was read */
};

struct sampled {
    vec_range bulk;                   /* in order, and in whole pages of the process's */
    VEC(struct sampled_block) blocks; /* that it is in, where that is known */
    vec_range sparse;                 /* the samples that were nearly all zeros */
};

/* Fills an empty `sampled` from the process's pages. It has none of the `wanted` ones, which are
 * sorted. */
void sampling_find(const struct source *source, const struct pages *pages, const vec_range *wanted,
                   struct sampled *sampled);
/* For when the process is stopped: drops the ranges that are no longer written, anonymous pages,
 * and the blocks that have been freed. It reads a word or two for each block. */
void sampling_confirm(const struct source *source, const vec_range *written,
                      struct sampled *sampled);
/* For a copy that can't be made again. Only what is in a block of glibc's, and is not mostly zeros,
 * seldom turns out to be needed. The rest is taken out of the bulk data, unless there is more of it
 * than MOST_DOUBTFUL_BULK. */
void sampling_drop_doubtful(struct sampled *sampled);
void sampled_free(struct sampled *sampled);

#endif
