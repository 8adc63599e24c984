/* How many threads it is worth running at once. */
#ifndef DUMPER_PROCESS_PROCESSORS_H
#define DUMPER_PROCESS_PROCESSORS_H

/* The processors that this thread may run on, or as many as our cgroups' CPU quota keeps busy, or
 * `most` unless that is 0: whichever is least. `root` is as in cgroup.h. */
unsigned processors_count_usable(const char *root, unsigned most);

#endif
