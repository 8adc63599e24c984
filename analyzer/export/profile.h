/* The heap as a profile: samples, each with a stack of frames. Every object is in one sample. */
#ifndef ANALYZER_EXPORT_PROFILE_H
#define ANALYZER_EXPORT_PROFILE_H

#include "analyzer/analysis/holders/tree.h"
#include "common/intern.h"

/* A holder, or a line of an allocation stack. Its strings are ids in `strings`. */
struct profile_frame {
    uint32_t name;       /* unambiguous on its own */
    uint32_t short_name; /* enough after the frame before it */
    uint32_t file;
    uint32_t line;
};

struct sample {
    size_t first; /* in `links` */
    size_t depth;
    struct measure measure;
    uint32_t type; /* these two are ids in `strings` */
    uint32_t holder;
    int64_t samples; /* that a watch took, if its measure is an estimate from those */
};

struct profile {
    struct intern_table strings; /* escaped; the first is "" */
    struct intern_table frames;  /* of struct stack_frame */
    vec_u32 links;               /* each sample's frames, the innermost first */
    VEC(struct sample) samples;
};

#define AUTO_PROFILE CLEANUP(profile_free) struct profile

/* An object's stack is the chain of its holders; or, `by_site`, its allocation stack if it has one.
 */
struct profile profile_load(struct snapshot *snapshot, bool by_site);
/* Escapes the string, and returns its id in `strings`. */
uint32_t profile_string(struct profile *profile, const char *string);
struct profile_frame profile_frame(const struct profile *profile, uint32_t id);
void profile_free(struct profile *profile);

#endif
