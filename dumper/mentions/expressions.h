/* The expressions with which a program's code names objects, such as `self._pool.queue`, and the
 * lines that use them. Equal expressions have one id. Names are ids in the heap's strings. */
#ifndef DUMPER_MENTIONS_EXPRESSIONS_H
#define DUMPER_MENTIONS_EXPRESSIONS_H

#include "common/map.h"
#include "common/vec.h"
#include "schema/format.h"

/* A longer one comes of following a chain, as in `node = node.next` many times over. */
#define EXPRESSION_MAX_HOPS 8

/*                              `base` is */
enum expression_kind {
    EXPRESSION_GLOBAL,    /* the dict of globals */
    EXPRESSION_VARIABLE,  /* the code whose local or cell it is */
    EXPRESSION_SELF,      /* the class that has the method */
    EXPRESSION_CLS,       /* the same */
    EXPRESSION_MODULE,    /* the module, which a function imports for itself */
    EXPRESSION_UNKNOWN,   /* the globals of the code that has some value of unknown origin */
    EXPRESSION_ATTRIBUTE, /* an expression */
    EXPRESSION_ITEM,      /* an expression; the name is a constant key, or 0 for any */
};

struct expression {
    enum expression_kind kind;
    uint32_t base;
    uint32_t name;
    uint32_t globals; /* of the first code that has it */
    uint8_t hops;
    bool is_unknown; /* it starts with an unknown value */
    /* Lists that end with NONE: the expressions that go on from this one, and its uses. */
    uint32_t first_child;
    uint32_t next_sibling;
    uint32_t last_use;
};

struct use {
    uint32_t code;
    uint32_t line;
    enum use_kind kind;
    uint32_t method;   /* the one that is called, or 0 */
    uint32_t previous; /* of the same expression, or NONE */
};

/* A zeroed one is empty and ready. */
struct expressions {
    VEC(struct expression) list;
    VEC(struct use) uses;
    struct map ids;
    uint32_t globals; /* for those that are added next */
};

/* Returns the id. It is NONE if `base` is, and for an expression that is too long. */
uint32_t expressions_add(struct expressions *table, enum expression_kind kind, uint32_t base,
                         uint32_t name);
/* The same, but NONE for one that the table lacks. */
uint32_t expressions_find(const struct expressions *table, enum expression_kind kind, uint32_t base,
                          uint32_t name);
/* Makes a code's variable stand for another expression. */
void expressions_equate(struct expressions *table, uint32_t code, uint32_t name, uint32_t id);
/* Notes a use, unless the id is NONE or such a use says too little. */
void expressions_use(struct expressions *table, uint32_t id, struct use use);
void expressions_free(struct expressions *table);

#endif
