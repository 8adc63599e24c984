/* One worker's share of the second pass: the objects of one section of the image. What is by object
 * goes straight into the heap's arrays. The rest is kept here, for the build to join in order. */
#ifndef DUMPER_DISCOVER_SECTION_H
#define DUMPER_DISCOVER_SECTION_H

#include "dumper/discover/build.h"
#include "dumper/discover/merge.h"

/* What all sections are decoded from, and into. */
struct section_input {
    struct build_input from;
    const struct catalog *catalog;
    uint32_t value_length;
    const struct heap *heap; /* with its arrays by object */
    uint32_t *spare;
};

/* An object of which replay and its decoder disagree. */
struct difference {
    uint64_t object;
    const struct type *type;
    struct merge_result result;
};

/* Labels and details are ids in the section's own tables, and the heap's `graph.first` counts from
 * the section's first edge. */
struct section_result {
    uint32_t first; /* its objects */
    uint32_t end;
    struct intern_table strings;
    struct intern_table details;
    vec_u32 targets;
    vec_u32 labels;
    VEC(uint8_t) forms;
    vec_u32 detailed; /* the objects that have a detail */
    vec_u32 failures; /* for each object whose replay failed, its type */
    VEC(struct difference) differences;
    vec_edge guesses;
    vec_u32 unsettled;
    vec_size_claim claims;
    uint64_t traversed;
    uint64_t verified;
    uint64_t frozen;
};

/* The caller frees the result. */
struct section_result *section_decode(const struct section_input *input, size_t index);
void section_free(struct section_result *section);

#endif
