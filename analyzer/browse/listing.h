/* One screenful and more: the rows of a place in the heap. It knows nothing of the terminal. */
#ifndef ANALYZER_BROWSE_LISTING_H
#define ANALYZER_BROWSE_LISTING_H

#include "analyzer/browse/subject.h"

enum spot_kind {
    SPOT_NONE,
    SPOT_FINDINGS,
    SPOT_FINDING,   /* the places where one starts, if there are several; the id is its head's */
    SPOT_HOLDER,    /* what is below one; with NONE, the top of the tree */
    SPOT_INSTANCES, /* a holder's own objects */
    SPOT_OBJECT,
    SPOT_REFERRERS,
    SPOT_TYPES,
    SPOT_TYPE, /* its holders */
    SPOT_MATCHES,
    /* These are only text. */
    SPOT_LEDGER,
    SPOT_THREADS,
    SPOT_HELP,
};

/* Where a row leads. */
struct spot {
    enum spot_kind kind;
    uint32_t id; /* of a holder in the subject's tree, or of an object */
};

static inline bool spot_is_of_holder(enum spot_kind kind)
{
    return kind == SPOT_FINDING || kind == SPOT_HOLDER || kind == SPOT_INSTANCES;
}

struct listing_row {
    struct text name;
    struct text note;
    struct row_figures figures;
    struct spot leads_to;          /* for SPOT_TYPE, the name is the type's */
    const struct finding *finding; /* or NULL */
    uint32_t number;               /* as it was listed */
};

enum listing_order {
    ORDER_AS_LISTED,
    ORDER_SIZE,
    ORDER_NATIVE,
    ORDER_GROWTH,
    ORDER_COUNT,
    ORDER_NAME,
    ORDER_KINDS,
};

struct listing {
    struct spot spot;
    struct text word; /* the type's name, or what was searched for */
    struct text title;
    struct text remark; /* on what the rows lack */
    VEC(struct listing_row) rows;
    enum listing_order order;
    size_t cursor;
    size_t top; /* the first row that is shown */
};

/* Fills a listing that has only its spot and its word. */
void listing_fill(struct listing *listing, struct browsed *subject);
/* The cursor stays with its row. */
void listing_sort(struct listing *listing, enum listing_order order);
void listing_free(struct listing *listing);

static inline bool listing_is_text(const struct listing *listing)
{
    return listing->spot.kind >= SPOT_LEDGER;
}

/* The row at the cursor, or NULL. */
static inline const struct listing_row *listing_chosen(const struct listing *listing)
{
    return listing->cursor < listing->rows.count && !listing_is_text(listing)
               ? &listing->rows.items[listing->cursor]
               : NULL;
}

/* Appends a spot's path as an OBJ, if it has one. */
void spot_append_path(struct text *path, struct browsed *subject, struct spot spot);

/* For the files that fill them. The row is good until the next. */
struct listing_row *listing_add(struct listing *listing, struct spot leads_to,
                                struct row_figures figures);
void listing_fill_holders(struct listing *listing, const struct browsed *subject);
void listing_fill_objects(struct listing *listing, struct browsed *subject);
void listing_fill_text(struct listing *listing, struct browsed *subject);

#endif
