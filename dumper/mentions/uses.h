/* Finds what one code object's lines do with which expressions. It goes once through the
 * instructions, with a stack that has expressions in place of values. A local stands for what was
 * last stored in it, so `cache = self._cache; cache[key] = value` adds to `self._cache`. */
#ifndef DUMPER_MENTIONS_USES_H
#define DUMPER_MENTIONS_USES_H

#include "dumper/cpython/bytecode.h"
#include "dumper/mentions/expressions.h"

/* A code object, and what its bytecode doesn't tell. */
struct use_subject {
    uint64_t address;
    uint32_t code;
    uint32_t globals;
    bool is_outermost; /* not the body of a class, whose names are no globals */
    bool is_running;   /* some frame has values for its locals */
};

/* What the finder asks of its owner. A str is given by its address. */
struct use_oracle {
    void *context;
    /* A str's id in the heap's strings, or 0. */
    uint32_t (*name)(void *context, uint64_t str);
    /* The same for a variable's name, which gets an id of the oracle's own if the heap lacks it. */
    uint32_t (*variable)(void *context, uint64_t str);
    /* The text of an id that `name` gave. */
    const char *(*text)(void *context, uint32_t name);
    /* The module that an import of a str in the subject gives, or NONE. Without `from`, that is the
     * first of a dotted name. */
    uint32_t (*module)(void *context, const struct use_subject *subject, uint64_t str,
                       bool has_from);
};

struct use_finder;

/* All is borrowed. The table has the variables whose values are known; others are unknown. */
struct use_finder *uses_new_finder(const struct python *python, struct use_oracle oracle,
                                   struct expressions *table, struct budget *budget);
/* Adds the code's expressions and uses to the table. Returns how many bytes it has read. */
uint64_t uses_find(struct use_finder *finder, const struct use_subject *subject);
void uses_free_finder(struct use_finder *finder);

#endif
