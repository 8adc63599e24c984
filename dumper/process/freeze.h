/* Stopping every thread of a process with ptrace, for the length of one call. The process is sent
 * no signal and loses none, and the kernel resumes it if this program dies. */
#ifndef DUMPER_PROCESS_FREEZE_H
#define DUMPER_PROCESS_FREEZE_H

#include "dumper/process/process.h"
#include "dumper/target/registers.h"

struct freeze {
    struct process *process;
    double limit; /* the longest that the process may be stopped, in seconds */
    /* Called once every thread is stopped. At `deadline` they are resumed whatever it is doing, and
     * freeze_run fails whatever it returns, so it may as well give up then, and need set no error.
     */
    bool (*while_frozen)(const struct freeze *freeze, struct error *error);
    void *context;

    /* Set by freeze_run. The caller frees `threads`. */
    double deadline; /* on clock_now */
    double seconds;  /* how long the process was stopped */
    vec_threads threads;
};

/* Whatever the result, the process has been resumed when this returns. The caller waits for no
 * child process meanwhile. */
bool freeze_run(struct freeze *freeze, struct error *error);

#endif
