/* Cutting memory whose allocator can't be read into pieces. Whatever a pointer leads to is taken
 * to reach as far as the next thing that one leads to. */
#ifndef DUMPER_NATIVE_ESTIMATES_H
#define DUMPER_NATIVE_ESTIMATES_H

#include "dumper/native/registry.h"

struct estimator {
    const struct image *image;
    const vec_range *unread;
    struct address_set cuts;
    struct address_set skipped;
    vec_u64 untouched_cuts; /* on pages that are no data, which the sets can't hold */
};

/* `unread` is the memory to cut, sorted, and is borrowed. */
void estimator_init(struct estimator *estimator, const struct image *image,
                    const vec_range *unread);
/* Cuts it wherever a word of this range points. */
void estimator_scan(struct estimator *estimator, struct range range);
/* Tells where something starts that is counted elsewhere, and so is to be no piece. */
void estimator_skip(struct estimator *estimator, uint64_t start);
/* Adds the pieces, and frees the estimator. */
void estimator_finish(struct estimator *estimator, struct registry *registry);

#endif
