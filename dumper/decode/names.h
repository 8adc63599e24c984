/* Telling names from values. A snapshot may show an attribute or a key only if the program's own
 * text has it: it occurs in a code object, a C class or a module's source. That a str is interned
 * proves nothing, because setattr interns run-time data. */
#ifndef DUMPER_DECODE_NAMES_H
#define DUMPER_DECODE_NAMES_H

#include "common/intern.h"
#include "common/text.h"

struct python;

struct remembered {
    uint64_t address;
    uint32_t string;
};

struct scope {
    uint64_t dict;
    uint32_t module; /* its name, in the heap's strings */
    bool is_module;
};

struct names {
    VEC(struct scope) scopes;
    struct intern_table known;
    struct text scratch;
    /* The latest answers of names_label and str_store_name, by the str's address. */
    struct remembered labels[4096];
    struct remembered stored[4096];
};

void names_init(struct names *names, struct budget *budget);
void names_free(struct names *names);

/* Learns a str if it looks like an identifier, or those in a tuple of constants. */
void names_learn(struct python *python, uint64_t object);
/* Learns the keys of the dict of a class that is written in C. */
void names_learn_class(struct python *python, uint64_t dict);
/* Notes the dict of a module or a Python class. The code of their bodies, which had their names, is
 * freed after the import; and setattr can have added anything since. */
void names_add_scope(struct python *python, uint64_t dict, bool is_module);
/* Learns those keys of the scopes that their module's source file has. Call it last. */
void names_learn_scopes(struct python *python);

/* The id in the heap's strings of an object that is a known name, or 0. */
uint32_t names_label(struct python *python, uint64_t object);

#endif
