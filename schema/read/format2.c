/* Format 2 has its paths as routes. They are read in order, as far as they are asked for. Those of
 * roots come first, so that most look-ups read only a few. */
#include "schema/read/database.h"

#define JOIN_ROUTE "LEFT JOIN route AS r ON r.id = h.route"

/* Reading one at a time would take longer than the rest of loading all holders. */
#define ROUTES_AT_ONCE 256

static bool add_route(struct snapshot *snapshot, struct query *query)
{
    vec_u32 *known = &snapshot->database->routes;
    uint64_t parent = (uint64_t)query_integer(query, 1);
    uint64_t kind = (uint64_t)query_integer(query, 2);
    if ((uint64_t)query_integer(query, 0) != known->count + 1 || parent > known->count ||
        kind >= HOP_KIND_COUNT)
        return false;
    uint32_t route = routes_extend(snapshot->routes, parent > 0 ? known->items[parent - 1] : NONE,
                                   (struct hop){(enum hop_kind)kind, query_text(query, 3)});
    /* Otherwise a few forged rows could stand for gigabytes of text. */
    if (routes_get(snapshot->routes, route)->length !=
        (size_t)sqlite3_column_bytes(query->statement, 4))
        return false;
    vec_push(known, route);
    return true;
}

static uint32_t read_route(struct snapshot *snapshot, int64_t id)
{
    vec_u32 *known = &snapshot->database->routes;
    if (id > (int64_t)known->count) {
        AUTO_QUERY query = query_with(snapshot,
                                      "SELECT id, parent, kind, text, path FROM route WHERE id > "
                                      "?1 AND id < ?2 + ?3 ORDER BY id",
                                      (int64_t)known->count, id, ROUTES_AT_ONCE);
        while (query_next(&query) && add_route(snapshot, &query)) {
        }
    }
    if (id >= 1 && id <= (int64_t)known->count)
        return known->items[id - 1];
    snapshot_damaged(snapshot, "a path's hops are missing or malformed");
    return NONE;
}

static uint32_t holder_route(struct query *query, int column)
{
    return read_route(query->snapshot, query_integer(query, column));
}

const struct format_reader format2_reader = {
    .schema_sql = format2_sql,
    .has_shares = true,
    .has_mentions = true,
    .select_totals = SELECT_TOTALS("coalesce(native_retained, native)"),
    .select_holders = SELECT_HOLDERS(
        "h.route", "h.referent, (SELECT bytes FROM holder_private WHERE holder = h.id)"),
    .select_waste = SELECT_WASTE(JOIN_ROUTE),
    .select_survivors = SELECT_SURVIVORS(JOIN_ROUTE),
    .holder_route = holder_route,
    .root_route = read_route,
};
