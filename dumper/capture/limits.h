/* How much memory the dumper can take without putting anything at risk. A process is usually dumped
 * because it is near its limit, and the dumper often shares that limit with it. */
#ifndef DUMPER_CAPTURE_LIMITS_H
#define DUMPER_CAPTURE_LIMITS_H

#include "common/base.h"

/* The least of the machine's available memory and of what is left in this process's cgroup and
 * each one above it, version 1 or 2. Cache that the kernel can drop counts as available. `root`
 * goes before every path, and is "" but in tests. */
uint64_t limits_available_memory(const char *root);

/* Makes this process the first that the kernel kills when memory runs out. */
void limits_volunteer_for_oom(void);

/* Raises the limit on open files as far as it goes: every loaded library is kept open. */
void limits_allow_many_files(void);

#endif
