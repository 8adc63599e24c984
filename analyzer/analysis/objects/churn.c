#include "analyzer/analysis/objects/churn.h"

#include <string.h>

#include "schema/read/objects.h"

/* One snapshot's objects, in address order. */
struct stream {
    const struct type_names *types;
    struct object_cursor cursor;
    struct object_outline object; /* its address is UINT64_MAX at the end */
    uint32_t type;                /* NONE at the end */
};

static void advance(struct stream *stream)
{
    bool more = objects_next(&stream->cursor, &stream->object);
    stream->type = more ? type_names_get(stream->types, stream->object.type) : NONE;
    stream->object.address = more ? stream->object.address : UINT64_MAX;
}

static void merge_streams(const struct type_names *earlier, const struct type_names *later,
                          struct churn *by_type)
{
    struct stream then = {earlier, .cursor = snapshot_objects(earlier->snapshot)};
    struct stream now = {later, .cursor = snapshot_objects(later->snapshot)};
    advance(&then);
    advance(&now);
    while (then.type != NONE || now.type != NONE) {
        bool same = then.object.address == now.object.address && then.type == now.type;
        if (!same && then.type != NONE && then.object.address <= now.object.address) {
            by_type[then.type].freed_count++;
            by_type[then.type].freed_size += objects_size(&then.cursor);
            advance(&then);
            continue;
        }
        struct churn *churn = &by_type[now.type];
        int generation = object_generation(objects_flags(&now.cursor));
        churn->count++;
        if (generation >= 0 && generation < CHURN_GENERATIONS)
            churn->in_generation[generation]++;
        if (same) {
            advance(&then);
        } else {
            churn->new_count++;
            churn->new_size += objects_size(&now.cursor);
        }
        advance(&now);
    }
    cursor_close(&then.cursor);
    cursor_close(&now.cursor);
}

static int64_t turnover(const struct churn *churn)
{
    return churn->new_count + churn->freed_count;
}

static int compare_churn(const void *first, const void *second)
{
    const struct churn *a = first;
    const struct churn *b = second;
    return turnover(a) != turnover(b) ? COMPARE(turnover(b), turnover(a))
                                      : strcmp(a->type, b->type);
}

vec_churn churn_count(struct snapshot *earlier, struct snapshot *later, struct intern_table *names)
{
    AUTO_TYPE_NAMES old_types = type_names_load(earlier, names);
    AUTO_TYPE_NAMES new_types = type_names_load(later, names);
    uint32_t count = intern_count(names);
    vec_churn by_type = {NEW_ARRAY(NULL, struct churn, count), count, count, NULL};
    for (uint32_t i = 0; i < count; i++)
        by_type.items[i].type = intern_text(names, i);
    merge_streams(&old_types, &new_types, by_type.items);
    vec_sort(&by_type, compare_churn);
    while (by_type.count > 0 && turnover(vec_last(&by_type)) == 0)
        by_type.count--;
    return by_type;
}
