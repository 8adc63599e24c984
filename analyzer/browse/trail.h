/* The listings that the user has opened, to go back through; and the way to the same place in a
 * later snapshot. */
#ifndef ANALYZER_BROWSE_TRAIL_H
#define ANALYZER_BROWSE_TRAIL_H

#include "analyzer/browse/listing.h"

/* A zeroed one is empty. Otherwise it starts with the findings. */
struct trail {
    VEC(struct listing) listings;
};

static inline struct listing *trail_here(const struct trail *trail)
{
    return vec_last(&trail->listings);
}

/* It is sorted as the one before was, if the user chose that. */
void trail_open(struct trail *trail, struct browsed *subject, struct spot spot, const char *word);
void trail_go_back(struct trail *trail);
void trail_free(struct trail *trail);

/* A listing's place, in terms that outlast its snapshot. */
struct bookmark {
    enum spot_kind kind;
    bool has_id;
    uint32_t route; /* of a holder */
    struct text type;
    uint64_t address; /* of an object */
    struct text word;
    struct text row; /* the name at the cursor */
    enum listing_order order;
    size_t top;
};

typedef VEC(struct bookmark) vec_bookmarks;

/* Empties the trail into bookmarks. */
vec_bookmarks trail_put_away(struct trail *trail, const struct browsed *subject);
/* Opens as many of those as the subject has, and frees them. Its snapshots share their routes with
 * the earlier ones. */
void trail_take_up(struct trail *trail, struct browsed *subject, vec_bookmarks *bookmarks);

#endif
