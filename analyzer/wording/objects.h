/* The cells and sentences that describe objects, references and paths. */
#ifndef ANALYZER_WORDING_OBJECTS_H
#define ANALYZER_WORDING_OBJECTS_H

#include "analyzer/analysis/objects/path.h"
#include "analyzer/render/answer.h"
#include "schema/read/statement.h"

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
void cells_object(struct section *section, const struct object_row *object);
void cells_content(struct section *section, struct snapshot *snapshot,
                   const struct object_row *object);
void cells_reference(struct section *section, const struct reference_row *reference);
void cells_path(struct section *section, const char *path, bool guessed);
void cells_path_of(struct section *section, struct pathfinder *finder, uint32_t object);
/* One cell. A blob is written in hex. */
void cell_datum(struct section *section, struct datum datum);

/* Appends "app.py:11" if the file is known. */
void append_place(struct text *text, const struct detail_row *detail);
/* Appends "parse, app.py:11", or the part that is known. */
void append_detail(struct text *text, const struct detail_row *detail);

/* The stored value of an object without a length, as Python writes it. */
const char *spell_number(const struct object_row *object, const char *value);

/* Appends "3.0 KiB", or "100 MiB (3.0 KiB, and 100 MiB native)". */
void append_weight(struct text *text, int64_t size, int64_t native);

/* What follows a path in a sentence. */
const char *guess_mark(bool guessed);
/* Appends "400 app.Entry", or "400 bytes objects" where the type's name alone would mislead. */
void append_instances(struct text *text, const char *count, const char *type);
/* Finds the object that an OBJ means, says what it is, and gives programs its particulars as
 * "object". */
bool say_subject(struct answer *answer, struct pathfinder *finder, const char *name,
                 struct object_row *object, struct error *error);
/* Says whether the collector is on, and its thresholds. */
void say_collector(struct answer *answer, struct snapshot *snapshot);

#endif
