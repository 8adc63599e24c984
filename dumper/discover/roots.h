/* The roots that the runtime's own structures name: modules, running frames and their variables,
 * and the state of threads and interpreters. */
#ifndef DUMPER_DISCOVER_ROOTS_H
#define DUMPER_DISCOVER_ROOTS_H

#include "dumper/decode/decode.h"
#include "dumper/discover/inventory.h"

enum root_count {
    ROOT_COUNTED,   /* it is one of the object's references */
    ROOT_UNCOUNTED, /* it is not */
    ROOT_SURPLUS,   /* it is, if one is left unexplained */
};

struct root {
    uint64_t object; /* not checked */
    enum root_kind kind;
    enum root_count count;
    uint32_t route; /* these two mean nothing in the first pass */
    uint32_t detail;
};

typedef void root_visitor(void *context, const struct root *root);

/* Calls `visit` for each root, with a decoding of the first pass. */
void roots_find(struct decoding *decoding, const struct runtime_state *state, root_visitor *visit,
                void *context);
/* The same with one of the second pass, whose labels are the heap's strings; and with the modules.
 * It needs the heap's threads, and adds its frames. */
void roots_label(struct decoding *decoding, const struct runtime_state *state,
                 const struct inventory *inventory, struct heap *heap, root_visitor *visit,
                 void *context);

/* How a path starts at a thread, or at an interpreter, in the heap's routes. */
uint32_t roots_thread_route(struct heap *heap, size_t thread);
uint32_t roots_interpreter_route(struct heap *heap, const struct interpreter *interpreter);

#endif
