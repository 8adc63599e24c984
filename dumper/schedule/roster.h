/* The Python processes that are followed: one, or those of a tree as they come and go. */
#ifndef DUMPER_SCHEDULE_ROSTER_H
#define DUMPER_SCHEDULE_ROSTER_H

#include "dumper/process/process.h"
#include "dumper/schedule/descendants.h"
#include "dumper/schedule/peak.h"

struct roster_member {
    /* It is opened here, and not for each dump: Yama may let only an ancestor open its memory. */
    struct process process;
    int statm;
    struct reading now;
    double growth; /* in bytes a second, between the last two readings */
    double since;
    /* As of its birth, at most. A child that is forked to exec has its parent's RSS and no more. */
    struct reading born;
    double checked_at;
    bool is_gone;
    unsigned jobs; /* that refer to it */

    /* The rest is for those who decide on its dumps, and starts as zeros. */
    uint64_t number; /* of its latest file */
    bool is_armed;
    struct peak peak;
    unsigned spent;    /* the levels that it has had its copy for */
    unsigned blocked;  /* those that were passed before it came, and have been ever since */
    unsigned young;    /* those that it was born above, for a moment */
    bool is_owed;      /* a dump of the series */
    unsigned failures; /* in a row */
    double rests_until;
};

enum roster_scope {
    ROSTER_ONE,
    ROSTER_TOPMOST, /* the Pythons of a tree that have none above them */
    ROSTER_TREE,
};

struct roster {
    enum roster_scope scope;
    VEC(struct roster_member *) members;
    size_t admitted;              /* ever */
    uint64_t highest;             /* the RSS of any */
    uint64_t highest_passed_over; /* that of any process below a topmost one */
    struct limits limits;         /* of the latest that had none beside it; they outlast it */
    struct descendants descendants;
    struct allowance searches;
    double next_search;
};

/* Fails if the root is a single process that can't be read, or /proc is not ours. The caller frees
 * it either way. */
bool roster_open(struct roster *roster, pid_t root, enum roster_scope scope, struct error *error);
/* Reads each member's size, marks those that are gone, and admits new ones when a search is due. */
void roster_look(struct roster *roster);
/* Reads its status anew. Returns false, and marks it, if it is gone or runs another program. */
bool roster_confirm(struct roster *roster, struct roster_member *member);
/* True if it has no member, and will get none. */
bool roster_is_over(const struct roster *roster);
void roster_free(struct roster *roster);

#endif
