#include "analyzer/analysis/objects/owners.h"

#include <string.h>

#include "schema/read/holders.h"

#define MOST_VARIABLES 16

struct owner {
    const char *pattern;
    uint32_t route;
    bool is_container;
    bool is_variable;
};

typedef VEC(struct owner) vec_owners;

static int compare_owners(const void *first, const void *second)
{
    const struct owner *a = first;
    const struct owner *b = second;
    if (a->is_container != b->is_container)
        return COMPARE(b->is_container, a->is_container);
    return a->is_variable != b->is_variable ? COMPARE(b->is_variable, a->is_variable)
                                            : strcmp(a->pattern, b->pattern);
}

void owners_add(vec_patterns *patterns, const char *pattern)
{
    vec_each (known, patterns)
        if (string_equal(*known, pattern))
            return;
    vec_push(patterns, pattern);
}

static vec_owners holder_owners(struct snapshot *snapshot, uint32_t holder)
{
    vec_owners owners = {0};
    AUTO_VEC vec_u32 holders = snapshot_owners(snapshot, holder);
    struct holder_row row;
    vec_each (owner, &holders)
        if (snapshot_holder(snapshot, *owner, &row))
            vec_push(&owners, (struct owner){routes_text(snapshot->routes, row.route), row.route,
                                             row.entries > 0 && *owner != holder,
                                             (row.flags & HOLDER_VARIABLE) != 0});
    vec_sort(&owners, compare_owners);
    return owners;
}

/* True for a module or a class, and with `or_instance` for any object with a name of its own. */
static bool is_scope(struct snapshot *snapshot, uint32_t object, bool or_instance)
{
    struct holder_row row;
    return snapshot_holder(snapshot, snapshot_object(snapshot, object).holder, &row) &&
           ((row.flags & HOLDER_OVERHEAD) || (or_instance && !(row.flags & HOLDER_PLURAL)));
}

/* The routes of the globals, attributes and running frames' locals that refer to it. */
static vec_u32 find_variables(struct snapshot *snapshot, uint32_t object, bool of_instances)
{
    vec_u32 routes = {0};
    AUTO_PATHFINDER finder = {.snapshot = snapshot};
    AUTO_CURSOR struct reference_cursor references = snapshot_references_to(snapshot, object);
    struct reference_row reference;
    for (int i = 0; i < SNAPSHOT_MOST_REFERRERS && references_next(&references, &reference); i++) {
        if (reference.label.form != LABEL_ATTRIBUTE || reference.kind == EDGE_WEAK)
            continue;
        uint32_t scope = snapshot_dict_owner(snapshot, reference.source);
        scope = scope != NONE ? scope : reference.source;
        if (is_scope(snapshot, scope, of_instances))
            vec_push(&routes,
                     label_extend_pattern(snapshot->routes, path_pattern(&finder, scope).route,
                                          &reference.label));
    }
    AUTO_CURSOR struct root_cursor roots = snapshot_roots_of(snapshot, object);
    for (struct root_row root; routes.count < MOST_VARIABLES && roots_next(&roots, &root);)
        if (root.kind == ROOT_FRAME && root.route != NONE &&
            routes_get(snapshot->routes, root.route)->hop.kind == HOP_ATTRIBUTE)
            vec_push(&routes, root.route);
    routes.count = MIN(routes.count, MOST_VARIABLES);
    return routes;
}

/* An owner that has a variable for the object is named by that. */
static bool has_variable(const struct routes *routes, const struct owner *owner,
                         const vec_u32 *variables)
{
    vec_each (variable, variables)
        if (!owner->is_container && routes_get(routes, *variable)->parent == owner->route)
            return true;
    return false;
}

void owners_of_object(struct snapshot *snapshot, uint32_t object, vec_patterns *patterns)
{
    struct object_row row = snapshot_object(snapshot, object);
    struct holder_row holder;
    if (!snapshot_holder(snapshot, row.holder, &holder) || (holder.flags & HOLDER_OVERHEAD))
        return;
    bool is_named = (holder.flags & (HOLDER_JOINT | HOLDER_VARIABLE)) != 0;
    if (!is_named && (row.dominator != NONE || row.parent == NONE))
        return;
    AUTO_VEC vec_owners owners = holder_owners(snapshot, row.holder);
    /* What can be emptied is freed that way, however many objects have it as an attribute. */
    bool is_bulk = holder.entries == 0 && row.size > row.retained / 2;
    AUTO_VEC vec_u32 variables =
        find_variables(snapshot, object, is_named && (is_bulk || (holder.flags & HOLDER_JOINT)));
    AUTO_VEC vec_patterns found = {0};
    if (!is_named && routes_get(snapshot->routes, holder.route)->hop.kind == HOP_ITEM) {
        AUTO_PATHFINDER finder = {.snapshot =
                                      snapshot}; /* an entry that is in a running frame too */
        owners_add(&found, routes_text(snapshot->routes, path_pattern(&finder, row.parent).route));
    }
    vec_each (owner, &owners)
        if (!has_variable(snapshot->routes, owner, &variables))
            owners_add(&found, owner->pattern);
    vec_each (variable, &variables) /* The objects under it can point back at it. */
        if (*variable == holder.route ||
            !routes_begins_with(snapshot->routes, *variable, holder.route))
            owners_add(&found, routes_text(snapshot->routes, *variable));
    for (size_t i = 0; i < found.count && (found.count > 1 || owners.count > 0); i++)
        owners_add(patterns, found.items[i]);
}

const struct path_step *owners_on_path(struct snapshot *snapshot, const struct path *path,
                                       vec_patterns *patterns)
{
    for (size_t i = path->steps.count; i-- > 0;) {
        owners_of_object(snapshot, path->steps.items[i].object, patterns);
        if (patterns->count > 0)
            return &path->steps.items[i];
    }
    return NULL;
}
