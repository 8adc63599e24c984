/* All that there is to tell of one finding. Text, JSON and the page each put this into their own
 * form. */
#ifndef ANALYZER_ANALYSIS_HOLDERS_OUTLINE_H
#define ANALYZER_ANALYSIS_HOLDERS_OUTLINE_H

#include "analyzer/analysis/holders/findings.h"
#include "analyzer/analysis/holders/in_step.h"
#include "analyzer/analysis/holders/writers.h"
#include "schema/read/threads.h"

enum {
    MOST_OWNERS = 16
};

struct part_outline {
    const struct holder_node *holder;
    int64_t weight;
    int64_t count;
    int64_t objects; /* its holder's objects or threads, in the last snapshot */
    /* What its pattern adds to the finding's name, or all of it; in garbage, only its last hop. */
    const char *name;
    bool is_head; /* it has the finding's own name, and so `name` is "" */
    bool is_rest; /* it is all the small places, and `holder` an example */
    bool is_one_object;
    bool is_plural; /* it stands for several objects, changed or not */
    bool guessed;   /* it has a guessed reference that the finding's name hasn't */
    struct detail_row
        via;          /* if it has a file: its class, or the nearest function on the way to it */
    const char *link; /* the hop that repeats in the longest chain on the way */
    int64_t links;    /* that chain's length, or 0 */
    struct detail_row waits_at; /* if it is a group of threads */
};

struct outline {
    const struct holder_tree *tree;
    const struct findings *findings;
    const struct finding *finding;
    const struct holder_node *head;
    uint32_t heaviest; /* the holder of its first part, or else its head */
    const char *name;  /* a valid OBJ, if it is of objects */
    const char *type;  /* its head's, or "" if that has several */
    /* Who shares its head, or its heaviest part: the containers first. */
    const char *owners[MOST_OWNERS];
    size_t owner_count;
    struct detail_row place; /* where in the source to look; for threads, where most wait */
    bool guessed;
    bool estimated;      /* much of it is in an allocator that can't be read */
    const char *library; /* its file, or "" */
    /* For a library or unknown memory that grew. */
    const struct grower *in_step[MOST_IN_STEP];
    size_t in_step_count;
    /* Where the biggest object of `heaviest` was allocated; or, with `samples`, where so many were.
     */
    int64_t trace;
    int64_t samples;
    struct writer_row writer; /* its `writes` are 0 unless a watch saw it grow */
    /* In garbage, the class that has most instances, which tells more than its lists and strings
     * do; or NULL. */
    const char *commonest_class;
    int64_t commonest_count;
    struct part_outline parts[MOST_PARTS];
    size_t part_count;
};

/* It borrows from the findings and their tree. */
struct outline outline_make(const struct findings *findings, const struct finding *finding);

/* The object to look at next: one that is new in the last snapshot, and in its heaviest part if it
 * can be. NONE if there is no such object, and the part's pattern will do. A family's doesn't, as
 * it can lead to a member that is a finding of its own. */
uint32_t outline_subject(const struct outline *outline);
/* The frames of its heaviest group of threads, the innermost first. The caller frees the list. */
vec_frame_rows outline_stack(const struct outline *outline);

static inline bool outline_is_threads(const struct outline *outline)
{
    return (outline->head->flags & HOLDER_THREADS) != 0;
}

/* It is a library's C memory, or nobody's. */
static inline bool outline_is_unheld(const struct outline *outline)
{
    return (outline->head->flags & (HOLDER_LIBRARY | HOLDER_UNKNOWN)) != 0;
}

static inline bool outline_is_garbage(const struct outline *outline)
{
    return (outline->head->flags & HOLDER_GARBAGE) != 0;
}

#endif
