/* Objects' values, and duplicates among them. The only other text of the target's that reaches a
 * snapshot is names, through str_store_name, and with --values the keys of dicts. */
#ifndef DUMPER_DISCOVER_CONTENTS_H
#define DUMPER_DISCOVER_CONTENTS_H

#include "dumper/cpython/python.h"

/* Stores each object's value, cut to python->value_length. Only for --values. */
void contents_store_values(struct python *python);

struct duplicates {
    const struct python *python;
    uint64_t str_type;
    uint64_t bytes_type;
    vec_u32 copies; /* the ids of the strs and bytes that equal an earlier one */
};

/* Call these in order, once all objects are found. The search uses nothing that the build changes,
 * and may run beside it. Nothing is kept of the contents, not even which are equal. */
void duplicates_init(struct duplicates *duplicates, const struct python *python);
void duplicates_search(void *argument);
/* Sets the copies' spare bytes, if the heap has been built, and frees the rest. */
void duplicates_finish(struct duplicates *duplicates, bool built);

#endif
