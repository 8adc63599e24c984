/* The native bytes that are not one object's: shared buffers, libraries' memory and threads'
 * stacks. Format 1 has none of these. The caller frees the lists. */
#ifndef SCHEMA_READ_NATIVE_H
#define SCHEMA_READ_NATIVE_H

#include "schema/read/holders.h"

struct share_row {
    int64_t bytes;
    uint32_t object; /* the one that has the bytes among its own, or NONE */
    int64_t type;    /* a type_row's id */
};

/* One of `object` and `earlier` is NONE. */
struct share_use {
    uint32_t share; /* a place in the list */
    uint32_t object;
    uint32_t earlier; /* a share before `share` */
    int64_t type;     /* the object's */
};

struct share_list {
    VEC(struct share_row) rows;
    VEC(struct share_use) uses; /* in the order of their shares */
};

#define AUTO_SHARE_LIST CLEANUP(share_list_free) struct share_list

struct share_list snapshot_shares(struct snapshot *snapshot);
void share_list_free(struct share_list *list);

/* C memory that no object or thread holds: a library's, or the unknown rest. */
struct unheld_row {
    const char *name; /* its holder's */
    const char *path; /* "" for the rest */
    int64_t bytes;
    bool estimated;
};

typedef VEC(struct unheld_row) vec_unheld_rows;
/* The biggest first. */
vec_unheld_rows snapshot_unheld(struct snapshot *snapshot);
/* The file of the library that a holder stands for, or "". */
const char *snapshot_library_of(struct snapshot *snapshot, uint32_t holder);

/* Threads with equal stacks. */
struct thread_group_row {
    uint32_t holder;
    int64_t count;
    int64_t stack_bytes;
    int64_t example; /* a thread's id */
};

typedef VEC(struct thread_group_row) vec_thread_group_rows;
/* Those with most bytes first. */
vec_thread_group_rows snapshot_thread_groups(struct snapshot *snapshot);
/* Gives the id of one of a holder's own threads, or returns false if it has none. */
bool snapshot_thread_of(struct snapshot *snapshot, uint32_t holder, int64_t *thread);

struct stack_bytes_row {
    int64_t thread;
    int64_t bytes;
};

typedef VEC(struct stack_bytes_row) vec_stack_bytes_rows;
vec_stack_bytes_rows snapshot_stack_bytes(struct snapshot *snapshot);

#endif
