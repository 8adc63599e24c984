/* Finding CPython in a process or a core, and which layout it has. Nothing of the target's is run,
 * and every candidate is checked against the structures that it should lead to. */
#ifndef DUMPER_CPYTHON_LOCATE_H
#define DUMPER_CPYTHON_LOCATE_H

#include "dumper/cpython/layout/layout.h"
#include "dumper/target/source.h"

/* Bounds every walk of a list of interpreters. */
#define MAX_INTERPRETERS 4096

struct runtime {
    uint64_t address; /* of _PyRuntime */
    /* As in PY_VERSION_HEX. Before 3.11 only the heap tells the patch release, and the last two
     * bytes are 0 here. */
    uint32_t version;
    struct layout layout;
    uint64_t interpreter; /* the one that the layout was checked against */
    uint64_t dict_type;
    uint64_t type_type;
};

/* Fails with the cause and remedy if there is no running CPython of a supported version. The
 * runtime then has only the version, if a binary tells it. */
bool runtime_locate(const struct source *source, struct runtime *runtime, struct error *error);

/* True for python3.12, libpython3.12.so and the like. */
bool path_is_named_python(const char *path);

/* True if some interpreter is inside a collection, when objects are off the collector's lists. */
bool runtime_is_collecting(const struct source *source, const struct runtime *runtime);

/* Where an interpreter's collector keeps its state. */
uint64_t runtime_gc_state(const struct runtime *runtime, uint64_t interpreter);

/* "3.12.4", "3.14.1t", or "3.9" while the patch release is unknown. */
struct formatted runtime_version_name(const struct runtime *runtime);

#endif
