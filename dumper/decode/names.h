/* Telling names from values. A snapshot may show an attribute or a key only if the program's own
 * text has it: it occurs in a code object, a C class or a module's source. That a str is interned
 * proves nothing, because setattr interns run-time data; nor do the methods that namedtuple writes.
 * The one exception is the globals of a __main__ without a file, whose text is nowhere. */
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
    struct intern_table generated; /* what methods that were written from data have */
    /* These serve only while names are learned. */
    VEC(struct scope) scopes;
    vec_u64 methods; /* code that may have been written from data */
    struct intern_table modules;
    struct text scratch;
};

void names_init(struct names *names, const struct python *python, struct budget *budget);
void names_free(struct names *names);

/* Learns the names and the constants of a code object that look like identifiers. */
void names_learn_code(struct names *names, uint64_t code);
/* Learns the keys of the dict of a class that is written in C. */
void names_learn_class(struct names *names, uint64_t dict);
/* Notes the dict of a module or a Python class. The code of their bodies, which had their names, is
 * freed after the import; and setattr can have added anything since. */
void names_add_scope(struct names *names, uint64_t dict, bool is_module);
/* Learns those keys of the scopes that their module's source file has. Call it last. */
void names_learn_scopes(struct names *names, const struct types *types);

/* True if the object is a str that is a known name. It overwrites the caller's `scratch`. */
bool names_have(const struct names *names, uint64_t object, struct text *scratch);
/* The same for a name in UTF-8. */
bool names_have_text(const struct names *names, const char *text);
/* True if the str that names a variable of some code is data all the same. */
bool names_withhold(const struct names *names, uint64_t variable, struct text *scratch);

/* The rest is for names_scopes.c. */

bool names_is_word_character(uint32_t c);
/* Returns the object's text if it is a str that could be an identifier, or NULL. */
const char *names_identifier(const struct python *python, uint64_t object, struct text *scratch,
                             size_t *length);
/* These add identifiers to a table: a str or a tuple's items, a dict's keys, and a code's. */
void names_collect(struct names *names, uint64_t object, struct intern_table *table);
void names_collect_keys(struct names *names, uint64_t dict, struct intern_table *table);
void names_collect_code(struct names *names, uint64_t code, struct intern_table *table);

#endif
