/* What a watch has seen, by the addresses of objects, until a heap tells whose they are. */
#ifndef DUMPER_WATCH_OBSERVATIONS_H
#define DUMPER_WATCH_OBSERVATIONS_H

#include "common/text.h"
#include "schema/heap.h"

struct watched_object {
    uint64_t object; /* 0 if it has been freed */
    uint64_t type;
    enum watched_measure measure;
    int64_t change; /* from when it was first seen until the end, watched or not */
    double seconds; /* for which it was watched */
};

/* The writes that one stack made to one of those. */
struct write_sum {
    uint32_t watched;
    uint32_t stack;
    uint64_t writes;
    int64_t net;
};

/* An object whose birth was seen, and that is still the one at its address. */
struct birth_sample {
    uint64_t object;
    uint64_t type;
    uint32_t stack;
};

struct observations {
    struct intern_table strings;
    struct intern_table stacks; /* arrays of struct detail, the innermost first, in `strings` */
    VEC(struct watched_object) watched;
    VEC(struct write_sum) writes;
    VEC(struct birth_sample) samples;
    double seconds;
    double cost;       /* the seconds that the hits took from the target */
    bool is_sampled;   /* births were */
    uint64_t births;   /* that were seen */
    bool was_limited;  /* some writes came too fast for the budget */
    struct text notes; /* whole lines for the user */
};

#define AUTO_OBSERVATIONS CLEANUP(observations_free) struct observations

/* Adds them to a heap that has its holders, for the objects that it has. */
void observations_join(const struct observations *observations, struct heap *heap);
void observations_free(struct observations *observations);

#endif
