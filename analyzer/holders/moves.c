#include "analyzer/holders/moves.h"

#include <string.h>

/* Smaller holders would not be reported, wherever they went. */
#define SMALLEST_MOVED (16 * (int64_t)KIB)
enum {
    MOST_CANDIDATES = 2000,
    MOST_MOVES = 200
};

/* The path of the holder that has only the object of this address and type, or NULL. */
static const char *sole_holder(struct snapshot *snapshot, int64_t address, const char *type)
{
    AUTO_QUERY query = query_with(snapshot,
                                  "SELECT h.path, t.name FROM object AS o JOIN holder AS h "
                                  "ON h.id = o.holder JOIN type AS t ON t.id = h.type "
                                  "WHERE o.address = ?1 AND h.count = 1 AND NOT h.flags & ?2",
                                  address, HOLDER_GARBAGE | HOLDER_EXTERNAL | HOLDER_OVERHEAD);
    bool found = query_next(&query) && string_equal(query_text(&query, 1), type);
    return found ? query_kept(&query, 0) : NULL;
}

vec_moves moves_find(struct snapshot *earlier, struct snapshot *last)
{
    vec_moves moves = {0};
    if (!string_equal(snapshot_fact_text(earlier, "process_key"),
                      snapshot_fact_text(last, "process_key")))
        return moves;
    AUTO_QUERY query = query_with(
        earlier,
        "SELECT h.path, o.address, t.name FROM (SELECT path, example, type FROM holder "
        "WHERE count = 1 AND retained >= ?1 AND NOT flags & ?2 ORDER BY retained DESC LIMIT ?3) "
        "AS h CROSS JOIN object AS o ON o.id = h.example JOIN type AS t ON t.id = h.type",
        SMALLEST_MOVED, HOLDER_GARBAGE | HOLDER_EXTERNAL | HOLDER_OVERHEAD, MOST_CANDIDATES);
    while (moves.count < MOST_MOVES && query_next(&query)) {
        const char *to = sole_holder(last, query_integer(&query, 1), query_text(&query, 2));
        if (to != NULL && !string_equal(to, query_text(&query, 0)))
            vec_push(&moves, (struct move){query_kept(&query, 0), to});
    }
    return moves;
}

const char *moves_translate(const vec_moves *moves, const char *path, struct text *scratch)
{
    const struct move *best = NULL;
    size_t longest = 0;
    vec_each (move, moves) {
        size_t length = strlen(move->from);
        if (length > longest && strncmp(path, move->from, length) == 0 &&
            strchr(".[", path[length]) != NULL) {
            best = move;
            longest = length;
        }
    }
    if (best == NULL)
        return path;
    text_truncate(scratch, 0);
    text_printf(scratch, "%s%s", best->to, path + longest);
    return text_string(scratch);
}
