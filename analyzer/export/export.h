/* The formats of other tools. Each writes the request's one snapshot; the caller checks the stream
 * and the snapshot for errors. commands/export.c has the table of them. */
#ifndef ANALYZER_EXPORT_EXPORT_H
#define ANALYZER_EXPORT_EXPORT_H

#include "analyzer/command.h"

typedef bool exporter(struct request *request, struct report *report, FILE *out,
                      struct error *error);

/* A gzipped profile.proto. */
exporter export_pprof;
/* V8's JSON, with every object and reference. */
exporter export_heapsnapshot;
/* A line for each stack, with its bytes. */
exporter export_folded;
/* A Graphviz drawing of the paths to an object, to a type's instances, or to the suspects. */
exporter export_dot;

#endif
