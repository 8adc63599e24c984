#include "common/graph/routes.h"

#include <string.h>

void routes_free(struct routes *routes)
{
    vec_each (route, &routes->list) {
        memory_free((char *)route->hop.text);
        memory_free(route->text);
    }
    vec_free(&routes->list);
    map_free(&routes->by_hash);
}

static size_t length_of(const struct routes *routes, uint32_t route)
{
    return route != NONE ? routes_get(routes, route)->length : 0;
}

uint32_t routes_extend(struct routes *routes, uint32_t route, struct hop hop)
{
    /* Byte by byte, so that the hash doesn't depend on where the text was cut into hops. */
    uint64_t hash = route != NONE ? routes_get(routes, route)->hash : 0;
    size_t length = length_of(routes, route);
    const char *const pieces[] = {hop_punctuation[hop.kind].open, hop.text,
                                  hop_punctuation[hop.kind].close};
    for (size_t i = 0; i < COUNT_OF(pieces); i++)
        for (const char *at = pieces[i]; *at != '\0'; at++, length++)
            hash = hash_mix(hash + (unsigned char)*at);

    uint32_t *id = map_entry(&routes->by_hash, hash);
    if (*id == NONE) {
        *id = (uint32_t)routes->list.count;
        struct route added = {
            .parent = route,
            .start = route != NONE ? routes_get(routes, route)->start : *id,
            .hop = {hop.kind, memory_copy_string(hop.text)},
            .length = length,
            .hash = hash,
        };
        vec_push(&routes->list, added);
    }
    return *id;
}

uint32_t routes_extend_by_module(struct routes *routes, uint32_t route, const char *name)
{
    AUTO_FREE char *parts = memory_copy_string(name);
    for (char *rest = parts; rest != NULL;)
        route = routes_extend(
            routes, route,
            (struct hop){route == NONE ? HOP_MODULE : HOP_ATTRIBUTE, strsep(&rest, ".")});
    return route;
}

/* The routes from `route` back to just after `after`, so that popping them gives the hops in
 * order. */
static vec_u32 trace_back(const struct routes *routes, uint32_t route, uint32_t after)
{
    vec_u32 trail = {0};
    for (; route != NONE && route != after; route = routes_get(routes, route)->parent)
        vec_push(&trail, route);
    return trail;
}

static struct hop pop_hop(const struct routes *routes, vec_u32 *trail)
{
    return routes_get(routes, vec_pop(trail))->hop;
}

uint32_t routes_graft(struct routes *routes, uint32_t onto, uint32_t route, uint32_t after)
{
    AUTO_VEC vec_u32 trail = trace_back(routes, route, after);
    while (trail.count > 0)
        onto = routes_extend(routes, onto, pop_hop(routes, &trail));
    return onto;
}

uint32_t *routes_families(struct routes *routes)
{
    uint32_t count = (uint32_t)routes->list.count;
    uint32_t *families = NEW_ARRAY(NULL, uint32_t, count);
    AUTO_TEXT scratch = {0};
    for (uint32_t id = 0; id < count; id++) {
        struct route route = *routes_get(routes, id);
        uint32_t above = route.parent != NONE ? families[route.parent] : NONE;
        struct hop hop = hop_in_family(route.hop, &scratch);
        families[id] = above == route.parent && hop_equal(hop, route.hop)
                           ? id
                           : routes_extend(routes, above, hop);
    }
    return families;
}

uint32_t routes_guess(struct routes *routes, const char *text)
{
    AUTO_TEXT scratch = {0};
    uint32_t route = NONE;
    do {
        struct hop hop;
        text = hop_guess(text, route == NONE, &hop, &scratch);
        route = routes_extend(routes, route, hop);
    } while (*text != '\0');
    return route;
}

bool routes_begins_with(const struct routes *routes, uint32_t route, uint32_t beginning)
{
    while (route != NONE && route != beginning)
        route = routes_get(routes, route)->parent;
    return route == beginning;
}

void routes_append(struct text *text, const struct routes *routes, uint32_t route)
{
    AUTO_VEC vec_u32 trail = trace_back(routes, route, NONE);
    while (trail.count > 0)
        hop_append(text, pop_hop(routes, &trail));
}

const char *routes_text(struct routes *routes, uint32_t route)
{
    if (route == NONE)
        return "";
    char **known = &routes->list.items[route].text;
    if (*known == NULL) {
        struct text text = {0};
        vec_reserve(&text.bytes, length_of(routes, route) + 1);
        routes_append(&text, routes, route);
        *known = text.bytes.items;
    }
    return *known;
}

size_t routes_shared_length(const struct routes *routes, uint32_t route, uint32_t above)
{
    return route != above && routes_begins_with(routes, route, above) ? length_of(routes, above)
                                                                      : 0;
}

const char *routes_match(const struct routes *routes, uint32_t route, const char *path)
{
    if (hop_match(routes_first_hop(routes, route), path) == NULL) /* as for nearly all */
        return NULL;
    AUTO_VEC vec_u32 trail = trace_back(routes, route, NONE);
    while (trail.count > 0 && path != NULL)
        path = hop_match(pop_hop(routes, &trail), path);
    return path != NULL && notation_is_boundary(path) ? path : NULL;
}
