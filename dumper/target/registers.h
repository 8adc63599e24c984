/* The registers of threads, as they were when their process was stopped. */
#ifndef DUMPER_TARGET_REGISTERS_H
#define DUMPER_TARGET_REGISTERS_H

#include <sys/types.h>

#include "common/vec.h"
#include "dumper/arch/arch.h"

struct thread_registers {
    pid_t id;
    arch_registers registers;
};

typedef VEC(struct thread_registers) vec_threads;

/* The first is NT_PRSTATUS. */
static const struct register_set register_sets[] = {ARCH_REGISTER_SETS};

/* The thread pointer of the thread that has this pthread_t, or 0 if there is no such thread. The
 * two are the same distance apart in all the threads of a process. */
uint64_t registers_thread_pointer(const vec_threads *threads, uint64_t ident);

#endif
