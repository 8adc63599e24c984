/* The state of the runtime: its interpreters and their threads. */
#ifndef DUMPER_CPYTHON_STATE_H
#define DUMPER_CPYTHON_STATE_H

#include "dumper/cpython/python.h"

struct interpreter {
    uint64_t address;
    int64_t id;
};

struct thread {
    uint64_t address;
    uint64_t interpreter;
    uint64_t ident;
    uint64_t gil; /* the lock that it runs under */
};

struct runtime_state {
    VEC(struct interpreter) interpreters; /* the main one first */
    VEC(struct thread) threads;           /* each interpreter's oldest first */
    bool torn;                            /* a list of threads was being changed */
};

/* Fails only if the runtime has no interpreter. The caller frees the state either way. */
bool state_read(struct runtime_state *state, const struct python *python, struct error *error);
/* The main interpreter's `sys.__dict__`. */
uint64_t state_sys_dict(const struct runtime_state *state, const struct python *python);
/* False if sys.modules can't be read, without which nothing in a heap has a name. */
bool state_has_modules(const struct runtime_state *state, const struct python *python);
void state_free(struct runtime_state *state);

#endif
