#include "analyzer/heap/type_paths.h"

static int compare_counts(const void *first, const void *second)
{
    const struct tally_row *a = first;
    const struct tally_row *b = second;
    if (a->count != b->count)
        return COMPARE(b->count, a->count);
    return a->size != b->size ? COMPARE(b->size, a->size) : COMPARE(a->key, b->key);
}

void type_paths_tally(struct pathfinder *finder, const struct type_choice *choice,
                      struct intern_table *patterns, struct tally *tally)
{
    CLEANUP(map_free) struct map key_of_holder = {0};
    AUTO_QUERY query = query_with_text(finder->snapshot,
                                       "SELECT id, size, holder FROM object WHERE " TYPE_IS_CHOSEN,
                                       text_string(&choice->ids));
    while (query_next(&query)) {
        uint32_t object = query_object(&query, 0);
        int64_t holder = query_integer(&query, 2);
        uint32_t key = map_get(&key_of_holder, (uint64_t)holder);
        if (key == NONE) {
            bool guessed;
            key = intern_string(patterns, path_pattern(finder, object, &guessed)) * 2;
            key += guessed;
            AUTO_QUERY alike = query_with(finder->snapshot,
                                          "SELECT 1 FROM holder WHERE id = ?1 AND NOT flags & ?2",
                                          holder, HOLDER_OTHER);
            if (query_next(&alike))
                *map_entry(&key_of_holder, (uint64_t)holder) = key;
        }
        struct tally_row *row = tally_add(tally, key, query_amount(&query, 1));
        row->example = MIN(row->example, object);
    }
    vec_sort(&tally->rows, compare_counts);
}
