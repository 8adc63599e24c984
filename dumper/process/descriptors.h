/* The limit on open files. Every loaded library is kept open, and a file of /proc that can't be
 * opened looks like a process that has gone. So it is checked ahead. */
#ifndef DUMPER_PROCESS_DESCRIPTORS_H
#define DUMPER_PROCESS_DESCRIPTORS_H

#include "common/error.h"

/* Raises the limit as far as it goes. */
void descriptors_raise_limit(void);

/* Fails unless there are enough left for a dump. Call it at the start, and again once the
 * binaries are open. */
bool descriptors_check(struct error *error);

#endif
