/* Format 1 has its paths only as text, so their hops are guessed. */
#include "schema/read/database.h"

static uint32_t holder_route(struct query *query, int column)
{
    return routes_guess(query->snapshot->routes, query_text(query, column));
}

/* A root's label is a string's id. */
static uint32_t root_route(struct snapshot *snapshot, int64_t label)
{
    uint32_t *route = map_entry(&snapshot->database->guessed_routes, (uint64_t)label);
    if (*route == NONE) {
        AUTO_QUERY query = query_with(snapshot, "SELECT text FROM string WHERE id = ?1", label);
        *route = routes_guess(snapshot->routes, query_next(&query) ? query_text(&query, 0) : "");
    }
    return *route;
}

const struct format_reader format1_reader = {
    .schema_sql = format1_sql,
    .select_totals = SELECT_TOTALS("native"),
    .select_holders = SELECT_HOLDERS("h.path", "NULL, NULL"),
    .select_waste = SELECT_WASTE(""),
    .select_survivors = SELECT_SURVIVORS(""),
    .holder_route = holder_route,
    .root_route = root_route,
};
