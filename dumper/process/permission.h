/* Why the kernel refused access to a process, and what to do about it. */
#ifndef DUMPER_PROCESS_PERMISSION_H
#define DUMPER_PROCESS_PERMISSION_H

#include <sys/types.h>

#include "common/error.h"

/* Sets the error from what `proc`, a procfs, says of the two processes. Returns false. */
bool permission_explain(const char *proc, pid_t self, pid_t target, struct error *error);
/* The same for this process and the real /proc. */
bool permission_refused(pid_t target, struct error *error);

#endif
