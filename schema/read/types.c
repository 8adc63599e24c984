#include "schema/read/types.h"

#include "schema/read/database.h"

vec_type_rows snapshot_types(struct snapshot *snapshot)
{
    vec_type_rows rows = {0};
    AUTO_QUERY query = query_open(snapshot, "SELECT id, name, count, size, native FROM type");
    while (query_next(&query))
        vec_push(&rows, (struct type_row){query_integer(&query, 0), query_kept(&query, 1),
                                          query_amount(&query, 2), query_amount(&query, 3),
                                          query_amount(&query, 4)});
    return rows;
}

static vec_total_rows read_totals(struct query *query)
{
    vec_total_rows rows = {0};
    while (query_next(query))
        vec_push(&rows, (struct total_row){query_kept(query, 0), query_amount(query, 1),
                                           query_amount(query, 2), query_amount(query, 3),
                                           query_amount(query, 4), query_amount(query, 5)});
    return rows;
}

vec_total_rows snapshot_totals(struct snapshot *snapshot, const char *grouping,
                               enum total_order order)
{
    AUTO_QUERY query = query_with(snapshot, snapshot->database->reader->select_totals, 0, order);
    query_bind_text(&query, 1, grouping);
    return read_totals(&query);
}

vec_total_rows snapshot_replay_failures(struct snapshot *snapshot)
{
    AUTO_QUERY query =
        query_open(snapshot, "SELECT name, sum(replay_failures), 0, 0, 0, 0 FROM type "
                             "WHERE replay_failures > 0 GROUP BY 1 ORDER BY 2 DESC, 1");
    return read_totals(&query);
}
