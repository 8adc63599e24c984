/* Telling names from values. A snapshot may show an attribute or a key only if the program's own
 * text has it: it occurs in a code object, a C class or a module's source. That a str is interned
 * proves nothing, because setattr interns run-time data. */
#ifndef DUMPER_DECODE_NAMES_H
#define DUMPER_DECODE_NAMES_H

#include "dumper/decode/types.h"

struct scope {
    uint64_t dict;
    uint32_t module; /* its name, in names.modules */
    bool is_module;
};

struct names {
    const struct python *python;
    struct intern_table known;
    /* These serve only while names are learned. */
    VEC(struct scope) scopes;
    struct intern_table modules;
    struct text scratch;
};

void names_init(struct names *names, const struct python *python, struct budget *budget);
void names_free(struct names *names);

/* Learns an object if it is a str that looks like an identifier. */
void names_learn(struct names *names, uint64_t object);
/* The same for each item of a tuple. */
void names_learn_items(struct names *names, uint64_t tuple);
/* Learns the keys of the dict of a class that is written in C. */
void names_learn_class(struct names *names, uint64_t dict);
/* Notes the dict of a module or a Python class. The code of their bodies, which had their names, is
 * freed after the import; and setattr can have added anything since. */
void names_add_scope(struct names *names, uint64_t dict, bool is_module);
/* Learns those keys of the scopes that their module's source file has. Call it last. */
void names_learn_scopes(struct names *names, const struct types *types);

/* True if the object is a str that is a known name. It overwrites the caller's `scratch`. */
bool names_have(const struct names *names, uint64_t object, struct text *scratch);

#endif
