#include "schema/read/traces.h"

#include "schema/read/database.h"

/* `t` has a row for each trace, or for each trace and holder. */
#define SELECT_SITES(table, trace, samples, grouping)                                              \
    "SELECT sum(t.count), sum(t.size), NULL, f.file, f.line, " trace ", " samples " FROM " table   \
    " AS t JOIN trace_frame AS f ON f.trace = " trace " AND f.depth = 0 GROUP BY " grouping        \
    " ORDER BY 2 DESC, 4, 5"

int64_t snapshot_trace_of(struct snapshot *snapshot, uint32_t object)
{
    AUTO_QUERY query = query_with(snapshot, "SELECT trace FROM object_trace WHERE id = ?1", object);
    return query_next(&query) ? query_integer(&query, 0) : NO_TRACE;
}

bool snapshot_has_traces(struct snapshot *snapshot)
{
    AUTO_QUERY query =
        query_open(snapshot, snapshot_is_sampled(snapshot) ? "SELECT 1 FROM holder_sample LIMIT 1"
                             : snapshot->facts.brief       ? "SELECT 1 FROM holder_trace LIMIT 1"
                                                           : "SELECT 1 FROM object_trace LIMIT 1");
    return query_next(&query);
}

struct sampled_trace snapshot_sampled_trace(struct snapshot *snapshot, uint32_t holder)
{
    AUTO_QUERY query = query_with(snapshot,
                                  "SELECT trace, samples FROM holder_sample WHERE holder = ?1 "
                                  "ORDER BY samples DESC, trace LIMIT 1",
                                  (int64_t)holder + 1);
    return query_next(&query)
               ? (struct sampled_trace){query_integer(&query, 0), query_amount(&query, 1)}
               : (struct sampled_trace){NO_TRACE, 0};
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
    static const char *const statements[2][2] = {
        {SELECT_SITES("trace", "t.id", "0", "4, 5"), SELECT_SITES("trace", "t.id", "0", "6")},
        {SELECT_SITES("holder_sample", "t.trace", "sum(t.samples)", "4, 5"),
         SELECT_SITES("holder_sample", "t.trace", "sum(t.samples)", "6")},
    };
    vec_site_rows rows = {0};
    AUTO_QUERY query = query_open(snapshot, statements[snapshot_is_sampled(snapshot)][by_stack]);
    while (query_next(&query))
        vec_push(&rows, (struct site_row){query_amount(&query, 0), query_amount(&query, 1),
                                          query_detail(&query, 2),
                                          by_stack ? query_integer(&query, 5) : NO_TRACE,
                                          query_amount(&query, 6)});
    return rows;
}

struct site_row snapshot_all_sites(struct snapshot *snapshot)
{
    AUTO_QUERY query =
        query_open(snapshot, snapshot_is_sampled(snapshot)
                                 ? "SELECT sum(count), sum(size), sum(samples) FROM holder_sample"
                                 : "SELECT sum(count), sum(size), 0 FROM trace");
    bool found = query_next(&query);
    return (struct site_row){found ? query_amount(&query, 0) : 0,
                             found ? query_amount(&query, 1) : 0, NO_DETAIL, NO_TRACE,
                             found ? query_amount(&query, 2) : 0};
}

vec_traced_rows snapshot_traced_objects(struct snapshot *snapshot)
{
    static const char sampled[] =
        "SELECT trace, holder, count, size, samples FROM holder_sample ORDER BY 1, 2";
    static const char summed[] =
        "SELECT trace, holder, count, size, 0 FROM holder_trace ORDER BY 1, 2";
    static const char to_sum[] = "SELECT t.trace, o.holder, count(*), sum(o.size), 0 FROM "
                                 "object_trace AS t JOIN object AS o ON o.id = t.id GROUP BY 1, 2";
    vec_traced_rows rows = {0};
    AUTO_QUERY query = query_open(snapshot, snapshot_is_sampled(snapshot) ? sampled
                                            : snapshot->facts.brief       ? summed
                                                                          : to_sum);
    while (query_next(&query))
        vec_push(&rows, (struct traced_row){query_integer(&query, 0), query_holder(&query, 1),
                                            query_amount(&query, 2), query_amount(&query, 3),
                                            query_amount(&query, 4)});
    return rows;
}
