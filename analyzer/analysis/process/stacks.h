/* The threads' stacks, and what their locals retain. */
#ifndef ANALYZER_ANALYSIS_PROCESS_STACKS_H
#define ANALYZER_ANALYSIS_PROCESS_STACKS_H

#include "schema/read/threads.h"

struct stack_local {
    const char *name;
    struct object_row object;
    bool is_shared; /* a better path than the local leads to its object, as from a global */
    bool is_first;  /* no local before it in the stack has that object */
};

struct stack_level {
    struct detail_row place;
    VEC(struct stack_local) locals; /* those that retain most first */
};

struct thread_stack {
    struct thread_row thread;
    int64_t retained;               /* by the locals that are not shared, each object once */
    int64_t native;                 /* likewise */
    int64_t stack_bytes;            /* its own resident stack and state; 0 if that is not known */
    VEC(struct stack_level) levels; /* the innermost first */

    /* Set by thread_stacks_fold. */
    bool is_folded; /* into an earlier one, which has the number and the sums of all such */
    int64_t alike;
    int64_t alike_retained;
    int64_t alike_native;
};

struct thread_stacks {
    VEC(struct thread_stack) list; /* the GIL's holder, and then those with the biggest locals */
    size_t omitted;
    bool gil_is_held;
};

#define AUTO_THREAD_STACKS CLEANUP(thread_stacks_free) struct thread_stacks

struct thread_stacks thread_stacks_load(struct snapshot *snapshot, size_t limit);
/* Folds each into the first that is at the same lines. The GIL's holder stays alone. */
void thread_stacks_fold(struct thread_stacks *stacks);
void thread_stacks_free(struct thread_stacks *stacks);

/* The frame at which a group of threads is said to wait. `place` is its holder's file and line. */
struct detail_row stack_find_frame(const vec_frame_rows *frames, struct detail_row place);

#endif
