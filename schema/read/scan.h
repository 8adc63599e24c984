/* Reads every object or reference of a full snapshot, quickly and on several threads.
 *
 * The objects are divided by their ids into parts. A scanner is opened and closed by the thread
 * that has the snapshot. In between, scans of it can run in the calls of scanner_run, which must
 * not otherwise use the snapshot. A scan that meets damage ends early, and the failure is left in
 * the snapshot when the scanner is closed. */
#ifndef SCHEMA_READ_SCAN_H
#define SCHEMA_READ_SCAN_H

#include "common/pool.h"
#include "schema/read/references.h"

/* A few milliseconds of work, of which finding the first row is a hundredth. */
#define SCAN_PART_OBJECTS (1U << 16)

struct scanner;
struct scan;

struct scanner *scanner_open(struct snapshot *snapshot);
/* Like snapshot_damaged, for any thread. `what` is a constant. */
void scanner_damaged(struct scanner *scanner, const char *what);
/* Returns false if anything failed. */
bool scanner_close(struct scanner *scanner);

/* The objects with ids from `first` up to `end`. */
struct scan_part {
    uint32_t first;
    uint32_t end;
};

/* At least one. */
uint32_t scan_part_count(const struct snapshot *snapshot);
struct scan_part scan_part(const struct snapshot *snapshot, uint32_t number);

/* Calls `task` for each part's number. It may scan `other` too, unless that is NULL. */
void scanner_run(struct scanner *scanner, struct scanner *other, pool_task *task, void *context);

#define AUTO_SCAN CLEANUP(scan_close) struct scan *

void scan_close(struct scan **scan);

struct scanned_object {
    uint32_t id;
    unsigned flags;
    uint64_t address;
    int64_t type; /* a type_row's id, unless the snapshot is damaged */
    int64_t size;
    uint32_t dominator; /* or NONE */
    uint32_t parent;    /* the previous object on its best path, or NONE */
};

/* Each of the part's objects, in order. */
struct scan *scan_objects(struct scanner *scanner, struct scan_part part);
bool scan_next_object(struct scan *scan, struct scanned_object *object);
/* The same without `dominator` and `parent`. */
bool scan_next_plain_object(struct scan *scan, struct scanned_object *object);

/* The references of the part's objects, in the order of those. */
struct scan *scan_edges(struct scanner *scanner, struct scan_part part);
bool scan_next_edge(struct scan *scan, struct edge_row *edge);

/* The part's objects that are roots, once for each root. */
struct scan *scan_roots(struct scanner *scanner, struct scan_part part);
bool scan_next_root(struct scan *scan, uint32_t *object);

#endif
