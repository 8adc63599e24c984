/* pyheapq browse: the keys, and what they do. */
#ifndef ANALYZER_BROWSE_BROWSE_H
#define ANALYZER_BROWSE_BROWSE_H

#include "analyzer/browse/feed.h"
#include "analyzer/render/answer.h"

/* Runs until the user leaves, and then says the path that the cursor was on. The feed has only its
 * names and its base. It fails before it takes the terminal, or not at all. */
bool browse_run(struct feed *feed, struct answer *answer, struct error *error);

#endif
