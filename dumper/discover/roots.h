/* The roots that the runtime's own structures name: modules, running frames and their variables,
 * and the state of threads and interpreters. */
#ifndef DUMPER_DISCOVER_ROOTS_H
#define DUMPER_DISCOVER_ROOTS_H

#include "dumper/decode/decode.h"

enum root_count {
    ROOT_COUNTED,   /* it is one of the object's references */
    ROOT_UNCOUNTED, /* it is not */
    ROOT_SURPLUS,   /* it is, if one is left unexplained */
};

struct root {
    uint64_t object; /* not checked */
    enum root_kind kind;
    enum root_count count;
    uint32_t label; /* these two are 0 unless the decoding is labelling */
    uint32_t detail;
};

/* Calls `visit` for each. Labelling needs the heap's threads, and adds its frames. */
void roots_visit(struct decoding *decoding, void (*visit)(void *context, const struct root *root),
                 void *context);

/* Appends how a path starts at a thread, or at an interpreter. */
void roots_thread_label(const struct python *python, size_t thread, struct text *label);
void roots_interpreter_label(const struct interpreter *interpreter, struct text *label);

#endif
