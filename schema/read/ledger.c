#include "schema/read/ledger.h"

#include "schema/read/database.h"

/* Bytes of a category that a later release adds are at least not lost. */
static enum category read_category(const struct query *query, int column)
{
    enum category category = category_named(query_text(query, column));
    return category != CATEGORY_COUNT ? category : CATEGORY_UNEXPLAINED;
}

vec_ledger_rows snapshot_ledger(struct snapshot *snapshot)
{
    vec_ledger_rows rows = {0};
    AUTO_QUERY query = query_open(snapshot, "SELECT category, bytes, swap, shared FROM memory");
    while (query_next(&query))
        vec_push(&rows, (struct ledger_row){read_category(&query, 0), query_amount(&query, 1),
                                            query_amount(&query, 2), query_amount(&query, 3)});
    return rows;
}

vec_mapping_rows snapshot_mappings(struct snapshot *snapshot)
{
    vec_mapping_rows rows = {0};
    AUTO_QUERY query =
        query_open(snapshot, "SELECT category, name, bytes FROM memory_detail ORDER BY 3 DESC");
    while (query_next(&query))
        vec_push(&rows, (struct mapping_row){read_category(&query, 0), query_kept(&query, 1),
                                             query_amount(&query, 2)});
    return rows;
}

vec_size_class_rows snapshot_size_classes(struct snapshot *snapshot)
{
    vec_size_class_rows rows = {0};
    AUTO_QUERY query =
        query_open(snapshot, "SELECT block_size, pools, used, capacity FROM "
                             "size_class ORDER BY (capacity - used) * block_size DESC");
    while (query_next(&query))
        vec_push(&rows, (struct size_class_row){query_amount(&query, 0), query_amount(&query, 1),
                                                query_amount(&query, 2), query_amount(&query, 3)});
    return rows;
}

vec_native_block_rows snapshot_native_blocks(struct snapshot *snapshot)
{
    vec_native_block_rows rows = {0};
    AUTO_QUERY query =
        query_open(snapshot, "SELECT least_size, count, bytes FROM native_block ORDER BY 3 DESC");
    while (query_next(&query))
        vec_push(&rows, (struct native_block_row){query_amount(&query, 0), query_amount(&query, 1),
                                                  query_amount(&query, 2)});
    return rows;
}
