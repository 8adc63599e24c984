/* The ledger of resident bytes as tables, and the sentence that other answers have when the memory,
 * or its growth, is not in Python objects. */
#ifndef ANALYZER_WORDING_LEDGER_H
#define ANALYZER_WORDING_LEDGER_H

#include "analyzer/render/answer.h"
#include "schema/read/snapshot.h"

/* Says so, and gives programs "outside_objects", if most of the memory of `last` is outside Python
 * objects; or, unless `first` is NULL, most of the growth since then. */
void say_outside(struct answer *answer, struct snapshot *first, struct snapshot *last);
/* Lists the categories, and up to `limit` rows of each kind of detail. If `brief`, only a few rows,
 * and only of the large categories. */
void list_ledger(struct answer *answer, struct snapshot *snapshot, bool brief, size_t limit);

#endif
