/* Where CPython keeps things, for one build. Versions differ only in this data: a decoder asks for
 * an offset or a capability, and never for a version. */
#ifndef DUMPER_CPYTHON_LAYOUT_LAYOUT_H
#define DUMPER_CPYTHON_LAYOUT_LAYOUT_H

#include "common/format.h"
#include "common/vec.h"

#define ABSENT (-1)

struct layout {
    uint32_t release; /* the first that has this layout, as in PY_VERSION_HEX */
    /* Some fields are where glibc's types put them on this processor, and musl's would not. */
    bool is_for_glibc;
#define FIELD(name, expression) int64_t name;
#include "dumper/cpython/layout/fields.def"
#undef FIELD
};

typedef VEC(struct layout) vec_layout;

/* Appends the layouts that a version might have, likeliest first: none if its minor version is
 * unknown, and all of them for version 0. */
void layout_candidates(uint32_t version, vec_layout *layouts);
/* The same for any processor, by its number in ELF files. */
void layout_candidates_on(uint32_t machine, uint32_t version, vec_layout *layouts);

/* "3.12.4" */
struct formatted layout_version_name(uint32_t version);
/* "3.8 to 3.15" */
struct formatted layout_supported_versions(void);

#endif
