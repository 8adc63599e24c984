/* Running functions of the target's over a private copy of its image, in a helper process that can
 * do nothing but compute. A function that crashes, spins or makes a system call fails its own
 * request and no other. */
#ifndef DUMPER_REPLAY_SANDBOX_H
#define DUMPER_REPLAY_SANDBOX_H

#include "dumper/image/image.h"
#include "dumper/replay/results.h"

struct sandbox {
    const struct image *image;
    /* The fields from thread_pointer on are the caller's to set. */
    struct replay_plan plan;
};

/* Fills an empty output. Fails if there can be no sandbox, or if something killed it. What it takes
 * comes out of the image's budget. */
bool sandbox_run(const struct sandbox *sandbox, const vec_request *requests,
                 struct replay_output *output, struct error *error);

#endif
