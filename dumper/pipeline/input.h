/* What a dump is made from: a process or a core, behind one way of getting its image. */
#ifndef DUMPER_PIPELINE_INPUT_H
#define DUMPER_PIPELINE_INPUT_H

#include "dumper/capture/origin.h"
#include "dumper/cpython/locate.h"
#include "dumper/pipeline/retake.h"

struct input {
    const struct source *source;
    struct runtime runtime;
    bool is_live;        /* a process, which can be copied again */
    struct text lacking; /* a core's files that can't be had, as core_list_lacking has them */

    /* Fills the empty image, and what the origin still lacks. If a retake is due, the image is
     * replaced instead, or kept if that fails. */
    bool (*load)(struct input *input, struct budget *budget, struct error *error);
    /* Empties it again, whether or not it was filled. */
    void (*unload)(struct image *image);
    void *context;

    struct image image;
    struct origin origin;
    struct retake retake;
};

/* Adds the facts about where the image came from, and what it lacks. The command's arguments may be
 * secret, and are left out unless asked for. */
void input_describe(const struct input *input, bool with_arguments, struct facts *facts);
/* Sets the error for an image whose holes leave too little to decode, and returns false. */
bool input_explain_holes(const struct input *input, struct error *error);
void input_free(struct input *input);

#endif
