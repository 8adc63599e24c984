/* Cells and sentences that several commands have in common. */
#ifndef ANALYZER_CELLS_H
#define ANALYZER_CELLS_H

#include "analyzer/heap/path.h"
#include "analyzer/report.h"

/* clang-format off */
#define OBJECT_COLUMNS                                                                             \
    {"retained", "RETAINED", UNIT_BYTES, false},                                                   \
    {"size", "SIZE", UNIT_BYTES, false},                                                           \
    {"native", "NATIVE", UNIT_BYTES, true},                                                        \
    {"address", "ADDRESS", UNIT_ADDRESS, false},                                                   \
    {"type", "TYPE", UNIT_PLAIN, false}

#define CONTENT_COLUMNS                                                                            \
    {"length", NULL, UNIT_COUNT, false},                                                           \
    {"detail", NULL, UNIT_PLAIN, false},                                                           \
    {"value", NULL, UNIT_PLAIN, false},                                                            \
    {NULL, "WHAT", UNIT_PLAIN, true}

#define REFERENCE_COLUMNS                                                                          \
    {"label", NULL, UNIT_PLAIN, false},                                                            \
    {"hop", NULL, UNIT_PLAIN, false},                                                              \
    {"kind", NULL, UNIT_PLAIN, false},                                                             \
    {NULL, "REFERENCE", UNIT_PLAIN, false}

/* For programs the guess is a key of its own, and for readers a mark after the path. */
#define PATH_COLUMNS(key, heading)                                                                 \
    {key, NULL, UNIT_PLAIN, false},                                                                \
    {"guessed", NULL, UNIT_PLAIN, false},                                                          \
    {NULL, heading, UNIT_PLAIN, false}
/* clang-format on */

/* These fill the columns above. */
void cells_object(struct section *section, const struct object *object);
void cells_content(struct section *section, struct snapshot *snapshot, const struct object *object);
void cells_reference(struct section *section, const struct reference *reference);
void cells_path(struct section *section, const char *path, bool guessed);
void cells_path_of(struct section *section, struct pathfinder *finder, uint32_t object);
/* One cell, with whatever the current row has in this column. A blob is written in hex. */
void cell_from_sql(struct section *section, sqlite3_stmt *statement, int column);

/* What follows a path in a sentence. */
const char *guess_mark(bool guessed);
/* Appends "400 app.Entry", or "400 bytes objects" where the type's name alone would mislead. */
void append_instances(struct text *text, const char *count, const char *type);
/* Says what the object is, in one line, and gives programs its particulars as "object". */
void say_subject(struct report *report, struct pathfinder *finder, const struct object *object);
/* Says whether the collector is on, and its thresholds. */
void say_collector(struct report *report, struct snapshot *snapshot);
/* Lists the roots that hold the object, as "roots". Returns how many there are. */
size_t list_roots(struct report *report, struct snapshot *snapshot, uint32_t object);

#endif
