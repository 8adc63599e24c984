/* The listings of single objects: a holder's, what one refers to, and what refers to it. */
#include "analyzer/browse/listing.h"
#include "analyzer/wording/objects.h"
#include "analyzer/wording/previews.h"
#include "common/format.h"

enum {
    MOST_ROWS = 500,
    /* Finding the biggest of more references would take seconds. */
    MOST_SORTED = 200000,
};

static struct listing_row *add_object(struct listing *listing, struct snapshot *snapshot,
                                      uint32_t id)
{
    const struct object_row object = snapshot_object(snapshot, id);
    struct listing_row *row =
        listing_add(listing, (struct spot){SPOT_OBJECT, id},
                    (struct row_figures){object.retained, object.native, 0, MAX(object.length, 0)});
    append_preview(&row->note, snapshot, id);
    return row;
}

static void list_instances(struct listing *listing, struct browsed *subject)
{
    AUTO_CURSOR struct object_cursor cursor =
        snapshot_largest_held(subject->last, listing->spot.id, MOST_ROWS);
    for (struct object_outline object; objects_next(&cursor, &object);) {
        struct listing_row *row = add_object(listing, subject->last, object.id);
        text_append(&row->name,
                    format_address(snapshot_object(subject->last, object.id).address).text);
    }
    const int64_t count = holder_latest(&subject->ranking.tree, listing->spot.id)->count;
    if (count > MOST_ROWS)
        text_printf(&listing->remark, "The biggest %d of %s.", MOST_ROWS, format_count(count).text);
}

static const char *mark_of(const struct reference_row *reference)
{
    return reference->kind == EDGE_WEAK ? "  (weak)" : guess_mark(reference->kind == EDGE_GUESSED);
}

static void list_references(struct listing *listing, struct snapshot *snapshot)
{
    const uint32_t id = listing->spot.id;
    const int64_t count = snapshot_count_references_from(snapshot, id);
    AUTO_CURSOR struct reference_cursor cursor = count <= MOST_SORTED
                                                     ? snapshot_references_by_size(snapshot, id)
                                                     : snapshot_references_from(snapshot, id);
    for (struct reference_row reference;
         listing->rows.count < MOST_ROWS && references_next(&cursor, &reference);) {
        struct listing_row *row = add_object(listing, snapshot, reference.target);
        label_append_path(&row->name, &reference.label);
        text_append(&row->name, mark_of(&reference));
    }
    if (count > MOST_ROWS)
        text_printf(&listing->remark, "The %s %d of %s references.",
                    count <= MOST_SORTED ? "biggest" : "first", MOST_ROWS,
                    format_count(count).text);
    else if (count == 0)
        text_append(&listing->remark, "It refers to no object. r lists what refers to it.");
}

static void list_referrers(struct listing *listing, struct browsed *subject)
{
    struct snapshot *snapshot = subject->last;
    AUTO_CURSOR struct root_cursor roots = snapshot_roots_of(snapshot, listing->spot.id);
    for (struct root_row root; listing->rows.count < MOST_ROWS && roots_next(&roots, &root);) {
        struct listing_row *row =
            listing_add(listing, (struct spot){SPOT_NONE, NONE}, (struct row_figures){0});
        text_append(&row->name, routes_text(snapshot->routes, root.route));
        text_append(&row->note, "a root");
    }
    AUTO_CURSOR struct reference_cursor cursor = snapshot_references_to(snapshot, listing->spot.id);
    for (struct reference_row reference; references_next(&cursor, &reference);) {
        if (listing->rows.count == MOST_ROWS) {
            text_printf(&listing->remark, "Only the first %d.", MOST_ROWS);
            break;
        }
        AUTO_TEXT hop = {0};
        label_append_path(&hop, &reference.label);
        struct listing_row *row = add_object(listing, snapshot, reference.source);
        spot_append_path(&row->name, subject, row->leads_to);
        text_truncate(&row->note, 0);
        text_printf(&row->note, "%s, by %s%s", snapshot_object(snapshot, reference.source).type,
                    text_string(&hop), mark_of(&reference));
    }
}

void listing_fill_objects(struct listing *listing, struct browsed *subject)
{
    text_append(&listing->title, listing->spot.kind == SPOT_REFERRERS ? "What refers to " : "");
    spot_append_path(&listing->title, subject, listing->spot);
    if (subject->last->facts.brief)
        text_append(&listing->remark, "For single objects, take a snapshot without --brief.");
    else if (listing->spot.kind == SPOT_INSTANCES)
        list_instances(listing, subject);
    else if (listing->spot.kind == SPOT_OBJECT)
        list_references(listing, subject->last);
    else
        list_referrers(listing, subject);
}
