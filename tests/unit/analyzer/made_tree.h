/* Holder trees that are made from a few rows, with no snapshot. */
#ifndef TESTS_UNIT_ANALYZER_MADE_TREE_H
#define TESTS_UNIT_ANALYZER_MADE_TREE_H

#include "analyzer/analysis/holders/merge.h"
#include "tests/unit/unit.h"

/* One snapshot's holders. */
struct made_list {
    struct holder_list list;
    struct routes routes;
};

static inline void made_list_free(struct made_list *made)
{
    holder_list_free(&made->list);
    routes_free(&made->routes);
}

#define AUTO_MADE_LIST CLEANUP(made_list_free) struct made_list

/* `row` gives the type, the flags and the measures; one object unless it says otherwise. */
#define add(made, parent, path, ...) made_add(made, parent, path, (struct holder_row){__VA_ARGS__})

static inline uint32_t made_add(struct made_list *made, uint32_t parent, const char *path,
                                struct holder_row row)
{
    row.parent = parent;
    row.route = routes_guess(&made->routes, path);
    const struct route *route = routes_get(&made->routes, row.route);
    row.form = route->parent == NONE         ? -1
               : route->hop.kind == HOP_ITEM ? LABEL_INDEX
                                             : LABEL_ATTRIBUTE;
    row.flags |= notation_has_wildcard(path) ? HOLDER_PLURAL : 0;
    row.count = MAX(row.count, 1);
    row.example = NONE;
    row.detail = row.variable = NO_DETAIL;
    vec_push(&made->list.rows, row);
    return (uint32_t)made->list.rows.count - 1;
}

static inline uint32_t add_module(struct made_list *made, const char *name)
{
    return add(made, NONE, name, .type = "module", .flags = HOLDER_OVERHEAD, .size = 100);
}

/* A list of so many items of 1,000 bytes. Returns the holder of the items. */
static inline uint32_t add_list(struct made_list *made, uint32_t parent, const char *path,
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
static inline void share(struct made_list *made, uint32_t first, uint32_t second)
{
    struct holder_row *row = vec_last(&made->list.rows);
    row->flags |= HOLDER_JOINT;
    row->first_owner = (uint32_t)made->list.owners.count;
    row->owner_count = 2;
    vec_push(&made->list.owners, first);
    vec_push(&made->list.owners, second);
}

/* `before` may be NULL. */
static inline struct holder_tree tree_of(const struct made_list *before,
                                         const struct made_list *now)
{
    struct tree_merger merger = merger_start(before != NULL ? 2 : 1);
    merger_add(&merger, &now->list, &now->routes, &(struct map){0});
    if (before != NULL)
        merger_add(&merger, &before->list, &before->routes, &(struct map){0});
    return merger_finish(&merger);
}

#endif
