/* The processes below one, as they come and go. A look lists /proc if any process has been started,
 * and reads only about those that are new in it. */
#ifndef DUMPER_SCHEDULE_DESCENDANTS_H
#define DUMPER_SCHEDULE_DESCENDANTS_H

#include "common/vec.h"
#include "dumper/process/statm.h"

struct descendant {
    pid_t pid;
    pid_t parent;
    int statm; /* it stays with this process, whoever gets its id later */
    struct reading now;
    /* These are for the caller, and start as zeros. */
    bool is_followed;
    bool is_passed_over;
    bool was_refused;
    struct reading changed; /* as of when it last seemed to start another program */
    double next_exam;
};

struct descendants {
    pid_t root;
    VEC(struct descendant) list; /* each after its parent; first the root, unless that is us */
    vec_u32 seen;                /* all processes at the last look, in order */
    int load; /* /proc/loadavg, which ends with the latest id that was given out */
    uint64_t latest_id;
    bool is_unsettled;
    double listed_at;
};

#define DESCENDANTS_CLOSED ((struct descendants){.load = -1})

/* Fails if /proc is that of another namespace, where the same ids are other processes'. */
bool descendants_open(struct descendants *descendants, pid_t root, struct error *error);
/* The sizes of those that are followed or passed over are read only when /proc is listed. */
void descendants_look(struct descendants *descendants);
/* For a child of our own: neither it nor any process below it will be listed. */
void descendants_ignore(struct descendants *descendants, pid_t pid);
/* Or NULL. */
struct descendant *descendants_find(const struct descendants *descendants, pid_t pid);
void descendants_free(struct descendants *descendants);

#endif
