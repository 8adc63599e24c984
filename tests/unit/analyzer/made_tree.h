/* Holder trees that are made from a few rows, with no snapshot. */
#ifndef TESTS_UNIT_ANALYZER_MADE_TREE_H
#define TESTS_UNIT_ANALYZER_MADE_TREE_H

#include "analyzer/analysis/holders/merge.h"
#include "tests/unit/unit.h"

/* All the lists of a test program share these, as snapshots do. */
static struct routes made_routes;

/* `row` gives the type, the flags and the measures; one object unless it says otherwise. */
#define add(made, parent, path, ...) made_add(made, parent, path, (struct holder_row){__VA_ARGS__})

static inline uint32_t made_add(struct holder_list *made, uint32_t parent, const char *path,
                                struct holder_row row)
{
    row.parent = parent;
    row.route = routes_guess(&made_routes, path);
    const struct route *route = routes_get(&made_routes, row.route);
    row.form = route->parent == NONE         ? -1
               : route->hop.kind == HOP_ITEM ? LABEL_INDEX
                                             : LABEL_ATTRIBUTE;
    row.flags |= notation_has_wildcard(path) ? HOLDER_PLURAL : 0;
    row.count = MAX(row.count, 1);
    row.example = row.referent = NONE;
    row.detail = row.variable = NO_DETAIL;
    vec_push(&made->rows, row);
    return (uint32_t)made->rows.count - 1;
}

static inline uint32_t add_module(struct holder_list *made, const char *name)
{
    return add(made, NONE, name, .type = "module", .flags = HOLDER_OVERHEAD, .size = 100);
}

/* A list of so many items of 1,000 bytes. Returns the holder of the items. */
static inline uint32_t add_list(struct holder_list *made, uint32_t parent, const char *path,
                                unsigned flags, int64_t items)
{
    uint32_t list = add(made, parent, path, .type = "list", .flags = flags, .size = 8 * items,
                        .entries = items);
    AUTO_TEXT each = {0};
    text_printf(&each, "%s[*]", path);
    return add(made, list, text_string(&each), .type = "bytes", .count = items,
               .size = 1000 * items);
}

/* Makes the holder that was added last a joint one. */
static inline void share(struct holder_list *made, uint32_t first, uint32_t second)
{
    struct holder_row *row = vec_last(&made->rows);
    row->flags |= HOLDER_JOINT;
    row->first_owner = (uint32_t)made->owners.count;
    row->owner_count = 2;
    vec_push(&made->owners, first);
    vec_push(&made->owners, second);
}

/* `before` may be NULL. */
static inline struct holder_tree tree_of(const struct holder_list *before,
                                         const struct holder_list *now)
{
    struct tree_merger merger = merger_start(&made_routes, before != NULL ? 2 : 1);
    merger_add(&merger, now, &(struct moves){0});
    if (before != NULL)
        merger_add(&merger, before, &(struct moves){0});
    return merger_finish(&merger);
}

#endif
