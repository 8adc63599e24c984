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

#endif
