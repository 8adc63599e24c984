/* Threads and tasks in words, the same for text and for the page. */
#ifndef ANALYZER_WORDING_THREADS_H
#define ANALYZER_WORDING_THREADS_H

#include "analyzer/analysis/objects/path.h"
#include "analyzer/analysis/process/stacks.h"
#include "analyzer/render/answer.h"
#include "analyzer/wording/names.h"
#include "schema/read/native.h"

/* Appends "Thread worker (id 7): its locals retain 1.0 MiB". */
void thread_append_heading(struct text *text, const struct thread_stack *stack);

/* A line of a stack: a frame, how many frames are left out, or a local of the frame above. */
struct stack_line {
    const struct stack_local *local; /* NULL unless it is of one */
    struct text text;                /* without the local's weight */
    vec_name_spans names;            /* the local's, in the text */
};

typedef VEC(struct stack_line) vec_stack_lines;

#define AUTO_STACK_LINES CLEANUP(stack_lines_free) vec_stack_lines

/* Readers see a frame's biggest locals, and of a deep stack only the frames that have any. */
vec_stack_lines stack_lines_make(struct pathfinder *finder, const struct thread_stack *stack);
void stack_lines_free(vec_stack_lines *lines);

/* The groups that have several threads, as the section "groups" has them. The caller frees them. */
vec_thread_group_rows thread_groups_listed(struct snapshot *snapshot);
/* What follows the threads: whether none has the GIL, those with equal stacks, and asyncio's tasks.
 */
void say_after_threads(struct answer *answer, struct snapshot *snapshot,
                       const struct thread_stacks *stacks, size_t limit);
/* Lists the threads, and then that. Readers see those with equal stacks once. */
void list_threads(struct answer *answer, struct snapshot *snapshot, size_t limit);

#endif
