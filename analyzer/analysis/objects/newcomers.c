#include "analyzer/analysis/objects/newcomers.h"

enum {
    MOST_TRIED = 256
};

uint32_t newcomer_earlier(struct snapshot *first, struct snapshot *last, uint32_t object)
{
    struct object_row now = snapshot_object(last, object);
    uint32_t then = snapshot_object_at(first, now.address);
    return then != NONE && string_equal(snapshot_object(first, then).type, now.type) ? then : NONE;
}

/* A few big entries are found beside the biggest, and many small ones anywhere in the heap. */
uint32_t newcomer_find(struct snapshot *first, struct snapshot *last, uint32_t holder)
{
    struct holder_row row;
    if (!snapshot_holder(last, holder, &row) || row.example == NONE)
        return NONE;
    if (newcomer_earlier(first, last, row.example) == NONE)
        return row.example;
    if (row.count == 1)
        return NONE;

    AUTO_CURSOR struct object_cursor siblings =
        snapshot_dominated_by_size(last, snapshot_object(last, row.example).dominator);
    struct object_outline sibling;
    for (int i = 0; i < MOST_TRIED && objects_next(&siblings, &sibling); i++)
        if (snapshot_object(last, sibling.id).holder == holder &&
            newcomer_earlier(first, last, sibling.id) == NONE)
            return sibling.id;
    AUTO_VEC vec_u32 sample = snapshot_holder_sample(last, holder, MOST_TRIED);
    for (size_t i = 0; i < sample.count; i += sample.count / MOST_TRIED + 1)
        if (newcomer_earlier(first, last, sample.items[i]) == NONE)
            return sample.items[i];
    return NONE;
}
