/* Look-ups of single objects and references. Strings last as long as the snapshot, and are ""
 * where there is none. */
#ifndef ANALYZER_HEAP_OBJECT_H
#define ANALYZER_HEAP_OBJECT_H

#include "common/graph/label.h"
#include "schema/reader.h"

/* A name with its place in the source, or an array's dtype and shape. */
struct detail {
    const char *name;
    const char *file;
    int64_t line;
};

struct object {
    uint32_t id;
    uint64_t address;
    const char *type;
    int64_t size;
    int64_t retained;
    int64_t native; /* with that of the objects that it dominates */
    int64_t refcount;
    int64_t length; /* negative if it has none */
    int64_t holder;
    unsigned flags;
    uint32_t dominator;
    uint32_t parent; /* the previous object on its best path, or NONE */
    struct detail detail;
};

/* If there is no such object the snapshot is damaged, and the result is an empty object. */
struct object object_get(struct snapshot *snapshot, uint32_t id);
/* Returns NULL if its value is not stored. */
const char *object_value(struct snapshot *snapshot, uint32_t id);
/* The generation, or -1 if the collector doesn't track it. */
static inline int object_generation(unsigned flags)
{
    return (int)(flags & OBJECT_GENERATION) - 1;
}

/* Reads the columns name, file and line, starting at `column`. */
struct detail detail_read(const struct query *query, int column);
/* Appends "app.py:11" if the file is known. */
void detail_append_place(struct text *text, const struct detail *detail);
/* Appends "parse, app.py:11", or the part that is known. */
void detail_append(struct text *text, const struct detail *detail);

struct reference {
    uint32_t source;
    uint32_t target;
    enum edge_kind kind;
    struct label label;
};

/* The start of a query whose rows reference_read takes. The edge table is `e`. */
#define SELECT_REFERENCES                                                                          \
    "SELECT e.src, e.dst, e.form, e.ord, coalesce(e.label, e.ord), s.text FROM edge AS e "         \
    "LEFT JOIN string AS s ON s.id = e.label "

/* The label's text is good only until the query's next row. */
struct reference reference_read(const struct query *query);
/* Finds the reference that a path takes from one object to another. Its label's text lasts. */
bool reference_between(struct snapshot *snapshot, uint32_t source, uint32_t target,
                       struct reference *reference);
/* "strong", "weak" or "guessed". */
const char *reference_kind_name(enum edge_kind kind);
/* Appends the attribute, index, key or variable alone, with no punctuation. */
void reference_append_name(struct text *text, const struct label *label);

#endif
