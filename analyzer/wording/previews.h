/* Objects on one line, much as repr() would have them. Where a snapshot has no values, a type and a
 * length stand for each: `(str[3], str[11])` for `('GET', '/users/1042')`. */
#ifndef ANALYZER_WORDING_PREVIEWS_H
#define ANALYZER_WORDING_PREVIEWS_H

#include "analyzer/analysis/objects/entries.h"
#include "common/text.h"

/* Small containers and instances are opened, a few levels deep. */
void append_preview(struct text *text, struct snapshot *snapshot, uint32_t object);
/* Appends nothing for an entry of a set. */
void append_key_preview(struct text *text, struct snapshot *snapshot,
                        const struct container_entry *entry);
/* What some objects have in common, as in `('GET' | 'PUT', 'user-*')`. There is at least one. */
void append_likeness(struct text *text, struct snapshot *snapshot, const vec_u32 *objects);

/* The same for at least one text, without quotes: what they all start and end with, in whole words,
 * and a star between. */
void append_common_ends(struct text *text, const char *const *texts, size_t count);

#endif
