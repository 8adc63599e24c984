/* Puts a finding into words and cells, the same way for every command. In a tree of several
 * snapshots, counts and sizes are changes. */
#ifndef ANALYZER_HOLDERS_DESCRIBE_H
#define ANALYZER_HOLDERS_DESCRIBE_H

#include "analyzer/holders/findings.h"
#include "analyzer/report.h"

/* clang-format off */
#define FINDING_COLUMNS                                                                            \
    {NULL, "HOLDER", UNIT_PLAIN, false},                                                           \
    {"holder", NULL, UNIT_PLAIN, false},                                                           \
    {"type", NULL, UNIT_PLAIN, false},                                                             \
    {"entries", NULL, UNIT_COUNT, false},                                                          \
    {"file", NULL, UNIT_PLAIN, false},                                                             \
    {"line", NULL, UNIT_PLAIN, false},                                                             \
    {"guessed", NULL, UNIT_PLAIN, false},                                                          \
    {"owners", NULL, UNIT_PLAIN, false},                                                           \
    {"chain", NULL, UNIT_PLAIN, false},                                                            \
    {"parts", NULL, UNIT_PLAIN, false},                                                            \
    {"allocated_at", NULL, UNIT_PLAIN, false}
/* clang-format on */

/* Fills FINDING_COLUMNS, which must end the row. */
void describe_finding(struct section *section, const struct findings *findings,
                      const struct finding *finding);
/* Adds lines under the row: who shares the finding, and where in it the bytes are. */
void describe_parts(struct section *section, const struct findings *findings,
                    const struct finding *finding);
/* Says how much is overhead, and how much is in findings that weigh less than `least`. */
void describe_rest(struct report *report, const struct findings *findings, int64_t least);
/* Says what to try next about this finding. */
void describe_next_step(struct report *report, const struct findings *findings,
                        const struct finding *finding);

#endif
