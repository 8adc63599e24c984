/* A snapshot's threads, their frames and locals, and asyncio's tasks. Each is read whole, in one
 * pass. The caller frees the lists. */
#ifndef SCHEMA_READ_THREADS_H
#define SCHEMA_READ_THREADS_H

#include "schema/read/objects.h"

struct thread_row {
    int64_t id;
    const char *name;
    int64_t ident;     /* threading.get_ident() */
    int64_t native_id; /* the kernel's; 0 if it is not known */
    int64_t interpreter;
    bool has_gil;
};

typedef VEC(struct thread_row) vec_thread_rows;
vec_thread_rows snapshot_threads(struct snapshot *snapshot);

struct frame_row {
    int64_t id;
    int64_t thread;
    struct detail_row place; /* its function, file and current line */
};

typedef VEC(struct frame_row) vec_frame_rows;
/* Thread by thread, the innermost first. */
vec_frame_rows snapshot_frames(struct snapshot *snapshot);

/* Those of one thread. */
vec_frame_rows snapshot_frames_of(struct snapshot *snapshot, int64_t thread);

struct local_row {
    int64_t frame;
    const char *name;
    uint32_t object;
    uint32_t holder; /* the object's */
    int64_t weight;  /* likewise, as object_weight has it */
};

typedef VEC(struct local_row) vec_local_rows;
/* Frame by frame, those that weigh most first. */
vec_local_rows snapshot_locals(struct snapshot *snapshot);

/* The tasks of one coroutine that wait at one line. Both are empty for finished ones. */
struct task_group_row {
    int64_t count;
    int64_t retained;
    uint64_t example; /* an address */
    const char *coroutine;
    struct detail_row waits_at;
    int64_t native;
};

typedef VEC(struct task_group_row) vec_task_group_rows;
/* Those with most tasks first. */
vec_task_group_rows snapshot_task_groups(struct snapshot *snapshot);

#endif
