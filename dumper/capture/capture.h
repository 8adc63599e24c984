/* Freeze, copy, resume: making an image of a live process. */
#ifndef DUMPER_CAPTURE_CAPTURE_H
#define DUMPER_CAPTURE_CAPTURE_H

#include "dumper/capture/selection.h"
#include "dumper/image/image.h"
#include "dumper/process/proxy.h"

/* For a moment that can't be had again. Nothing is made ready beforehand, the copy goes to disk,
 * and the image is complete before the process runs on, perhaps into its limit. Both functions are
 * called in the pause, with the request's context. */
struct capture_moment {
    void (*describe)(const void *context); /* first; it fills the request's `residency` */
    bool (*save)(const void *context, struct error *error); /* last */
    const struct output *output; /* a core to be, which the pages go straight into; or NULL */
};

struct capture_request {
    struct process *process;        /* which has been weighed */
    const vec_residency *residency; /* as of a moment ago */
    struct budget *budget;
    double max_pause;
    /* Asked while the process is frozen, before anything is copied. If it says no, the process is
     * resumed and stopped again a little later, a bounded number of times; then it is copied as it
     * is. */
    bool (*is_good_moment)(const void *context);
    const void *context;
    /* Pages that are to be copied even if they look like bulk data, sorted; or NULL for all. */
    const vec_range *wanted;
    struct proxy *proxy;                 /* who stops the process, or NULL for this one */
    const struct capture_moment *moment; /* or NULL */
};

struct capture_figures {
    double time;        /* of the copy, in seconds since 1970 */
    double pause;       /* the longest stop, in seconds */
    double total_pause; /* all of them */
    uint32_t stops;
    uint64_t copied;
    uint64_t bulk; /* left out */
    uint64_t unreadable;
    struct omissions omitted;
};

/* Fails if the process's pages can't be counted within the limit. Call it before reading smaps. */
bool capture_check_pause(const struct process *process, double max_pause, struct error *error);

/* Fills an empty image, and adds to the figures, so that they can cover several tries. The
 * caller frees the image whatever the result. */
bool capture_process(const struct capture_request *request, struct image *image,
                     struct capture_figures *figures, struct error *error);

#endif
