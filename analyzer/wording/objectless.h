/* What is said of a name that findings have, but that is no object's: a library, unknown C memory,
 * threads, or shared buffers. */
#ifndef ANALYZER_WORDING_OBJECTLESS_H
#define ANALYZER_WORDING_OBJECTLESS_H

#include "analyzer/render/answer.h"
#include "schema/read/snapshot.h"

/* The `kind` of a holder with these flags, for programs. */
const char *holder_kind_name(unsigned flags);
/* What it is, in a few words; NULL for objects and for threads. */
const char *holder_kind_meaning(unsigned flags);
/* If `name` is such a holder's, says what it is, gives programs "holder", and returns true. */
bool say_objectless(struct answer *answer, struct snapshot *snapshot, const char *name);

#endif
