/* One dump of several, in a process of its own. A dump that runs out of room ends its process, or
 * is ended by the OOM killer, and the others must still be made. */
#ifndef DUMPER_SCHEDULE_ISOLATE_H
#define DUMPER_SCHEDULE_ISOLATE_H

#include "common/error.h"
#include "dumper/process/limits.h"

/* Like fork, for a child that can't outlive this process, which must have no other threads. */
pid_t isolate_fork(void);
/* Calls `work` in such a child. Returns false if it failed, which has then been reported. */
bool isolate_run(bool (*work)(void *context, struct error *error), void *context);
/* Reports the signal that ended a child. `limits` tell whether that was the OOM killer's. */
void isolate_report_signal(int signal, const struct limits *limits);

#endif
