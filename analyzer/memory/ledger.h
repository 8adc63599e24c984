/* The ledger of resident bytes, and the sentence that other commands add when the memory, or its
 * growth, is not in Python objects. */
#ifndef ANALYZER_MEMORY_LEDGER_H
#define ANALYZER_MEMORY_LEDGER_H

#include "analyzer/report.h"
#include "schema/reader.h"

struct category {
    const char *name;
    const char *meaning;
    const char *remedy; /* NULL where there is no usual one */
};

/* Never NULL: an unknown category has no meaning. */
const struct category *ledger_category(const char *name);

/* Says so, and gives programs "outside_objects", if most of the memory of `last` is outside Python
 * objects; or, unless `first` is NULL, most of the growth since then. */
void ledger_say_outside(struct report *report, struct snapshot *first, struct snapshot *last);
/* The same for one snapshot, without pointing the reader to the ledger. */
void ledger_say_remedy(struct report *report, struct snapshot *snapshot);

#endif
