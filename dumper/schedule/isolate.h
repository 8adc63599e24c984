/* One dump of several, in a process of its own. A dump that runs out of room ends its process, or
 * is ended by the OOM killer, and the others must still be made. */
#ifndef DUMPER_SCHEDULE_ISOLATE_H
#define DUMPER_SCHEDULE_ISOLATE_H

#include "common/error.h"

/* Calls `work` in a child process that can't outlive this one. Returns false if it failed, which
 * has then been reported. This process must have no other threads. */
bool isolate_run(bool (*work)(void *context, struct error *error), void *context);

#endif
