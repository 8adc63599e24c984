#include "schema/read/threads.h"

#include "schema/read/database.h"

vec_thread_rows snapshot_threads(struct snapshot *snapshot)
{
    vec_thread_rows rows = {0};
    AUTO_QUERY query =
        query_open(snapshot, "SELECT id, name, ident, native_id, interpreter, has_gil FROM thread");
    while (query_next(&query))
        vec_push(&rows,
                 (struct thread_row){query_integer(&query, 0), query_kept(&query, 1),
                                     query_integer(&query, 2), query_integer(&query, 3),
                                     query_integer(&query, 4), query_integer(&query, 5) != 0});
    return rows;
}

#define SELECT_FRAMES                                                                              \
    "SELECT f.id, f.thread, d.name, d.file, d.line FROM frame AS f "                               \
    "LEFT JOIN detail AS d ON d.id = f.detail "

static vec_frame_rows read_frames(struct query *query)
{
    vec_frame_rows rows = {0};
    while (query_next(query))
        vec_push(&rows, (struct frame_row){query_integer(query, 0), query_integer(query, 1),
                                           query_detail(query, 2)});
    return rows;
}

vec_frame_rows snapshot_frames(struct snapshot *snapshot)
{
    AUTO_QUERY query = query_open(snapshot, SELECT_FRAMES "ORDER BY f.thread, f.depth");
    return read_frames(&query);
}

vec_frame_rows snapshot_frames_of(struct snapshot *snapshot, int64_t thread)
{
    AUTO_QUERY query =
        query_with(snapshot, SELECT_FRAMES "WHERE f.thread = ?1 ORDER BY f.depth", thread);
    return read_frames(&query);
}

vec_local_rows snapshot_locals(struct snapshot *snapshot)
{
    vec_local_rows rows = {0};
    AUTO_QUERY query = query_open(snapshot, "SELECT l.frame, l.name, o.id, o.holder, " WEIGHT
                                            " FROM frame_local AS l CROSS "
                                            "JOIN object AS o ON o.id = l.object " JOIN_NATIVE
                                            "ORDER BY l.frame, 5 DESC, l.rowid");
    while (query_next(&query))
        vec_push(&rows, (struct local_row){query_integer(&query, 0), query_kept(&query, 1),
                                           query_object(&query, 2), query_holder(&query, 3),
                                           query_amount(&query, 4)});
    return rows;
}

vec_task_group_rows snapshot_task_groups(struct snapshot *snapshot)
{
    vec_task_group_rows rows = {0};
    AUTO_QUERY query = query_open(
        snapshot,
        "SELECT count(*), sum(o.retained), min(o.address), c.name, w.name, w.file, w.line, "
        "sum(n.retained) FROM task AS t JOIN object AS o ON o.id = t.object " JOIN_NATIVE
        "LEFT JOIN detail AS c ON c.id = t.coroutine LEFT JOIN detail AS w ON w.id = t.waits_at "
        "GROUP BY c.name, w.name, w.file, w.line ORDER BY 1 DESC, 2 DESC");
    while (query_next(&query))
        vec_push(&rows,
                 (struct task_group_row){query_amount(&query, 0), query_amount(&query, 1),
                                         (uint64_t)query_integer(&query, 2), query_kept(&query, 3),
                                         query_detail(&query, 4), query_amount(&query, 7)});
    return rows;
}
