#include "schema/read/watch.h"

#include "schema/read/database.h"

/* Far more than any watch can see, and little enough to be summed. */
#define MOST_CHANGE ((int64_t)1 << 40)

/* A watchpoint on a freed object's address can read anything. */
static int64_t query_change(const struct query *query, int column)
{
    return MAX(-MOST_CHANGE, MIN(query_integer(query, column), MOST_CHANGE));
}

vec_watched_rows snapshot_watched(struct snapshot *snapshot)
{
    vec_watched_rows rows = {0};
    if (!snapshot_was_watched(snapshot))
        return rows;
    AUTO_QUERY query = query_open(
        snapshot, "SELECT id, object, address, holder, measure, change, seconds FROM watched");
    while (query_next(&query)) {
        const uint64_t measure = (uint64_t)query_integer(&query, 4);
        const uint32_t object = query_object(&query, 1);
        const double seconds = sqlite3_column_double(query.statement, 6);
        if (measure >= WATCHED_MEASURE_COUNT || object == NONE || !(seconds >= 0 && seconds < 1e9))
            query_damaged(&query, "what was watched makes no sense");
        else
            vec_push(&rows, (struct watched_row){
                                query_integer(&query, 0), object,
                                (uint64_t)query_integer(&query, 2), query_holder(&query, 3),
                                (enum watched_measure)measure, query_change(&query, 5), seconds});
    }
    return rows;
}

void snapshot_writers(struct snapshot *snapshot, int64_t watched, vec_writer_rows *rows)
{
    AUTO_QUERY query =
        query_with(snapshot,
                   "SELECT d.name, d.file, d.line, w.stack, w.writes, w.net FROM writer AS w "
                   "LEFT JOIN writer_frame AS f ON f.stack = w.stack AND f.depth = 0 "
                   "LEFT JOIN detail AS d ON d.id = f.detail WHERE w.watched = ?1",
                   watched);
    while (query_next(&query))
        vec_push(rows, (struct writer_row){query_detail(&query, 0), query_integer(&query, 3),
                                           query_change(&query, 4), query_change(&query, 5), 0});
}

vec_detail_rows snapshot_writer_stack(struct snapshot *snapshot, int64_t stack)
{
    vec_detail_rows rows = {0};
    AUTO_QUERY query =
        query_with(snapshot,
                   "SELECT d.name, d.file, d.line FROM writer_frame AS f JOIN detail "
                   "AS d ON d.id = f.detail WHERE f.stack = ?1 ORDER BY f.depth",
                   stack);
    while (query_next(&query))
        vec_push(&rows, query_detail(&query, 0));
    return rows;
}
