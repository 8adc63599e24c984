/* A snapshot's references and roots. */
#ifndef SCHEMA_READ_REFERENCES_H
#define SCHEMA_READ_REFERENCES_H

#include "common/graph/label.h"
#include "schema/read/snapshot.h"

struct reference_row {
    uint32_t source;
    uint32_t target;
    int64_t ord; /* its place among those of its source */
    enum edge_kind kind;
    struct label label; /* from a cursor, its text is good until the next row */
};

struct reference_cursor {
    struct query query;
};

bool references_next(struct reference_cursor *cursor, struct reference_row *reference);

/* All, in the order of their sources. */
struct reference_cursor snapshot_references(struct snapshot *snapshot);
/* An object's, in its own order; or only the one at that place in it. */
struct reference_cursor snapshot_references_from(struct snapshot *snapshot, uint32_t source);
struct reference_cursor snapshot_reference_number(struct snapshot *snapshot, uint32_t source,
                                                  int64_t ord);
/* An object's from that place on; and their number. */
struct reference_cursor snapshot_references_onwards(struct snapshot *snapshot, uint32_t source,
                                                    int64_t ord);
int64_t snapshot_count_references_from(struct snapshot *snapshot, uint32_t source);
/* An object's, those to what weighs most first. */
struct reference_cursor snapshot_references_by_size(struct snapshot *snapshot, uint32_t source);
/* At most so many of an object's and its __dict__'s. */
struct reference_cursor snapshot_references_with_dict(struct snapshot *snapshot, uint32_t source,
                                                      size_t most);
struct reference_cursor snapshot_references_to(struct snapshot *snapshot, uint32_t target);

/* Finds the reference that a path takes from one object to another. */
bool snapshot_reference_between(struct snapshot *snapshot, uint32_t source, uint32_t target,
                                struct reference_row *reference);
/* The object whose __dict__ this is, or NONE. */
uint32_t snapshot_dict_owner(struct snapshot *snapshot, uint32_t dict);
/* The value of an object's attribute, or NONE. It looks at only so many as to be quick for a huge
 * container, and so can miss one of an object that has very many. */
uint32_t snapshot_attribute(struct snapshot *snapshot, uint32_t object, const char *name);
/* Adds each object's number of references to its entry in `counts`, and returns their sum. */
uint64_t snapshot_count_references(struct snapshot *snapshot, uint32_t *counts);

/* References without their labels, for loading a graph. */
struct edge_row {
    uint32_t source;
    uint32_t target;
    uint8_t form;
};

struct edge_cursor {
    struct query query;
};

/* Those of the objects from `first` to `last`, in that order. */
struct edge_cursor snapshot_edges(struct snapshot *snapshot, uint32_t first, uint32_t last);
bool edges_next(struct edge_cursor *cursor, struct edge_row *edge);

struct root_row {
    uint32_t object;
    enum root_kind kind;
    uint32_t route; /* how a path from it starts */
};

struct root_cursor {
    struct query query;
};

/* All of the kinds up to `last`, in the order of their objects. */
struct root_cursor snapshot_roots(struct snapshot *snapshot, enum root_kind last);
/* An object's, starting with the one that its path uses. */
struct root_cursor snapshot_roots_of(struct snapshot *snapshot, uint32_t object);
bool roots_next(struct root_cursor *cursor, struct root_row *root);

#endif
