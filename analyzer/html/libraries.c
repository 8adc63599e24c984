/* The C memory that no object holds, of data.h. */
#include "analyzer/html/data.h"
#include "schema/read/native.h"

/* Nearly every library has a few small blocks of its own. */
#define LEAST_BYTES (64 * (int64_t)KIB)

struct library {
    uint32_t holder;
    int64_t bytes;
    int64_t change;
};

static int compare_libraries(const void *first, const void *second)
{
    const struct library *a = first;
    const struct library *b = second;
    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(a->holder, b->holder);
}

static json_t *library_of(const struct holder_tree *tree, const struct library *library)
{
    const struct holder_node *holder = &tree->holders.items[library->holder];
    bool is_compared =
        tree->snapshot_count > 1 && snapshot_native_is_comparable(tree->first, tree->last);
    json_t *file = holder->flags & HOLDER_LIBRARY
                       ? page_text(snapshot_library_of(tree->last, library->holder))
                       : json_null();
    return json_pack("{so so sI so sb}", "holder",
                     page_name(holder_path(tree, holder), library->holder), "file", file, "bytes",
                     (json_int_t)library->bytes, "change",
                     is_compared ? json_integer(library->change) : json_null(), "estimated",
                     (holder->flags & HOLDER_ESTIMATED) != 0);
}

json_t *page_libraries(const struct holder_tree *tree, size_t limit)
{
    AUTO_VEC VEC(struct library) libraries = {0};
    for (uint32_t i = 0; i < tree->holders.count; i++) {
        struct library library = {i, holder_latest(tree, i)->native, holder_change(tree, i).native};
        if ((tree->holders.items[i].flags & (HOLDER_LIBRARY | HOLDER_UNKNOWN)) &&
            (library.bytes >= LEAST_BYTES || library.change <= -LEAST_BYTES))
            vec_push(&libraries, library);
    }
    if (libraries.count == 0)
        return json_null();
    vec_sort(&libraries, compare_libraries);
    AUTO_SURROUNDINGS around = {0};
    answer_say(&around.before,
               "C memory that no object holds, by the library that it points into.");
    json_t *rows = json_array();
    for (size_t i = 0; i < MIN(limit, libraries.count); i++)
        json_array_append_new(rows, library_of(tree, &libraries.items[i]));
    return page_list(rows, libraries.count, &around, limit);
}
