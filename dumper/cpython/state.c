#include "dumper/cpython/state.h"

/* Returns false for an address that has been met before, or where no struct can be. */
static bool enter(const struct python *python, struct map *seen, uint64_t address)
{
    if (!space_has_data(&python->space, address) || map_get(seen, address) != NONE)
        return false;
    *map_entry(seen, address) = 0;
    return true;
}

static void read_threads(struct runtime_state *state, const struct python *python, struct map *seen,
                         uint64_t interpreter)
{
    const struct layout *layout = python->layout;
    uint64_t gil = layout->runtime_gil != ABSENT
                       ? python->runtime->address + layout->runtime_gil
                       : python_word(python, interpreter + layout->interpreter_gil);
    AUTO_VEC vec_u64 found = {0};
    uint64_t thread = python_word(python, interpreter + layout->interpreter_threads);
    for (; thread != 0; thread = python_word(python, thread + layout->thread_next)) {
        if (python_word(python, thread + layout->thread_interpreter) != interpreter ||
            !enter(python, seen, thread)) {
            state->torn = true;
            break;
        }
        vec_push(&found, thread);
    }
    while (found.count > 0) {
        thread = vec_pop(&found);
        vec_push(&state->threads,
                 (struct thread){thread, interpreter,
                                 python_word(python, thread + layout->thread_ident), gil});
    }
}

static int compare_interpreters(const void *a, const void *b)
{
    return COMPARE(((const struct interpreter *)a)->id, ((const struct interpreter *)b)->id);
}

bool state_read(struct runtime_state *state, const struct python *python, struct error *error)
{
    const struct layout *layout = python->layout;
    *state = (struct runtime_state){0};
    AUTO_MAP seen = {0};
    uint64_t at = python_word(python, python->runtime->address + layout->runtime_interpreters);
    while (state->interpreters.count < MAX_INTERPRETERS && enter(python, &seen, at)) {
        int64_t id = (int64_t)python_word(python, at + layout->interpreter_id);
        vec_push(&state->interpreters, (struct interpreter){at, id});
        at = python_word(python, at + layout->interpreter_next);
    }
    if (state->interpreters.count == 0) {
        (void)error_set(error,
                        "%s no longer runs the interpreter: it is exiting, or has started "
                        "another program",
                        python->space.source->name);
        return error_remedy(error, "Check that it is still the process you mean, and try again.");
    }
    vec_sort(&state->interpreters, compare_interpreters);
    vec_each (interpreter, &state->interpreters)
        read_threads(state, python, &seen, interpreter->address);
    return true;
}

uint64_t state_sys_dict(const struct runtime_state *state, const struct python *python)
{
    return python_word(python,
                       state->interpreters.items[0].address + python->layout->interpreter_sysdict);
}

bool state_has_modules(const struct runtime_state *state, const struct python *python)
{
    uint64_t field = state->interpreters.items[0].address + python->layout->interpreter_modules;
    return space_has_data(&python->space, python_word(python, field));
}

void state_free(struct runtime_state *state)
{
    vec_free(&state->interpreters);
    vec_free(&state->threads);
}
