/* Prints the value of every field of fields.def for one CPython build. generate.py compiles it
 * against that build's headers; it is no part of pyheapdump. */
#define Py_BUILD_CORE 1
#include <Python.h>

#include <frameobject.h>
#include <stddef.h>
#include <stdio.h>

#include <internal/pycore_context.h>
#include <internal/pycore_pystate.h>

/* SINCE(minor, a, b) is `a` from that minor version on, and `b` before. */
#define SINCE(minor, now, before) SINCE_##minor(now, before)
#define NOW(now, before) now
#define BEFORE(now, before) before

#if PY_MINOR_VERSION >= 9
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#define SINCE_9 NOW
#else
#define SINCE_9 BEFORE
#endif

#if PY_MINOR_VERSION >= 10
#include <internal/pycore_moduleobject.h>
#define SINCE_10 NOW
#else
#define SINCE_10 BEFORE
#endif

#if PY_MINOR_VERSION >= 11
#include <internal/pycore_dict.h>
#include <internal/pycore_frame.h>
#include <internal/pycore_object.h>
#define SINCE_11 NOW
#else
#define SINCE_11 BEFORE
#endif

#if PY_MINOR_VERSION >= 12
#include <internal/pycore_obmalloc.h>
#define SINCE_12 NOW
#else
#define SINCE_12 BEFORE
#endif

#if PY_MINOR_VERSION >= 13
#include <internal/pycore_mimalloc.h>
#include <internal/pycore_optimizer.h>
#define SINCE_13 NOW
#else
#define SINCE_13 BEFORE
#endif

#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#define SINCE_14 NOW
#else
#define SINCE_14 BEFORE
#endif

#if PY_MINOR_VERSION >= 15
#define SINCE_15 NOW
#else
#define SINCE_15 BEFORE
#endif

#ifdef Py_GIL_DISABLED
#define THREADED NOW
#else
#define THREADED BEFORE
#endif

#if MI_MALLOC_VERSION >= 20500
#define MIMALLOC_2_5 NOW
#else
#define MIMALLOC_2_5 BEFORE
#endif

#define ABSENT (-1)
#define MIMALLOC(value) SINCE(13, value, ABSENT)
#define AT(type, member) offsetof(type, member)
#define DEBUG(member) SINCE(13, AT(_Py_DebugOffsets, member), ABSENT)
#define PER_THREAD(value) SINCE(14, THREADED(value, ABSENT), ABSENT)
#define RELEASES(minor, first, last)                                                               \
    (PY_MINOR_VERSION == (minor) && PY_MICRO_VERSION >= (first) && PY_MICRO_VERSION <= (last))
#define FREE_ARRAYS(value) SINCE(14, 0, SINCE(10, value, 0))
#define GC struct _gc_runtime_state
#define FRAME SINCE(11, _PyInterpreterFrame, PyFrameObject)
#define STATIC_STATE SINCE(13, managed_static_type_state, static_builtin_state)
/* Where a bit field starts, in bits from the start of its struct. */
#define LOWEST_BIT(type, member) lowest_bit((const unsigned char *)&(type){.member = 1})
#define STATE_BIT(member) (LOWEST_BIT(PyASCIIObject, state.member) - 8 * AT(PyASCIIObject, state))

static int lowest_bit(const unsigned char *bytes)
{
    int at = 0;
    while (bytes[at] == 0)
        at++;
    return 8 * at + __builtin_ctz(bytes[at]);
}

int main(void)
{
    printf("version %d\n", PY_VERSION_HEX);
#define FIELD(name, expression) printf(#name " %ld\n", (long)(expression));
#include "fields.def"
    return 0;
}
