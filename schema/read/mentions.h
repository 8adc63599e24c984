/* The lines of code that name a holder's objects. Format 1 has none. */
#ifndef SCHEMA_READ_MENTIONS_H
#define SCHEMA_READ_MENTIONS_H

#include "schema/read/objects.h"

struct mention_row {
    struct detail_row place; /* its name is the function's */
    enum use_kind use;
    const char *method; /* the one that the line calls, or "" */
    bool guessed;       /* only an attribute's name ties it to the holder */
};

typedef VEC(struct mention_row) vec_mention_rows;
/* The likeliest writer comes first. The caller frees the list. */
vec_mention_rows snapshot_mentions(struct snapshot *snapshot, uint32_t holder);

#endif
