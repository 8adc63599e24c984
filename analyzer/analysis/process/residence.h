/* Where a process's resident bytes are, by category, and whether they are mostly outside its
 * objects. */
#ifndef ANALYZER_ANALYSIS_PROCESS_RESIDENCE_H
#define ANALYZER_ANALYSIS_PROCESS_RESIDENCE_H

#include "schema/read/ledger.h"

struct residence {
    int64_t bytes[CATEGORY_COUNT];
    int64_t total;
    int64_t shared_memory; /* the part of the files that the kernel can't drop */
    int64_t used;          /* that, and the categories that are in use */
    /* Whose the bytes outside objects are. Between formats that differ in this, all are 0. */
    bool has_owners;
    int64_t held;        /* C memory that objects hold */
    int64_t held_files;  /* mapped pages that they hold */
    int64_t held_stacks; /* threads' own */
    int64_t library;
    int64_t unknown;
};

/* What `last` has; or, unless `first` is NULL, what it has gained since then. */
struct residence residence_measure(struct snapshot *first, struct snapshot *last);

/* Who has most of a category's bytes. */
enum owner {
    OWNER_NONE, /* they are free, or have no known holder */
    OWNER_OBJECTS,
    OWNER_THREADS,
    OWNER_LIBRARIES,
    OWNER_UNTOLD, /* the snapshots can't be compared in this */
};

struct outside {
    enum category category; /* the one that has most */
    int64_t bytes;
    enum owner owner;
    int64_t owned; /* that owner's bytes, in this category and in those like it */
};

/* Returns true if most of the bytes are outside objects, and enough in one category to matter. */
bool residence_is_outside(const struct residence *residence, bool is_growth,
                          struct outside *outside);

#endif
