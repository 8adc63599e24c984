/* The ledger of resident bytes as tables, and the sentence that other answers have when the memory,
 * or its growth, is not in Python objects. */
#ifndef ANALYZER_WORDING_LEDGER_H
#define ANALYZER_WORDING_LEDGER_H

#include "analyzer/render/answer.h"
#include "schema/read/snapshot.h"

/* Says so, and gives programs "outside_objects", if most of the memory of `last` is outside Python
 * objects; or, unless `first` is NULL, most of the growth since then. */
void say_outside(struct answer *answer, struct snapshot *first, struct snapshot *last);
/* Says, between `label` and `end`, how much is in use, and what share of that has a holder or a
 * library. Gives programs "used" and "named_share". */
void say_used(struct answer *answer, struct snapshot *snapshot, const char *label, const char *end);
/* If memory in use grew by more than a running process's noise, appends "Memory in use grew by 9.0
 * MiB: +8.0 MiB is malloc_other (...)", and returns true. */
bool append_used_growth(struct text *text, struct snapshot *first, struct snapshot *last);
/* Lists the categories, and up to `limit` rows of each kind of detail. If `brief`, only a few rows,
 * and only of the large categories. */
void list_ledger(struct answer *answer, struct snapshot *snapshot, bool brief, size_t limit);
/* The brief form, for a reader who has the heap's size in view too. Unless `base` is NULL, each
 * category has its change since then. */
void list_ledger_since(struct answer *answer, struct snapshot *base, struct snapshot *snapshot);

#endif
