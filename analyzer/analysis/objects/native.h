/* The native bytes that go with a set of objects. A buffer that several objects share goes only
 * with the last of them. */
#ifndef ANALYZER_ANALYSIS_OBJECTS_NATIVE_H
#define ANALYZER_ANALYSIS_OBJECTS_NATIVE_H

#include "schema/read/native.h"

/* An object's own bytes, or a shared buffer's under one of its users. */
struct native_charge {
    uint32_t object;
    int64_t type; /* a type_row's id */
    int64_t bytes;
};

struct native_charges {
    VEC(struct native_charge) list;
    int64_t kept; /* the bytes of buffers that the set uses, and that others keep alive */
};

#define AUTO_NATIVE_CHARGES CLEANUP(native_charges_free) struct native_charges

/* What is freed with the objects that are marked in `freed`, or for NULL with all. */
struct native_charges native_freed(struct snapshot *snapshot, const bool *freed);
/* Its second step, which needs no snapshot. `charges` has the own bytes of the freed objects, which
 * include the buffers whose users they dominate. */
void native_add_shares(struct native_charges *charges, const struct share_list *shares,
                       const bool *freed);
/* The bytes of the buffers that an object uses, and that are not among its own. */
int64_t native_shared_by(struct snapshot *snapshot, uint32_t object);
void native_charges_free(struct native_charges *charges);

#endif
