#include "schema/read/mentions.h"

#include "schema/read/database.h"

vec_mention_rows snapshot_mentions(struct snapshot *snapshot, uint32_t holder)
{
    vec_mention_rows rows = {0};
    if (!snapshot->database->reader->has_mentions)
        return rows;
    AUTO_QUERY query = query_with(
        snapshot,
        "SELECT d.name, d.file, d.line, m.use, m.method, m.guessed FROM mention AS m "
        "JOIN detail AS d ON d.id = m.detail WHERE m.holder = ?1 ORDER BY m.rank LIMIT ?2",
        (int64_t)holder + 1, SNAPSHOT_MAX_MENTIONS);
    while (query_next(&query)) {
        uint64_t use = (uint64_t)query_integer(&query, 3);
        if (use >= USE_KIND_COUNT)
            query_damaged(&query, "a mention's use is unknown");
        else
            vec_push(&rows,
                     (struct mention_row){query_detail(&query, 0), (enum use_kind)use,
                                          query_kept(&query, 4), query_integer(&query, 5) != 0});
    }
    return rows;
}
