#include "schema/read/native.h"

#include "schema/read/database.h"

/* It has no rows in a format that lacks the tables. The parameter is ?1, if the SQL has that. */
static struct query query_if_any(struct snapshot *snapshot, const char *sql, int64_t parameter)
{
    if (!snapshot->database->reader->has_shares)
        return (struct query){.snapshot = snapshot, .done = true};
    return query_with(snapshot, sql, parameter);
}

static void read_uses(struct snapshot *snapshot, const struct map *places, struct share_list *list)
{
    AUTO_QUERY query = query_if_any(snapshot,
                                    "SELECT u.share, u.user, o.type FROM share_user AS u "
                                    "LEFT JOIN object AS o ON o.id = u.user ORDER BY u.share",
                                    0);
    for (uint32_t previous = 0; query_next(&query);) {
        int64_t user = query_integer(&query, 1);
        struct share_use use = {
            .share = map_get(places, (uint64_t)query_integer(&query, 0)),
            .object = user >= 0 ? query_object(&query, 1) : NONE,
            .earlier = user < 0 ? map_get(places, (uint64_t)(-1 - user)) : NONE,
            .type = query_integer(&query, 2),
        };
        if (use.share == NONE || use.share < previous ||
            (use.object == NONE && use.earlier >= use.share)) {
            query_damaged(&query, "a shared buffer's users are out of range");
            return;
        }
        vec_push(&list->uses, use);
        previous = use.share;
    }
}

struct share_list snapshot_shares(struct snapshot *snapshot)
{
    struct share_list list = {0};
    AUTO_MAP places = {0};
    AUTO_QUERY query =
        query_if_any(snapshot, "SELECT id, bytes, object, type FROM share ORDER BY id", 0);
    while (query_next(&query)) {
        *map_entry(&places, (uint64_t)query_integer(&query, 0)) = (uint32_t)list.rows.count;
        vec_push(&list.rows,
                 (struct share_row){query_amount(&query, 1), query_object_if_any(&query, 2),
                                    query_integer(&query, 3)});
    }
    read_uses(snapshot, &places, &list);
    return list;
}

void share_list_free(struct share_list *list)
{
    vec_free(&list->rows);
    vec_free(&list->uses);
}

vec_unheld_rows snapshot_unheld(struct snapshot *snapshot)
{
    vec_unheld_rows rows = {0};
    AUTO_QUERY query = query_if_any(
        snapshot,
        "SELECT r.path, l.path, h.native, h.flags FROM holder AS h LEFT JOIN route AS r "
        "ON r.id = h.route LEFT JOIN holder_library AS l ON l.holder = h.id "
        "WHERE h.parent IS NULL AND h.flags & ?1 ORDER BY 3 DESC, 1",
        HOLDER_LIBRARY | HOLDER_UNKNOWN);
    while (query_next(&query))
        vec_push(&rows, (struct unheld_row){query_kept(&query, 0), query_kept(&query, 1),
                                            query_amount(&query, 2),
                                            (query_integer(&query, 3) & HOLDER_ESTIMATED) != 0});
    return rows;
}

const char *snapshot_library_of(struct snapshot *snapshot, uint32_t holder)
{
    AUTO_QUERY query = query_if_any(snapshot, "SELECT path FROM holder_library WHERE holder = ?1",
                                    (int64_t)holder + 1);
    return query_next(&query) ? query_kept(&query, 0) : "";
}

vec_thread_group_rows snapshot_thread_groups(struct snapshot *snapshot)
{
    vec_thread_group_rows rows = {0};
    AUTO_QUERY query = query_if_any(snapshot,
                                    "SELECT holder, count(*), sum(stack_bytes), min(thread) "
                                    "FROM holder_thread GROUP BY 1 ORDER BY 3 DESC, 1",
                                    0);
    while (query_next(&query))
        vec_push(&rows,
                 (struct thread_group_row){query_holder(&query, 0), query_amount(&query, 1),
                                           query_amount(&query, 2), query_integer(&query, 3)});
    return rows;
}

bool snapshot_thread_of(struct snapshot *snapshot, uint32_t holder, int64_t *thread)
{
    AUTO_QUERY query = query_if_any(snapshot, "SELECT thread FROM holder_thread WHERE holder = ?1",
                                    (int64_t)holder + 1);
    if (!query_next(&query))
        return false;
    *thread = query_integer(&query, 0);
    return true;
}

vec_stack_bytes_rows snapshot_stack_bytes(struct snapshot *snapshot)
{
    vec_stack_bytes_rows rows = {0};
    AUTO_QUERY query = query_if_any(snapshot, "SELECT thread, stack_bytes FROM holder_thread", 0);
    while (query_next(&query))
        vec_push(&rows,
                 (struct stack_bytes_row){query_integer(&query, 0), query_amount(&query, 1)});
    return rows;
}
