/* aarch64's code is not read, so allocations are not sampled there. */
#include "dumper/arch/machine_code.h"

uint64_t machine_code_first_read(const struct machine_code *code, uint64_t function, uint64_t start,
                                 uint64_t end)
{
    (void)code, (void)function, (void)start, (void)end;
    return 0;
}

bool machine_code_follow_guard(const struct machine_code *code, const struct machine_state *state,
                               uint64_t word, struct formula arguments[2])
{
    (void)code, (void)state, (void)word, (void)arguments;
    return false;
}

bool machine_code_evaluate(const struct formula *formula, const struct machine_state *state,
                           uint64_t *value)
{
    (void)formula, (void)state, (void)value;
    return false;
}
