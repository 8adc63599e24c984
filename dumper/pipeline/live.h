/* A live process as a dump's input: one that can be copied again, or one moment of it. */
#ifndef DUMPER_PIPELINE_LIVE_H
#define DUMPER_PIPELINE_LIVE_H

#include "dumper/pipeline/stages.h"

struct live {
    struct dump *dump;
    struct process *process;
    vec_residency residency; /* only during a copy */
    uint64_t first_rss;
    bool on_disk;
};

/* Makes the process the input of the dump, whose room and output are open. */
void live_init(struct live *live, struct dump *dump, struct process *process);
/* Copies it now, for the dump's keeper, and leaves the input with that image for good. With
 * --capture-only, the core is written and named before the process runs on. */
bool live_catch(struct live *live, bool on_disk, struct error *error);

#endif
