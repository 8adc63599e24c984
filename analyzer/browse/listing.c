#include "analyzer/browse/listing.h"

struct listing_row *listing_add(struct listing *listing, struct spot leads_to,
                                struct row_figures figures)
{
    vec_push(&listing->rows, (struct listing_row){.figures = figures,
                                                  .leads_to = leads_to,
                                                  .number = (uint32_t)listing->rows.count});
    return vec_last(&listing->rows);
}

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE(((const struct listing_row *)a)->number,
                   ((const struct listing_row *)b)->number);
}

#define COMPARE_BY(name, figure)                                                                   \
    static int name(const void *first, const void *second)                                         \
    {                                                                                              \
        const struct row_figures *both[] = {&((const struct listing_row *)first)->figures,         \
                                            &((const struct listing_row *)second)->figures};       \
        const int order = COMPARE(figure(both[1]), figure(both[0]));                               \
        return order != 0 ? order : compare_numbers(first, second);                                \
    }
#define WEIGHT_OF(figures) ((figures)->size + (figures)->native)
#define NATIVE_OF(figures) (figures)->native
#define GROWTH_OF(figures) (figures)->growth
#define COUNT_IN(figures) (figures)->count

COMPARE_BY(compare_sizes, WEIGHT_OF)
COMPARE_BY(compare_native, NATIVE_OF)
COMPARE_BY(compare_growth, GROWTH_OF)
COMPARE_BY(compare_counts, COUNT_IN)

static int compare_names(const void *a, const void *b)
{
    const int order = strverscmp(text_string(&((const struct listing_row *)a)->name),
                                 text_string(&((const struct listing_row *)b)->name));
    return order != 0 ? order : compare_numbers(a, b);
}

void listing_sort(struct listing *listing, enum listing_order order)
{
    static int (*const comparisons[ORDER_KINDS])(const void *, const void *) = {
        [ORDER_AS_LISTED] = compare_numbers, [ORDER_SIZE] = compare_sizes,
        [ORDER_NATIVE] = compare_native,     [ORDER_GROWTH] = compare_growth,
        [ORDER_COUNT] = compare_counts,      [ORDER_NAME] = compare_names};
    const struct listing_row *chosen = listing_chosen(listing);
    if (chosen == NULL)
        return;
    const uint32_t number = chosen->number;
    listing->order = order;
    vec_sort(&listing->rows, comparisons[order]);
    for (listing->cursor = 0; listing->rows.items[listing->cursor].number != number;)
        listing->cursor++;
}

void listing_fill(struct listing *listing, struct browsed *subject)
{
    const enum spot_kind kind = listing->spot.kind;
    if (listing_is_text(listing))
        listing_fill_text(listing, subject);
    else if (kind == SPOT_INSTANCES || kind == SPOT_OBJECT || kind == SPOT_REFERRERS)
        listing_fill_objects(listing, subject);
    else
        listing_fill_holders(listing, subject);
    if (kind != SPOT_FINDINGS)
        listing_sort(listing, ORDER_SIZE);
    listing->cursor = 0;
}

void spot_append_path(struct text *path, struct browsed *subject, struct spot spot)
{
    const struct holder_tree *tree = &subject->ranking.tree;
    if (spot.id == NONE)
        return;
    if (spot_is_of_holder(spot.kind)) {
        text_append(path, holder_path(tree, &tree->holders.items[spot.id]));
    } else if (spot.kind == SPOT_OBJECT || spot.kind == SPOT_REFERRERS) {
        AUTO_PATH found = path_find(&subject->finder, spot.id, PATH_HOPS_LISTED);
        text_append(path, text_string(&found.text));
    }
}

void listing_free(struct listing *listing)
{
    vec_each (row, &listing->rows) {
        text_free(&row->name);
        text_free(&row->note);
    }
    vec_free(&listing->rows);
    text_free(&listing->word);
    text_free(&listing->title);
    text_free(&listing->remark);
}
