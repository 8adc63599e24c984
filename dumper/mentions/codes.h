/* A heap's code objects, each with what its bytecode doesn't tell: its globals, the code that it is
 * nested in, and the class that it is a method of. Objects are ids, or NONE. */
#ifndef DUMPER_MENTIONS_CODES_H
#define DUMPER_MENTIONS_CODES_H

#include "dumper/discover/inventory.h"
#include "dumper/mentions/lookup.h"

/* Of functions and classes, which is more than Python's parser allows. */
#define CODES_MAX_NESTING 128

struct code_facts {
    uint32_t code;
    uint32_t function;  /* one that has it */
    uint32_t globals;   /* NONE if nothing can run it */
    uint32_t enclosing; /* an index in the list */
    uint32_t class;
    bool is_running; /* in a thread, a generator or a traceback */
};

struct codes {
    VEC(struct code_facts) list;
    struct map indexes; /* by object */
};

#define AUTO_CODES CLEANUP(codes_free) struct codes

struct codes codes_find(const struct inventory *inventory, struct lookup *lookup);
void codes_free(struct codes *codes);

#endif
