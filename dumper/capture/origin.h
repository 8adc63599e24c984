/* Which process an image is of, and how the copy went. It travels in our own core files. */
#ifndef DUMPER_CAPTURE_ORIGIN_H
#define DUMPER_CAPTURE_ORIGIN_H

#include "dumper/capture/capture.h"

/* What is unknown is 0 or empty. The texts are escaped. */
struct origin {
    pid_t pid;
    pid_t parent;
    struct text key; /* equal only for one process */
    struct text executable;
    struct text name;
    struct text command;   /* with the arguments, which may be secret */
    struct text residency; /* see residency.h */
    struct text trigger;   /* why the copy was made */
    uint64_t rss;
    uint64_t pss;
    uint64_t private_bytes;
    uint64_t swap;
    /* `residency` still held when the pages were listed, so the two can be compared. */
    bool was_still;
    struct capture_figures figures;
};

#define AUTO_ORIGIN CLEANUP(origin_free) struct origin

/* Sets all but the figures, anew if they were set before. */
void origin_describe_process(struct origin *origin, const struct process *process,
                             const vec_residency *residency, const char *trigger);
void origin_format(const struct origin *origin, struct text *json);
/* Returns false for anything but what origin_format writes. */
bool origin_parse(struct origin *origin, const char *json, size_t length);
void origin_free(struct origin *origin);

#endif
