/* --children: a snapshot of each Python process of a tree, in a directory. */
#ifndef DUMPER_CHILDREN_H
#define DUMPER_CHILDREN_H

#include "dumper/options.h"

/* Pauses one process at a time. Each failure is reported as it happens and the rest are still
 * dumped; then the whole fails. */
bool children_run(const struct options *options, struct error *error);

#endif
