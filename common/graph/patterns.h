/* Patterns of paths. Nodes have the same pattern if their best paths take the same hops to the same
 * types, whatever the indexes and keys: `app.CACHE[*].payload`. Repeated hops fold, so that a chain
 * of any length has a short pattern. A key stays in a pattern only as the field of a record. */
#ifndef COMMON_GRAPH_PATTERNS_H
#define COMMON_GRAPH_PATTERNS_H

#include "common/graph/label.h"
#include "common/graph/paths.h"
#include "common/intern.h"

/* What the nodes of a type are like. */
enum node_trait {
    TRAIT_CONTAINER = 1,   /* its length is a number of entries */
    TRAIT_ANONYMOUS = 2,   /* its type says nothing of its purpose, as with a plain list */
    TRAIT_TEXT = 4,        /* a str or bytes */
    TRAIT_SCOPE = 8,       /* its attributes are variables: a module or a class */
    TRAIT_DEFINITION = 16, /* part of the program's text */
    TRAIT_SITED = 32,      /* told from others of its type by its function */
    TRAIT_SEALED = 64,     /* what it holds is of no interest apart from it */
};

/* What a pattern can tell of the start of a path, and passes on to those below it. */
enum pattern_flag {
    PATTERN_PLURAL = 1,
    PATTERN_GUESSED = 2,
    PATTERN_GARBAGE = 4,
    PATTERN_EXTERNAL = 8,
    PATTERN_INHERITED = 15,
    PATTERN_VARIABLE = 32,
    PATTERN_OVERHEAD = 64,
};

struct path_start {
    uint32_t route;
    uint32_t detail;
    uint32_t flags;
};

struct type_facts {
    uint32_t merged; /* the first type of the same name */
    uint8_t traits;
};

struct site_facts {
    uint32_t name; /* a string */
    uint32_t site; /* equal for details that differ only in their line */
};

/* A graph with its best paths, and what is known of its nodes. */
struct labelled_graph {
    struct budget *budget;
    const struct graph *graph;
    const struct paths *paths;
    const struct intern_table *strings;
    struct routes *routes;           /* has those of the starts, and gets those of patterns */
    const struct path_start *starts; /* by a start's tag */
    const uint32_t *type;            /* by node */
    const uint32_t *detail;          /* by node */
    const uint64_t *length;          /* by node */
    const struct type_facts *types;
    const struct site_facts *details;
};

#define STEP_START UINT32_MAX

/* The last hop of a pattern. */
struct step {
    uint32_t parent; /* a pattern, or NONE */
    uint32_t form;   /* a label form, or STEP_START */
    uint32_t label;  /* or the start's route */
    uint32_t type;
    uint32_t site;
};

struct pattern {
    struct step step;
    uint32_t first_node;
    uint32_t function; /* the string that names a local's function */
    /* The nearest pattern at or above this one that is one object with a name of its own. */
    uint32_t anchor;
    uint8_t flags;
    uint8_t depth;
    bool is_chain; /* further hops have folded into it */
};

struct patterns {
    VEC(struct pattern) list; /* each after its parent */
    uint32_t *of_node;
};

void patterns_compute(const struct labelled_graph *input, struct patterns *patterns);
uint32_t patterns_route(const struct labelled_graph *input, const struct patterns *patterns,
                        uint32_t pattern);
void patterns_free(struct patterns *patterns);

/* The node whose attribute or item this one is: its parent, or the owner of that namespace. */
uint32_t patterns_skip_namespace(const struct labelled_graph *input, uint32_t node);

#endif
