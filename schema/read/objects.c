#include "schema/read/objects.h"

#include <inttypes.h>

#include "schema/read/database.h"

struct object_row snapshot_object(struct snapshot *snapshot, uint32_t id)
{
    AUTO_QUERY query = query_with(
        snapshot,
        "SELECT o.address, t.name, o.size, o.retained, n.retained, o.refcount, "
        "coalesce(o.length, -1), o.holder, o.flags, o.dominator, "
        "nullif(coalesce(o.parent, o.dominator), -1), d.name, d.file, d.line FROM object AS o "
        "LEFT JOIN type AS t ON t.id = o.type LEFT JOIN detail AS d ON d.id = o.detail "
        "LEFT JOIN object_native AS n ON n.id = o.id WHERE o.id = ?1",
        id);
    if (!query_next(&query)) {
        snapshot_damaged(snapshot, "an object is missing");
        return (struct object_row){.id = id,
                                   .type = "",
                                   .holder = NONE,
                                   .dominator = NONE,
                                   .parent = NONE,
                                   .detail = NO_DETAIL};
    }
    return (struct object_row){
        .id = id,
        .address = (uint64_t)query_integer(&query, 0),
        .type = query_kept(&query, 1),
        .size = query_amount(&query, 2),
        .retained = query_amount(&query, 3),
        .native = query_amount(&query, 4),
        .refcount = query_integer(&query, 5),
        .length = query_integer(&query, 6),
        .holder = query_holder(&query, 7),
        .flags = (unsigned)query_integer(&query, 8),
        .dominator = query_object_if_any(&query, 9),
        .parent = query_object_if_any(&query, 10),
        .detail = query_detail(&query, 11),
    };
}

const char *snapshot_value(struct snapshot *snapshot, uint32_t id)
{
    AUTO_QUERY query = query_with(snapshot, "SELECT value FROM object_value WHERE id = ?1", id);
    return query_next(&query) ? query_kept(&query, 0) : NULL;
}

uint32_t snapshot_object_at(struct snapshot *snapshot, uint64_t address)
{
    AUTO_QUERY query =
        query_with(snapshot, "SELECT id FROM object WHERE address = ?1", (int64_t)address);
    return query_next(&query) ? query_object(&query, 0) : NONE;
}

uint32_t snapshot_object_from(struct snapshot *snapshot, uint64_t address)
{
    AUTO_QUERY query =
        query_with(snapshot, "SELECT id FROM object WHERE address >= ?1 ORDER BY address LIMIT 1",
                   (int64_t)address);
    uint32_t id = query_next(&query) ? query_object(&query, 0) : NONE;
    return MIN(id, snapshot->object_count);
}

/* A cursor's `members` has a letter for each column. */
static void read_member(struct query *query, int column, char letter, struct object_outline *object)
{
    switch (letter) {
    case 'i':
        object->id = query_object(query, column);
        break;
    case 't':
        object->type = query_integer(query, column);
        break;
    case 's':
        object->size = query_amount(query, column);
        break;
    case 'r':
        object->retained = query_amount(query, column);
        break;
    case 'f':
        object->flags = (unsigned)query_integer(query, column);
        break;
    case 'h':
        object->holder = query_holder(query, column);
        break;
    case 'D':
        object->dominator = query_object_if_any(query, column);
        break;
    case 'n':
        object->native = query_amount(query, column);
        break;
    case 'w':
        object->weight = query_amount(query, column);
        break;
    default:
        *(letter == 'v' ? &object->value : &object->detail) =
            query_is_null(query, column) ? NULL : query_text(query, column);
    }
}

bool objects_next(struct object_cursor *cursor, struct object_outline *object)
{
    if (!query_next(&cursor->query))
        return false;
    for (int i = 0; cursor->members[i] != '\0'; i++)
        read_member(&cursor->query, i, cursor->members[i], object);
    return !cursor->query.done;
}

struct object_cursor snapshot_objects_described(struct snapshot *snapshot)
{
    static const char sql[] =
        "SELECT o.id, o.type, o.size, n.size, v.value, d.name FROM object AS o " JOIN_NATIVE
        "LEFT JOIN object_value AS v ON v.id = o.id LEFT JOIN detail AS d ON d.id = o.detail ORDER "
        "BY o.id";
    return (struct object_cursor){query_open(snapshot, sql), "itsnvd"};
}

struct object_cursor snapshot_objects_flagged(struct snapshot *snapshot, unsigned mask,
                                              unsigned flags)
{
    static const char sql[] =
        "SELECT id, type, size, flags FROM object WHERE flags & ?1 = ?2 ORDER BY id";
    return (struct object_cursor){query_with(snapshot, sql, mask, flags), "itsf"};
}

struct object_cursor snapshot_garbage_or_larger(struct snapshot *snapshot, int64_t size)
{
    static const char sql[] =
        "SELECT o.id, o.size, n.size, o.flags, o.dominator FROM object AS o " JOIN_NATIVE
        "WHERE o.flags & ?1 OR o.size + coalesce(n.size, 0) > ?2 ORDER BY o.id";
    return (struct object_cursor){query_with(snapshot, sql, OBJECT_GARBAGE, size), "isnfD"};
}

struct object_cursor snapshot_garbage_starts(struct snapshot *snapshot)
{
    static const char sql[] =
        "SELECT id FROM object WHERE dominator IS NULL AND parent = -1 AND flags & ?1";
    return (struct object_cursor){query_with(snapshot, sql, OBJECT_GARBAGE), "i"};
}

#define SELECT_OUTLINE                                                                             \
    "SELECT o.id, o.type, o.size, o.retained, n.size FROM object AS o " JOIN_NATIVE

struct object_cursor snapshot_object_alone(struct snapshot *snapshot, uint32_t id)
{
    static const char sql[] = SELECT_OUTLINE "WHERE o.id = ?1";
    return (struct object_cursor){query_with(snapshot, sql, id), "itsrn"};
}

struct object_cursor snapshot_dominated(struct snapshot *snapshot, uint32_t dominator)
{
    static const char sql[] = SELECT_OUTLINE "WHERE o.dominator = ?1";
    return (struct object_cursor){query_with(snapshot, sql, dominator), "itsrn"};
}

struct object_cursor snapshot_objects_with_native(struct snapshot *snapshot)
{
    static const char sql[] =
        "SELECT o.id, o.type, n.size, o.retained + n.retained, o.dominator "
        "FROM object_native AS n CROSS JOIN object AS o ON o.id = n.id ORDER BY n.id";
    return (struct object_cursor){query_open(snapshot, sql), "itnwD"};
}

struct object_cursor snapshot_dominated_by_size(struct snapshot *snapshot, uint32_t dominator)
{
    static const char sql[] = "SELECT id, retained FROM object WHERE dominator IS nullif(?1, ?2) "
                              "ORDER BY retained DESC";
    return (struct object_cursor){query_with(snapshot, sql, dominator, NONE), "ir"};
}

/* SQLite takes a list as a JSON array. */
#define IN_LIST " IN (SELECT value FROM json_each(?1))"

static void bind_list(struct query *query, const vec_u64 *numbers)
{
    AUTO_TEXT list = {0};
    text_append(&list, "[");
    vec_each (number, numbers)
        text_printf(&list, "%s%" PRId64, number > numbers->items ? "," : "", (int64_t)*number);
    text_append(&list, "]");
    query_bind_text(query, 1, text_string(&list));
}

struct object_cursor snapshot_instances(struct snapshot *snapshot, const vec_u64 *types)
{
    struct query query =
        query_open(snapshot, "SELECT id, size, holder FROM object WHERE type" IN_LIST);
    bind_list(&query, types);
    return (struct object_cursor){query, "ish"};
}

struct object_cursor snapshot_largest_instances(struct snapshot *snapshot, const vec_u64 *types,
                                                size_t most)
{
    struct query query =
        query_with(snapshot,
                   "SELECT o.id FROM object AS o " JOIN_NATIVE "WHERE o.type" IN_LIST
                   " ORDER BY " WEIGHT " DESC, o.id LIMIT ?2",
                   0, (int64_t)most);
    bind_list(&query, types);
    return (struct object_cursor){query, "i"};
}

struct object_cursor snapshot_objects_held(struct snapshot *snapshot, const vec_u64 *holders)
{
    struct query query = query_open(snapshot, "SELECT id FROM object WHERE holder - 1" IN_LIST);
    bind_list(&query, holders);
    return (struct object_cursor){query, "i"};
}

struct object_cursor snapshot_largest_held(struct snapshot *snapshot, uint32_t holder, size_t most)
{
    static const char sql[] = "SELECT o.id FROM object AS o " JOIN_NATIVE
                              "WHERE o.holder = ?1 ORDER BY " WEIGHT " DESC, o.id LIMIT ?2";
    return (struct object_cursor){query_with(snapshot, sql, (int64_t)holder + 1, (int64_t)most),
                                  "i"};
}
