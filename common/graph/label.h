/* Labels of references, and the hops that they are written as, so that a path reads as Python does.
 * The numbers are part of the snapshot format. */
#ifndef COMMON_GRAPH_LABEL_H
#define COMMON_GRAPH_LABEL_H

#include "common/graph/graph.h"
#include "common/graph/routes.h"

/* An edge's label is the number of a string, where 0 is "none", or for the two forms marked so an
 * index. `ord` is the edge's place among those of its source.
 *
 *                                  in a path             in a pattern */
enum label_form {
    LABEL_ATTRIBUTE = 0,      /*    .name                 the same */
    LABEL_NAMESPACE = 1,      /*    .__dict__ at the end, and nothing elsewhere */
    LABEL_DATA_ATTRIBUTE = 2, /*    .name or .<#ord>      .*          named at run time */
    LABEL_INDEX = 3,          /*    [3]                   [*]         an index */
    LABEL_FIELD = 4,          /*    [3]                   the same    an index of a short tuple */
    LABEL_KEY = 5,            /*    ['name']              the same */
    LABEL_DATA_KEY = 6,       /*    ['text'] or [#ord]    [*] */
    LABEL_NUMBER_KEY = 7,     /*    [42]                  [*] */
    LABEL_LOCAL = 8,          /*    .<function>.name      the same */
    LABEL_INTERNAL = 9,       /*    .<name>               the same */
    LABEL_EACH = 10,          /*    .<name #ord>          .<name>     one of many so named */
    LABEL_FORM_COUNT,
};

static inline uint8_t edge_form(enum edge_kind kind, enum label_form form)
{
    return (uint8_t)(form << EDGE_KIND_BITS | kind);
}

static inline enum label_form label_form_of(uint8_t form)
{
    return (enum label_form)(form >> EDGE_KIND_BITS);
}

static inline bool label_is_index(enum label_form form)
{
    return form == LABEL_INDEX || form == LABEL_FIELD;
}

/* True if a pattern has one step for many such references. */
static inline bool label_is_plural(enum label_form form)
{
    return form == LABEL_DATA_ATTRIBUTE || form == LABEL_INDEX || form == LABEL_DATA_KEY ||
           form == LABEL_NUMBER_KEY || form == LABEL_EACH;
}

/* Of two attributes of one object that lead to the same, a path takes the first unless this is
 * true: a notebook's `Out` is its `_oh` too. */
static inline bool label_is_better_name(const char *later, const char *first)
{
    return *first == '_' && *later != '_';
}

struct label {
    enum label_form form;
    const char *text;     /* "" if there is none */
    uint32_t number;      /* the index, or else the ord */
    const char *function; /* whose local it is */
};

/* These append the hop. They write a namespace hop too: leave it out unless it is the last. */
void label_append_path(struct text *path, const struct label *label);
void label_append_pattern(struct text *pattern, const struct label *label);
/* The same for a pattern that is a route. */
uint32_t label_extend_pattern(struct routes *routes, uint32_t pattern, const struct label *label);
/* True if the pattern's last hops are those that the label would add. */
bool label_ends_pattern(const struct routes *routes, uint32_t pattern, const struct label *label);
/* Returns what follows the label in `path`, or NULL if that doesn't start with it as a path, a
 * pattern or a family has it. */
const char *label_match(const struct label *label, const char *path);

#endif
