#include "analyzer/browse/trail.h"

void trail_open(struct trail *trail, struct browsed *subject, struct spot spot, const char *word)
{
    struct listing listing = {.spot = spot};
    text_append(&listing.word, word);
    listing_fill(&listing, subject);
    if (trail->listings.count > 0 && trail_here(trail)->order > ORDER_SIZE) {
        listing_sort(&listing, trail_here(trail)->order);
        listing.cursor = 0;
    }
    vec_push(&trail->listings, listing);
}

void trail_go_back(struct trail *trail)
{
    if (trail->listings.count > 1)
        listing_free(&vec_pop(&trail->listings));
}

void trail_free(struct trail *trail)
{
    vec_each (listing, &trail->listings)
        listing_free(listing);
    vec_free(&trail->listings);
}

vec_bookmarks trail_put_away(struct trail *trail, const struct browsed *subject)
{
    vec_bookmarks bookmarks = {0};
    vec_each (listing, &trail->listings) {
        const struct spot spot = listing->spot;
        struct bookmark mark = {spot.kind, spot.id != NONE, .order = listing->order,
                                .top = listing->top};
        if (mark.has_id && spot_is_of_holder(spot.kind)) {
            mark.route = subject->ranking.tree.holders.items[spot.id].route;
            text_append(&mark.type, subject->ranking.tree.holders.items[spot.id].type);
        } else if (mark.has_id) {
            const struct object_row object = snapshot_object(subject->last, spot.id);
            mark.address = object.address;
            text_append(&mark.type, object.type);
        }
        SWAP(mark.word, listing->word);
        if (listing_chosen(listing) != NULL)
            text_append(&mark.row, text_string(&listing_chosen(listing)->name));
        vec_push(&bookmarks, mark);
    }
    trail_free(trail);
    return bookmarks;
}

/* Of holders that read the same, it takes the biggest. */
static uint32_t find_again(const struct browsed *subject, const struct bookmark *mark)
{
    const char *type = text_string(&mark->type);
    if (!spot_is_of_holder(mark->kind)) {
        const uint32_t id = snapshot_object_at(subject->last, mark->address);
        return id != NONE && string_equal(snapshot_object(subject->last, id).type, type) ? id
                                                                                         : NONE;
    }
    const struct holder_tree *tree = &subject->ranking.tree;
    uint32_t found = NONE;
    for (uint32_t i = 0; i < tree->holders.count; i++)
        if (tree->holders.items[i].route == mark->route &&
            string_equal(tree->holders.items[i].type, type) &&
            (found == NONE || subject->sums[i].size > subject->sums[found].size))
            found = i;
    return found;
}

static bool reopen(struct trail *trail, struct browsed *subject, const struct bookmark *mark)
{
    const struct spot spot = {mark->kind, mark->has_id ? find_again(subject, mark) : NONE};
    if (mark->has_id && spot.id == NONE)
        return false;
    trail_open(trail, subject, spot, text_string(&mark->word));
    struct listing *listing = trail_here(trail);
    listing_sort(listing, mark->order);
    listing->top = mark->top;
    listing->cursor = 0;
    /* The findings' only row, before there are any, was no choice of the user's. */
    for (size_t i = listing->rows.count; i-- > 0;)
        if (string_equal(text_string(&listing->rows.items[i].name), text_string(&mark->row)) &&
            (mark->kind != SPOT_FINDINGS || listing->rows.items[i].finding != NULL))
            listing->cursor = i;
    return true;
}

void trail_take_up(struct trail *trail, struct browsed *subject, vec_bookmarks *bookmarks)
{
    bool is_there = true;
    vec_each (mark, bookmarks) {
        is_there = is_there && reopen(trail, subject, mark);
        text_free(&mark->type);
        text_free(&mark->word);
        text_free(&mark->row);
    }
    vec_free(bookmarks);
    if (trail->listings.count == 0)
        trail_open(trail, subject, (struct spot){SPOT_FINDINGS, NONE}, "");
}
