/* A snapshot's holders, and what it sums by holder. A holder goes by its place in the list of all,
 * which is one less than its id in the views. */
#ifndef SCHEMA_READ_HOLDERS_H
#define SCHEMA_READ_HOLDERS_H

#include "common/graph/label.h"
#include "schema/read/objects.h"

/* The flags of owners that are no objects. */
#define HOLDER_OBJECTLESS (HOLDER_LIBRARY | HOLDER_THREADS | HOLDER_UNKNOWN)

#define NOT_MEASURED (-1)

struct holder_row {
    uint32_t parent;      /* an earlier holder, or NONE */
    uint32_t route;       /* its pattern, in the snapshot's routes */
    const char *type;     /* "" if it has none */
    bool type_has_source; /* it is a class, and its file is known */
    unsigned flags;       /* enum holder_flag */
    int form;             /* the label form of its last hop; negative for a root */
    /* Of its own objects. */
    int64_t count;
    int64_t size;
    int64_t entries;
    int64_t folded;
    int64_t private_bytes; /* of those and of its own native bytes; or NOT_MEASURED */
    /* With those of the holders below it. */
    int64_t retained;
    int64_t native;
    uint32_t example;         /* its object that retains most, or NONE */
    struct detail_row detail; /* that object's */
    uint32_t referent; /* the holder that its weak references lead to, or NONE; not checked */
    struct detail_row variable; /* where it is defined, if it is one */
    uint32_t first_owner;       /* these two are set only in a list */
    uint32_t owner_count;
};

struct holder_list {
    VEC(struct holder_row) rows;
    vec_u32 owners;
};

#define AUTO_HOLDER_LIST CLEANUP(holder_list_free) struct holder_list

struct holder_list snapshot_holders(struct snapshot *snapshot);
void holder_list_free(struct holder_list *list);
/* Returns false if there is no such holder. */
bool snapshot_holder(struct snapshot *snapshot, uint32_t holder, struct holder_row *row);
/* True if its holders' private bytes were measured. */
bool snapshot_has_private(struct snapshot *snapshot);
/* The holders of the containers that share a holder's objects. The caller frees the list. */
vec_u32 snapshot_owners(struct snapshot *snapshot, uint32_t holder);
/* Some of a holder's own objects: at most `density` from each of some 60 stretches of the heap. In
 * a large one it can miss a rare holder's. The caller frees the list. */
vec_u32 snapshot_holder_sample(struct snapshot *snapshot, uint32_t holder, int64_t density);

/* Holders of one pattern are one in these rows, of which the biggest come first. */
struct waste_row {
    const char *kind; /* "duplicate", "empty" or "overallocated" */
    const char *type;
    const char *pattern;
    bool guessed;
    int64_t count;
    int64_t wasted;
    uint32_t example; /* or NONE */
};

struct waste_cursor {
    struct query query;
};

struct waste_cursor snapshot_waste(struct snapshot *snapshot);
/* The row's strings are good until the next. */
bool waste_next(struct waste_cursor *cursor, struct waste_row *row);
/* All that there is to gain of one kind. */
int64_t snapshot_wasted(struct snapshot *snapshot, const char *kind);

/* The objects in nearly empty arenas. */
struct survivor_row {
    const char *type;
    const char *pattern;
    int64_t count;
    int64_t size;
    int64_t pinned;
};

typedef VEC(struct survivor_row) vec_survivor_rows;
/* The caller frees the list. */
vec_survivor_rows snapshot_survivors(struct snapshot *snapshot);

#endif
