/* What a watch tells of holders and findings: the lines that changed their containers, and those
 * that made their objects. */
#ifndef ANALYZER_ANALYSIS_HOLDERS_WRITERS_H
#define ANALYZER_ANALYSIS_HOLDERS_WRITERS_H

#include "analyzer/analysis/holders/findings.h"
#include "schema/read/watch.h"

/* The watched objects of one holder; or one object, if its holder only gathers small things up. */
struct watched_group {
    struct watched_row first; /* with the sum of their changes, and their longest time */
    bool is_gathered;
    int64_t objects;
    int64_t net; /* of all the writes */
    int64_t added;
    vec_writer_rows writers;
};

typedef VEC(struct watched_group) vec_watched_groups;
#define AUTO_WATCHED_GROUPS CLEANUP(watched_groups_free) vec_watched_groups

/* Those of the tree's last snapshot that had writes, with the highest change first. Each has a
 * writer for each line, or for each stack; the highest net change first. */
vec_watched_groups watched_groups_load(const struct holder_tree *tree, bool by_stack);
void watched_groups_free(vec_watched_groups *groups);

/* Joins the rows of each stack, or of each line; a line keeps the stack that changed most. Leaves
 * the highest net change first. */
void writers_join(vec_writer_rows *writers, bool by_stack);
/* The one of those that added most, or NULL. One is passed over if others take out just as much, as
 * with entries for the requests in progress, unless it is the only one that adds. */
const struct writer_row *writers_choose(const vec_writer_rows *writers);

/* The stack that grew a finding: of the outermost container that grew on the way to its bytes, or
 * of one that shares them. Its `writes` are 0 if there is none. */
struct writer_row finding_writer(const struct findings *findings, const struct finding *finding);
/* The stack that most samples have in the finding's heaviest part, or else in the nearest holder
 * above that part. Only for a snapshot that is sampled. */
struct sampled_trace finding_sampled_trace(const struct findings *findings,
                                           const struct finding *finding);

#endif
