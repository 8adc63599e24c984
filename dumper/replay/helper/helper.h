/* The replay helper: a program without a C library, which maps the image at its original addresses,
 * gives up every right, and then calls the target's own functions. Signal handlers and the target's
 * callbacks have no argument to carry state in, so its state is global. */
#ifndef DUMPER_REPLAY_HELPER_HELPER_H
#define DUMPER_REPLAY_HELPER_HELPER_H

#include <stdbool.h>
#include <stddef.h>

#include "dumper/replay/protocol.h"

#if defined(__x86_64__)
#include "dumper/replay/helper/arch_x86_64.h"
#elif defined(__aarch64__)
#include "dumper/replay/helper/arch_aarch64.h"
#endif

#pragma GCC visibility push(hidden)

/* The linker's name for the start of the program. */
extern const char helper_header[] __asm__("__ehdr_start");

#define REPLAY_BASE ((uint64_t)helper_header)
#define REPLAY_PLAN_AT (REPLAY_BASE + REPLAY_WINDOW / 4)
#define REPLAY_RESULTS_AT (REPLAY_BASE + REPLAY_WINDOW / 2)
#define REPLAY_ARENA_AT (REPLAY_BASE + REPLAY_WINDOW / 4 * 3)

#define PLAN ((const struct replay_plan *)REPLAY_PLAN_AT)
#define PLAN_MAPPINGS ((const struct replay_mapping *)(PLAN + 1))
#define PLAN_REQUESTS ((const struct replay_request *)(PLAN_MAPPINGS + PLAN->mapping_count))
#define RESULTS ((volatile struct replay_results *)REPLAY_RESULTS_AT)
#define ANSWERS ((volatile struct replay_answer *)(RESULTS + 1))
#define VISITED ((uint64_t *)(ANSWERS + PLAN->request_count))

/* The stack has nothing mapped below it, so that an overflow faults. */
#define STACK_BYTES ((uint64_t)8 << 20)
#define STACK_TOP (REPLAY_ARENA_AT - ((uint64_t)1 << 30))
#define ARENA_BYTES ((uint64_t)1 << 30)
#define TICK_MICROSECONDS 20000

_Noreturn void helper_start(void);
_Noreturn void helper_exit(int status);
/* Makes the addresses in its own data right for where it was loaded. */
void helper_relocate(void);

/* Answers the remaining requests, and exits. */
_Noreturn void calls_run(void);
struct siginfo;
void calls_on_signal(int signal, const struct siginfo *information);

#pragma GCC visibility pop

#endif
