/* Format 2 has its paths as routes, which are read as they are asked for. */
#include "schema/read/database.h"

#define SELECT_ROUTE                                                                               \
    "SELECT parent, kind, text, length(CAST(path AS BLOB)) FROM route WHERE id = ?1"

struct stored_route {
    int64_t id;
    struct hop hop;
    int64_t length;
};

typedef VEC(struct stored_route) vec_stored_routes;

/* Reads the routes from `id` back to the first that is `known`, or to the start. */
static bool read_unknown(struct snapshot *snapshot, int64_t id, vec_stored_routes *unknown,
                         uint32_t *known)
{
    while ((*known = map_get(&snapshot->database->routes, (uint64_t)id)) == NONE) {
        AUTO_QUERY query = query_with(snapshot, SELECT_ROUTE, id);
        if (!query_next(&query) || (uint64_t)query_integer(&query, 1) >= HOP_KIND_COUNT)
            return false;
        vec_push(unknown, (struct stored_route){
                              id,
                              {(enum hop_kind)query_integer(&query, 1), query_kept(&query, 2)},
                              query_integer(&query, 3)});
        if (query_is_null(&query, 0))
            break;
        if (query_integer(&query, 0) >= id)
            return false;
        id = query_integer(&query, 0);
    }
    return true;
}

/* That each route is as long as its text in the file keeps a few forged rows from standing for
 * gigabytes. */
static uint32_t read_route(struct snapshot *snapshot, int64_t id)
{
    AUTO_VEC vec_stored_routes unknown = {0};
    uint32_t route;
    bool sound = read_unknown(snapshot, id, &unknown, &route);
    while (sound && unknown.count > 0) {
        struct stored_route stored = vec_pop(&unknown);
        route = routes_extend(&snapshot->routes, route, stored.hop);
        sound = routes_get(&snapshot->routes, route)->length == (size_t)stored.length;
        *map_entry(&snapshot->database->routes, (uint64_t)stored.id) = sound ? route : NONE;
    }
    if (!sound)
        snapshot_damaged(snapshot, "a path's hops are malformed");
    return sound ? route : NONE;
}

static uint32_t holder_route(struct query *query, int column)
{
    return read_route(query->snapshot, query_integer(query, column));
}

const struct format_reader format2_reader = {
    .schema_sql = format2_sql,
    .select_holders = SELECT_HOLDERS("h.route"),
    .holder_route = holder_route,
    .root_route = read_route,
};
