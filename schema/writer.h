/* Writing a heap as a snapshot. The library makes the schema and the small tables in memory, and
 * the large ones are then bulk-loaded behind them. */
#ifndef SCHEMA_WRITER_H
#define SCHEMA_WRITER_H

#include <sqlite3.h>

#include "common/file.h"
#include "schema/heap.h"

/* The heap must have all that is derived from it. The file is compressed if its name
 * asks for that. The caller commits the output. */
bool snapshot_write(const struct heap *heap, const struct output *output, struct error *error);

/* In writer_small.c: fills the tables that don't grow with the heap. Returns an SQLite code. */
int snapshot_insert_small_tables(const struct heap *heap, sqlite3 *database);

#endif
