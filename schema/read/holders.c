#include "schema/read/holders.h"

#include "schema/read/database.h"

/* Those of SELECT_HOLDERS. */
enum holder_column {
    ID,
    PARENT,
    ROUTE,
    TYPE,
    FLAGS,
    COUNT,
    SIZE,
    RETAINED,
    NATIVE,
    ENTRIES,
    FORM,
    FOLDED,
    EXAMPLE,
    DETAIL,
    VARIABLE = DETAIL + 3,
    TYPE_FILE = VARIABLE + 3,
    REFERENT,
    PRIVATE,
};

static bool read_holder(struct query *query, uint32_t expected, struct holder_row *row)
{
    if (!query_next(query))
        return false;
    if (query_holder(query, ID) != expected || (uint64_t)query_integer(query, PARENT) > expected)
        query_damaged(query, "its holders are out of order");
    *row = (struct holder_row){
        .parent = query_holder(query, PARENT),
        .route = query->snapshot->database->reader->holder_route(query, ROUTE),
        .type = query_kept(query, TYPE),
        .flags = (unsigned)query_integer(query, FLAGS),
        .form = (int)query_integer(query, FORM),
        .count = query_amount(query, COUNT),
        .size = query_amount(query, SIZE),
        .entries = query_amount(query, ENTRIES),
        .folded = query_amount(query, FOLDED),
        .private_bytes =
            query_is_null(query, PRIVATE) ? NOT_MEASURED : query_amount(query, PRIVATE),
        .retained = query_amount(query, RETAINED),
        .native = query_amount(query, NATIVE),
        .example = query_object_if_any(query, EXAMPLE),
        .referent = query_holder(query, REFERENT),
        .detail = query_detail(query, DETAIL),
        .variable = query_detail(query, VARIABLE),
        .type_has_source = *query_text(query, TYPE_FILE) != '\0',
    };
    return !query->done && row->route != NONE;
}

static void read_owners(struct snapshot *snapshot, struct holder_list *list)
{
    AUTO_QUERY query = query_open(snapshot, "SELECT holder, owner FROM holder_owner ORDER BY 1, 2");
    for (uint32_t previous = 0; query_next(&query);) {
        uint32_t holder = query_holder(&query, 0);
        uint32_t owner = query_holder(&query, 1);
        if (holder < previous || holder >= list->rows.count || owner >= list->rows.count) {
            query_damaged(&query, "a holder's id is out of range");
            return;
        }
        struct holder_row *row = &list->rows.items[holder];
        if (row->owner_count++ == 0)
            row->first_owner = (uint32_t)list->owners.count;
        vec_push(&list->owners, owner);
        previous = holder;
    }
}

struct holder_list snapshot_holders(struct snapshot *snapshot)
{
    struct holder_list list = {0};
    AUTO_QUERY query =
        query_with(snapshot, snapshot->database->reader->select_holders, INT64_MIN, INT64_MAX);
    for (struct holder_row row; read_holder(&query, (uint32_t)list.rows.count, &row);)
        vec_push(&list.rows, row);
    read_owners(snapshot, &list);
    return list;
}

void holder_list_free(struct holder_list *list)
{
    vec_free(&list->rows);
    vec_free(&list->owners);
}

bool snapshot_holder(struct snapshot *snapshot, uint32_t holder, struct holder_row *row)
{
    int64_t id = (int64_t)holder + 1;
    AUTO_QUERY query = query_with(snapshot, snapshot->database->reader->select_holders, id, id);
    return read_holder(&query, holder, row);
}

bool snapshot_has_private(struct snapshot *snapshot)
{
    struct holder_row row;
    return snapshot_holder(snapshot, 0, &row) && row.private_bytes != NOT_MEASURED;
}

vec_u32 snapshot_owners(struct snapshot *snapshot, uint32_t holder)
{
    vec_u32 owners = {0};
    AUTO_QUERY query = query_with(snapshot, "SELECT owner FROM holder_owner WHERE holder = ?1",
                                  (int64_t)holder + 1);
    while (query_next(&query))
        vec_push(&owners, query_holder(&query, 0));
    return owners;
}

static void sample_stretch(struct snapshot *snapshot, uint32_t holder, int64_t start, int64_t end,
                           int64_t density, vec_u32 *sample)
{
    AUTO_QUERY query = query_with(
        snapshot, "SELECT id FROM object WHERE id >= ?1 AND id < ?2 AND holder = ?3 LIMIT ?4",
        start, end, (int64_t)holder + 1, density);
    while (query_next(&query) && query_object(&query, 0) != NONE)
        vec_push(sample, query_object(&query, 0));
}

/* Objects have no index by holder, so only some stretches of them are read. One is round the
 * holder's example, as a few big objects lie side by side. */
vec_u32 snapshot_holder_sample(struct snapshot *snapshot, uint32_t holder, int64_t density)
{
    enum {
        STRETCHES = 64,
        LONGEST_STRETCH = 4096
    };
    vec_u32 sample = {0};
    int64_t step = (int64_t)snapshot->object_count / STRETCHES + 1;
    for (int64_t start = 0; start < (int64_t)snapshot->object_count; start += step)
        sample_stretch(snapshot, holder, start, start + MIN(step, LONGEST_STRETCH), density,
                       &sample);
    struct holder_row row;
    if (step > LONGEST_STRETCH && snapshot_holder(snapshot, holder, &row) && row.example != NONE)
        sample_stretch(snapshot, holder, (int64_t)row.example - LONGEST_STRETCH,
                       (int64_t)row.example + LONGEST_STRETCH, density, &sample);
    return sample;
}

struct waste_cursor snapshot_waste(struct snapshot *snapshot)
{
    return (struct waste_cursor){query_open(snapshot, snapshot->database->reader->select_waste)};
}

bool waste_next(struct waste_cursor *cursor, struct waste_row *row)
{
    struct query *query = &cursor->query;
    if (query_next(query))
        *row = (struct waste_row){
            query_text(query, 0),         query_text(query, 1),
            query_text(query, 2),         (query_integer(query, 3) & HOLDER_GUESSED) != 0,
            query_amount(query, 4),       query_amount(query, 5),
            query_object_if_any(query, 6)};
    return !query->done;
}

int64_t snapshot_wasted(struct snapshot *snapshot, const char *kind)
{
    AUTO_QUERY query = query_open(snapshot, "SELECT sum(wasted) FROM waste WHERE kind = ?1");
    query_bind_text(&query, 1, kind);
    return query_next(&query) ? query_amount(&query, 0) : 0;
}

vec_survivor_rows snapshot_survivors(struct snapshot *snapshot)
{
    vec_survivor_rows rows = {0};
    AUTO_QUERY query = query_open(snapshot, snapshot->database->reader->select_survivors);
    while (query_next(&query))
        vec_push(&rows, (struct survivor_row){query_kept(&query, 0), query_kept(&query, 1),
                                              query_amount(&query, 2), query_amount(&query, 3),
                                              query_amount(&query, 4)});
    return rows;
}
