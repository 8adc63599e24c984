/* From an image to a heap: every step that needs the target's memory, in order. */
#ifndef DUMPER_PIPELINE_READ_HEAP_H
#define DUMPER_PIPELINE_READ_HEAP_H

#include "dumper/cpython/state.h"

enum read_stage {
    READ_FINDING,
    READ_REFERENCES,
    READ_AUDITING,
};

struct read_options {
    uint32_t value_length; /* characters of each value to keep; 0 for none */
    bool replay;
    bool verify;
    /* Told of each stage as it starts. May be NULL. */
    void (*on_stage)(void *context, enum read_stage stage);
    void *context;
    const char *residency; /* from smaps_read; may be NULL */
};

/* Fills an empty heap with all but what is derived from its graph. What the user should be told
 * besides is appended to `notes`, as whole lines. */
bool read_heap(const struct image *image, const struct runtime *runtime, const struct state *state,
               const struct read_options *options, struct heap *heap, struct text *notes,
               struct error *error);

#endif
