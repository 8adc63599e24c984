/* A finding as a row of an answer, the same for every command. */
#ifndef ANALYZER_WORDING_FINDING_ROWS_H
#define ANALYZER_WORDING_FINDING_ROWS_H

#include "analyzer/wording/findings.h"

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
    {"allocated_at", NULL, UNIT_PLAIN, false},                                                     \
    {"kind", NULL, UNIT_PLAIN, false},                                                             \
    {"estimated", NULL, UNIT_PLAIN, false},                                                        \
    {"library", NULL, UNIT_PLAIN, false},                                                          \
    {"stack", NULL, UNIT_PLAIN, false},                                                            \
    {"in_step", NULL, UNIT_PLAIN, false},                                                          \
    {"mentioned_at", NULL, UNIT_PLAIN, false},                                                     \
    {"grown_at", NULL, UNIT_PLAIN, false},                                                         \
    {"sampled", NULL, UNIT_PLAIN, false},                                                          \
    {"samples", NULL, UNIT_COUNT, false}
/* clang-format on */

/* Fills FINDING_COLUMNS. */
void cells_finding(struct section *section, const struct outline *outline);
/* Adds lines under the row: who shares the finding, and where in it the bytes are. */
void asides_finding(struct section *section, const struct outline *outline);
/* Only the lines that tell where to look: what grew in step with it, and the code that grows or
 * names it. */
void asides_leads(struct section *section, const struct outline *outline);

#endif
