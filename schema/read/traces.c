#include "schema/read/traces.h"

#include "schema/read/database.h"

#define FROM_SITES " FROM trace AS t JOIN trace_frame AS f ON f.trace = t.id AND f.depth = 0 "

int64_t snapshot_trace_of(struct snapshot *snapshot, uint32_t object)
{
    AUTO_QUERY query = query_with(snapshot, "SELECT trace FROM object_trace WHERE id = ?1", object);
    return query_next(&query) ? query_integer(&query, 0) : NO_TRACE;
}

bool snapshot_has_traces(struct snapshot *snapshot)
{
    AUTO_QUERY query =
        query_open(snapshot, snapshot->facts.brief ? "SELECT 1 FROM holder_trace LIMIT 1"
                                                   : "SELECT 1 FROM object_trace LIMIT 1");
    return query_next(&query);
}

vec_detail_rows snapshot_trace(struct snapshot *snapshot, int64_t trace)
{
    vec_detail_rows rows = {0};
    AUTO_QUERY query = query_with(
        snapshot, "SELECT NULL, file, line FROM trace_frame WHERE trace = ?1 ORDER BY depth",
        trace);
    while (query_next(&query))
        vec_push(&rows, query_detail(&query, 0));
    return rows;
}

vec_site_rows snapshot_sites(struct snapshot *snapshot, bool by_stack)
{
    static const char stacks[] =
        "SELECT t.count, t.size, NULL, f.file, f.line, t.id" FROM_SITES "ORDER BY 2 DESC, 4, 5";
    static const char lines[] = "SELECT sum(t.count), sum(t.size), NULL, f.file, f.line" FROM_SITES
                                "GROUP BY f.file, f.line ORDER BY 2 DESC, 4, 5";
    vec_site_rows rows = {0};
    AUTO_QUERY query = query_open(snapshot, by_stack ? stacks : lines);
    while (query_next(&query))
        vec_push(&rows, (struct site_row){query_amount(&query, 0), query_amount(&query, 1),
                                          query_detail(&query, 2),
                                          by_stack ? query_integer(&query, 5) : NO_TRACE});
    return rows;
}

struct site_row snapshot_all_sites(struct snapshot *snapshot)
{
    AUTO_QUERY query = query_open(snapshot, "SELECT sum(count), sum(size) FROM trace");
    bool found = query_next(&query);
    return (struct site_row){found ? query_amount(&query, 0) : 0,
                             found ? query_amount(&query, 1) : 0, NO_DETAIL, NO_TRACE};
}

vec_traced_rows snapshot_traced_objects(struct snapshot *snapshot)
{
    static const char summed[] =
        "SELECT trace, holder, count, size FROM holder_trace ORDER BY 1, 2";
    static const char to_sum[] = "SELECT t.trace, o.holder, count(*), sum(o.size) FROM "
                                 "object_trace AS t JOIN object AS o ON o.id = t.id GROUP BY 1, 2";
    vec_traced_rows rows = {0};
    AUTO_QUERY query = query_open(snapshot, snapshot->facts.brief ? summed : to_sum);
    while (query_next(&query))
        vec_push(&rows, (struct traced_row){query_integer(&query, 0), query_holder(&query, 1),
                                            query_amount(&query, 2), query_amount(&query, 3)});
    return rows;
}
