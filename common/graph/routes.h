/* A route is a written path or pattern, kept as its hops: a shorter route and one hop more. Routes
 * that print alike have one id. NONE is the empty route. A zeroed table is ready. */
#ifndef COMMON_GRAPH_ROUTES_H
#define COMMON_GRAPH_ROUTES_H

#include "common/graph/notation.h"
#include "common/map.h"

struct route {
    uint32_t parent; /* an earlier route, or NONE */
    uint32_t start;  /* the route of its first hop alone */
    struct hop hop;  /* the last */
    size_t length;   /* of its text */
    uint64_t hash;   /* of its text */
    char *text;      /* NULL until it is asked for */
};

struct routes {
    VEC(struct route) list;
    struct map by_hash;
};

#define AUTO_ROUTES CLEANUP(routes_free) struct routes

void routes_free(struct routes *routes);

/* These return a route's id, and add it to the table if it is new. */
uint32_t routes_extend(struct routes *routes, uint32_t route, struct hop hop);
/* Each part of a dotted name is a hop, so that app.models goes on from app. */
uint32_t routes_extend_by_module(struct routes *routes, uint32_t route, const char *name);
/* `onto`, and then the hops that `route` has beyond its beginning `after`. */
uint32_t routes_graft(struct routes *routes, uint32_t onto, uint32_t route, uint32_t after);
/* For text whose hops were not kept. The route prints as the text, whatever that is. */
uint32_t routes_guess(struct routes *routes, const char *text);

/* For each route so far, the one that has its hops as hop_in_family gives them. The caller frees
 * the array. */
uint32_t *routes_families(struct routes *routes);

/* Good until the next route is added; its strings last as long as the table. Not for NONE. */
static inline const struct route *routes_get(const struct routes *routes, uint32_t route)
{
    return &routes->list.items[route];
}

static inline struct hop routes_first_hop(const struct routes *routes, uint32_t route)
{
    return routes_get(routes, routes_get(routes, route)->start)->hop;
}

/* True if `route` is `beginning`, or goes on from it. */
bool routes_begins_with(const struct routes *routes, uint32_t route, uint32_t beginning);
void routes_append(struct text *text, const struct routes *routes, uint32_t route);
/* The same as a string, which lasts as long as the table. */
const char *routes_text(struct routes *routes, uint32_t route);
/* How much of the route's text is that of `above`: 0 unless it goes on from there. */
size_t routes_shared_length(const struct routes *routes, uint32_t route, uint32_t above);
/* Returns what follows the route in `path`, or NULL if that doesn't begin with its hops, each as
 * hop_match takes it. */
const char *routes_match(const struct routes *routes, uint32_t route, const char *path);

#endif
