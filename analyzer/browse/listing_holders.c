/* The listings of findings, holders and types, which a brief snapshot has too. */
#include "analyzer/analysis/process/type_changes.h"
#include "analyzer/browse/listing.h"
#include "analyzer/wording/findings.h"
#include "analyzer/wording/objects.h"
#include "common/format.h"

static void append_what(struct text *note, const struct holder_tree *tree, uint32_t index)
{
    const struct holder_node *holder = &tree->holders.items[index];
    const struct measure *own = holder_latest(tree, index);
    if (own->count > 1)
        append_instances(note, format_count(own->count).text, holder->type);
    else
        text_append(note, holder->type);
    if (own->entries > 0)
        text_printf(note, "%s%s %s", text_length(note) > 0 ? ", " : "",
                    format_count(own->entries).text,
                    holder->flags & HOLDER_THREADS ? "threads"
                    : own->entries == 1            ? "entry"
                                                   : "entries");
    text_append(note, guess_mark(holder->flags & HOLDER_GUESSED));
}

static void add_holder(struct listing *listing, const struct browsed *subject, uint32_t index,
                       bool in_full)
{
    const struct holder_tree *tree = &subject->ranking.tree;
    const struct row_figures sum = subject_figures(subject, index);
    if (sum.size + sum.native == 0 && sum.growth == 0)
        return;
    struct listing_row *row = listing_add(listing, (struct spot){SPOT_HOLDER, index}, sum);
    const char *hops = holder_hops(tree, index);
    text_append(&row->name,
                in_full || *hops == '\0' ? holder_path(tree, &tree->holders.items[index]) : hops);
    append_what(&row->note, tree, index);
}

/* The finding that starts here, or NONE. One can start in many places, as a family does. */
static uint32_t finding_started(const struct ranking *ranking, uint32_t holder)
{
    const uint32_t parent = ranking->tree.holders.items[holder].parent;
    const uint32_t *finding_of = ranking->findings.finding_of;
    return parent == NONE || finding_of[parent] != finding_of[holder] ? finding_of[holder] : NONE;
}

static void list_findings(struct listing *listing, const struct browsed *subject)
{
    const struct ranking *ranking = &subject->ranking;
    const struct holder_tree *tree = &ranking->tree;
    AUTO_FREE struct row_figures *sums = NEW_ARRAY(NULL, struct row_figures, tree->holders.count);
    AUTO_FREE uint32_t *starts = NEW_ARRAY(NULL, uint32_t, tree->holders.count);
    struct row_figures all = {0};
    for (uint32_t i = 0; i < tree->holders.count; i++) {
        const struct measure *own = holder_latest(tree, i);
        const uint32_t number = ranking->findings.finding_of[i];
        struct row_figures *both[] = {&all, number < tree->holders.count ? &sums[number] : NULL};
        for (size_t k = 0; k < COUNT_OF(both) && both[k] != NULL; k++) {
            both[k]->size += own->size;
            both[k]->native += own->native;
            both[k]->count += own->count;
        }
        if (finding_started(ranking, i) != NONE)
            starts[number]++;
        all.growth +=
            tree->holders.items[i].parent == NONE ? subject_figures(subject, i).growth : 0;
    }
    vec_each (entry, &ranking->notable) {
        const struct finding *finding = *entry;
        const struct outline outline = outline_make(&ranking->findings, finding);
        const struct spot spot = {starts[finding->number] > 1 ? SPOT_FINDING : SPOT_HOLDER,
                                  finding->head};
        struct listing_row *row = listing_add(listing, spot, sums[finding->number]);
        row->figures.growth = subject->base != NULL ? finding->weight : 0;
        row->finding = finding;
        text_append(&row->name, outline.name);
        finding_append_what(&row->note, &outline);
    }
    text_append(&listing_add(listing, (struct spot){SPOT_HOLDER, NONE}, all)->name, "All holders");
    text_append(&listing->title, subject->base != NULL ? "What grew" : "What holds the memory");
    if (ranking->notable.count == 0)
        text_printf(&listing->remark, "No holder %s %s or more.",
                    subject->base != NULL ? "changed by" : "has",
                    format_bytes(ranking->least).text);
}

static void add_own_objects(struct listing *listing, const struct browsed *subject, uint32_t index)
{
    const struct holder_tree *tree = &subject->ranking.tree;
    const struct holder_node *holder = &tree->holders.items[index];
    const struct measure *own = holder_latest(tree, index);
    const struct measure change = holder_change(tree, index);
    if (measure_weight(own) == 0)
        return;
    const struct spot spot = holder->example == NONE ? (struct spot){SPOT_NONE, NONE}
                             : own->count == 1       ? (struct spot){SPOT_OBJECT, holder->example}
                                                     : (struct spot){SPOT_INSTANCES, index};
    struct listing_row *row = listing_add(
        listing,
        subject->last->facts.brief && spot.kind != SPOT_NONE ? (struct spot){SPOT_INSTANCES, index}
                                                             : spot,
        (struct row_figures){own->size, own->native,
                             subject->base != NULL ? measure_weight(&change) : 0, own->count});
    text_append(&row->name, own->count > 1 ? "themselves" : "itself");
    append_what(&row->note, tree, index);
}

static void list_below(struct listing *listing, const struct browsed *subject, uint32_t index)
{
    const struct holder_tree *tree = &subject->ranking.tree;
    for (uint32_t i = 0; i < tree->holders.count; i++)
        if (tree->holders.items[i].parent == index)
            add_holder(listing, subject, i, false);
    if (index != NONE)
        add_own_objects(listing, subject, index);
    text_append(&listing->title,
                index != NONE ? holder_path(tree, &tree->holders.items[index]) : "All holders");
}

static void list_starts(struct listing *listing, const struct browsed *subject, uint32_t head)
{
    const struct ranking *ranking = &subject->ranking;
    const struct holder_tree *tree = &ranking->tree;
    const uint32_t number = ranking->findings.finding_of[head];
    for (uint32_t i = 0; i < tree->holders.count; i++)
        if (number != NONE ? finding_started(ranking, i) == number : i == head)
            add_holder(listing, subject, i, true);
    text_printf(&listing->title, "The holders of the finding %s",
                holder_path(tree, &tree->holders.items[head]));
}

static void list_types(struct listing *listing, const struct browsed *subject)
{
    AUTO_VEC vec_type_changes changes = type_changes_find(subject->base, subject->last);
    vec_each (change, &changes) {
        const int64_t growth =
            subject->base != NULL ? type_change_size(change) + type_change_native(change) : 0;
        if (change->now.count == 0 && growth == 0)
            continue;
        struct listing_row *row = listing_add(
            listing, (struct spot){SPOT_TYPE, NONE},
            (struct row_figures){change->now.size, change->now.native, growth, change->now.count});
        text_append(&row->name, change->now.name);
        text_printf(&row->note, "%s object%s", format_count(change->now.count).text,
                    plural(change->now.count));
    }
    text_append(&listing->title, "Types, by their own bytes");
}

static void list_matches(struct listing *listing, const struct browsed *subject)
{
    const struct holder_tree *tree = &subject->ranking.tree;
    const char *word = text_string(&listing->word);
    const bool is_type = listing->spot.kind == SPOT_TYPE;
    for (uint32_t i = 0; i < tree->holders.count; i++) {
        const struct holder_node *holder = &tree->holders.items[i];
        if (is_type ? string_equal(holder->type, word)
                    : strcasestr(holder->type, word) != NULL ||
                          strcasestr(holder_path(tree, holder), word) != NULL)
            add_holder(listing, subject, i, true);
    }
    text_printf(&listing->title, is_type ? "Holders of %s" : "Holders that match %s", word);
    if (listing->rows.count == 0)
        text_append(&listing->remark, is_type ? "Each of them is too small to be listed."
                                              : "No path and no type has that.");
}

void listing_fill_holders(struct listing *listing, const struct browsed *subject)
{
    if (listing->spot.kind == SPOT_FINDINGS)
        list_findings(listing, subject);
    else if (listing->spot.kind == SPOT_FINDING)
        list_starts(listing, subject, listing->spot.id);
    else if (listing->spot.kind == SPOT_HOLDER)
        list_below(listing, subject, listing->spot.id);
    else if (listing->spot.kind == SPOT_TYPES)
        list_types(listing, subject);
    else
        list_matches(listing, subject);
}
