/* Stopping every thread of a process with ptrace, for the length of one call. The process is sent
 * no signal and loses none, and the kernel resumes it if this program dies. */
#ifndef DUMPER_CAPTURE_FREEZE_H
#define DUMPER_CAPTURE_FREEZE_H

#include "dumper/capture/process.h"

struct thread_registers {
    pid_t id;
    arch_registers registers;
};

typedef VEC(struct thread_registers) vec_threads;

struct freeze {
    struct process *process;
    double limit; /* the longest that the process may be stopped, in seconds */
    /* Runs while every thread is stopped. It must not block, so it must not print, and it must
     * return by `deadline`. */
    bool (*while_frozen)(struct freeze *freeze, struct error *error);
    void *context;

    /* Set by freeze_run. The caller frees `threads`. */
    double deadline; /* on clock_now */
    double seconds;  /* how long the process was stopped */
    vec_threads threads;
};

/* Whatever the result, the process has been resumed when this returns. */
bool freeze_run(struct freeze *freeze, struct error *error);

/* Sets the error for a pause that passed its limit, and returns false. */
bool freeze_overran(const struct freeze *freeze, const char *reason, struct error *error);

#endif
