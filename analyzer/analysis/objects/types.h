/* The types of a snapshot by name, and the choice of some by a --type argument. */
#ifndef ANALYZER_ANALYSIS_OBJECTS_TYPES_H
#define ANALYZER_ANALYSIS_OBJECTS_TYPES_H

#include "common/intern.h"
#include "schema/read/types.h"

/* Types of one name are one here. Names count from 0, and several snapshots can share them. */
struct type_names {
    struct intern_table *names; /* borrowed */
    struct snapshot *snapshot;
    struct map by_id;
};

/* The damage where `by_id` lacks a type. */
#define TYPE_IS_MISSING "an object's type is missing"

#define AUTO_TYPE_NAMES CLEANUP(type_names_free) struct type_names
#define AUTO_NAMES CLEANUP(intern_free) struct intern_table

struct type_names type_names_load(struct snapshot *snapshot, struct intern_table *names);
/* The name's number for an object's type. It is a valid number even if the type is not. */
uint32_t type_names_get(const struct type_names *types, int64_t type);
void type_names_free(struct type_names *types);

struct type_choice {
    vec_u64 ids;
    struct text name; /* the full name, or the glob */
    int64_t count;    /* of their instances */
    int64_t size;
    int64_t native;
};

#define AUTO_TYPE_CHOICE CLEANUP(type_choice_free) struct type_choice
/* Takes a full name, a bare class name, either in another letter case, or a glob. Fails, with the
 * candidates, if the name is unknown or ambiguous. */
bool type_choose(struct snapshot *snapshot, const char *wanted, struct type_choice *choice,
                 struct error *error);
void type_choice_free(struct type_choice *choice);

#endif
