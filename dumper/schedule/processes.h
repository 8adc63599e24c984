/* Finding Python processes: all of them, or those in one tree. None is stopped for it. */
#ifndef DUMPER_SCHEDULE_PROCESSES_H
#define DUMPER_SCHEDULE_PROCESSES_H

#include "common/format.h"
#include "dumper/process/process.h"

enum process_kind {
    PROCESS_NOT_PYTHON,
    PROCESS_PYTHON,
    /* It has Python's name or library, but we may not read it or don't know its version. */
    PROCESS_UNREADABLE,
    PROCESS_UNSUPPORTED,
};

typedef VEC(struct process_status) vec_status;

/* Every process but this one, by id. The caller frees the array. */
vec_status processes_read_all(void);

/* For a Python that can be read, it sets the version, and appends the command unless that is NULL.
 */
enum process_kind processes_examine(pid_t pid, struct formatted *version, struct text *command);

/* Appends the Python processes among `root` and its descendants, each before its children. One
 * that is named like Python but can't be read is included, so that dumping it tells why. Fails if
 * there are none. */
bool processes_in_tree(pid_t root, vec_u32 *pids, struct error *error);

/* Sets *python to the process that the user means by `given`: itself, or the one Python that a
 * wrapper such as a shell, sudo or a container's init has started. Fails only if there are several
 * of those. */
bool processes_resolve(pid_t given, pid_t *python, struct error *error);

/* The status of whichever of a process and its descendants has most memory. It opens none of them.
 * Returns false if there is no such process. */
bool processes_find_biggest(pid_t root, struct process_status *biggest);

/* Appends a hint, as whole lines, if a Python descendant has more memory than the process. */
void processes_hint_at_workers(pid_t master, struct text *hint);

#endif
