/* The formats of other tools. The caller checks the stream
 * and the snapshot for errors. commands/export.c has the table of them. */
#ifndef ANALYZER_EXPORT_EXPORT_H
#define ANALYZER_EXPORT_EXPORT_H

#include <stdio.h>

#include "schema/read/snapshot.h"

/* The strings are NULL unless they were given. A format ignores what it has no use for. */
struct export_order {
    struct snapshot *snapshot;
    const char *by;     /* "holder" or "site" */
    const char *object; /* an OBJ */
    const char *type;
    bool native; /* count native bytes with sizes */
    size_t limit;
    const struct text *warnings; /* lines */
};

typedef bool exporter(const struct export_order *order, FILE *out, struct error *error);

/* A gzipped profile.proto. */
exporter export_pprof;
/* V8's JSON, with every object and reference. */
exporter export_heapsnapshot;
/* A line for each stack, with its bytes. */
exporter export_folded;
/* A Graphviz drawing of the paths to an object, to a type's instances, or to the suspects. */
exporter export_dot;

#endif
