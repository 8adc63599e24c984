/* The objects that the program can no longer reach, by type and by what will become of them. */
#ifndef ANALYZER_ANALYSIS_OBJECTS_GARBAGE_H
#define ANALYZER_ANALYSIS_OBJECTS_GARBAGE_H

#include "analyzer/analysis/objects/counter.h"
#include "analyzer/analysis/objects/cycles.h"

/* The kinds are the fates, and that of objects that only C code holds. */
enum {
    GARBAGE_EXTERNAL = FATE_COUNT,
    GARBAGE_KIND_COUNT
};

struct garbage_group {
    unsigned kind;
    const char *type;
    int64_t count;
    int64_t tracked;
    int64_t size;
    int64_t native;
    uint32_t example; /* an object: on a cycle if one is, or else of at least the mean size */
};

struct garbage {
    VEC(struct garbage_group) groups; /* the biggest first */
    struct cycles cycles;
    struct intern_table names;
};

#define AUTO_GARBAGE CLEANUP(garbage_free) struct garbage

struct garbage garbage_find(struct snapshot *snapshot);
/* The cycle of the group's example. It has no hops if there is none. */
struct cycle garbage_cycle(const struct garbage *garbage, struct snapshot *snapshot,
                           const struct garbage_group *group);
void garbage_free(struct garbage *garbage);

#endif
