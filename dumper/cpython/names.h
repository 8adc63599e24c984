/* Telling names from values. A snapshot may show an attribute or a key only if the program's own
 * text has it: it occurs in a code object, a class or a module's source. That a str is interned
 * proves nothing, because setattr interns run-time data. */
#ifndef DUMPER_CPYTHON_NAMES_H
#define DUMPER_CPYTHON_NAMES_H

#include "common/intern.h"
#include "common/text.h"

struct python;

struct remembered {
    uint64_t address;
    uint32_t string;
};

struct names {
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
/* Learns the keys of a class's dict. */
void names_learn_class(struct python *python, uint64_t dict);
/* Learns those of a module's globals that its source file has. Its body's code object, which had
 * them, is freed after the import. Call this when the other names are known. */
void names_learn_module(struct python *python, uint64_t dict);

/* The id in the heap's strings of an object that is a known name, or 0. */
uint32_t names_label(struct python *python, uint64_t object);

#endif
