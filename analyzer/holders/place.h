/* Where in the source to look for a holder. */
#ifndef ANALYZER_HOLDERS_PLACE_H
#define ANALYZER_HOLDERS_PLACE_H

#include "analyzer/holders/tree.h"

/* Its own definition, or else that of the nearest function or variable above it. */
struct detail holder_place(const struct holder_tree *tree, uint32_t index);

#endif
