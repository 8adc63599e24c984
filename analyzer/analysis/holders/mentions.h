/* Which lines of code to look at for a finding. The snapshot has the lines that name each holder,
 * and this chooses among the holders on the way from the finding's variable down to each part.
 *
 * On that way, the outermost collection that grew is the subject: in `app.BUS.listeners[*].pixels`
 * it is `listeners`. All its lines count, and those of the finding's head. Of the holders inside
 * it, only lines that add to a growing container do. Of others around it, only lines that add, and
 * calls that lead to a function already found, as `BUS.subscribe(view)` does. If the subject has no
 * writer, the next holder outwards takes its place. */
#ifndef ANALYZER_ANALYSIS_HOLDERS_MENTIONS_H
#define ANALYZER_ANALYSIS_HOLDERS_MENTIONS_H

#include "analyzer/analysis/holders/findings.h"
#include "schema/read/mentions.h"

struct finding_mention {
    struct mention_row row;
    uint32_t holder; /* that the line names */
};

struct mentions {
    struct finding_mention list[SNAPSHOT_MAX_MENTIONS]; /* the likeliest writer first */
    size_t count;
};

/* Gives a holder's lines, as snapshot_mentions does. */
typedef vec_mention_rows mention_reader(struct snapshot *snapshot, uint32_t holder);

struct mentions mentions_choose(const struct holder_tree *tree, const struct finding *finding,
                                mention_reader *read);

#endif
