/* Lays a listing out on the terminal, at whatever size that has. */
#ifndef ANALYZER_BROWSE_DRAW_H
#define ANALYZER_BROWSE_DRAW_H

#include "analyzer/browse/feed.h"
#include "analyzer/browse/listing.h"
#include "analyzer/browse/terminal.h"

/* How many rows there is room for. */
size_t draw_page_length(const struct listing *listing);
/* Scrolls the listing to its cursor. `status` is for the last line, or "" for the keys. Without a
 * listing there is only that. */
void draw_screen(const struct terminal *terminal, const struct feed *feed, struct browsed *subject,
                 struct listing *listing, const char *status);

#endif
