#include "analyzer/analysis/objects/resolve.h"

#include "analyzer/analysis/objects/miss.h"

/* More objects than this that read alike were named by a pattern. */
enum {
    MOST_NAMESAKES = 64
};

/* Paths that were cut from keys, or that differ in nothing written, can read the same. The object
 * whose own best path this is, is the one that was printed. */
static void prefer_own_path(struct pathfinder *finder, const char *text, vec_u32 *objects)
{
    if (objects->count < 2 || objects->count > MOST_NAMESAKES)
        return;
    size_t kept = 0;
    vec_each (object, objects) {
        AUTO_PATH path = path_find(finder, *object, PATH_HOPS_LISTED);
        if (string_equal(text_string(&path.text), text))
            objects->items[kept++] = *object;
    }
    if (kept > 0)
        objects->count = kept;
}

static bool find_matches(struct pathfinder *finder, const char *text, vec_u32 *found,
                         struct error *error)
{
    struct snapshot *snapshot = finder->snapshot;
    AUTO_TEXT plain = {0};
    notation_expand(text, &plain);
    struct walk walk = walk_path(snapshot, text_string(&plain));
    *found = walk.matches;
    /* What looked like a run or a quote may have been part of a key. */
    if (found->count == 0 && !string_equal(text, text_string(&plain)))
        *found = walk_path(snapshot, text).matches;
    prefer_own_path(finder, text, found);
    if (found->count > 0)
        return true;

    AUTO_HOLDER_LIST holders = snapshot_holders(snapshot);
    *found = walk_pattern(snapshot, text, &holders).matches;
    return found->count > 0 || miss_explain(snapshot, text_string(&plain), &walk, &holders, error);
}

bool resolve_all(struct pathfinder *finder, const char *text, vec_u32 *objects, struct error *error)
{
    AUTO_VEC vec_u32 found = {0};
    if (!find_matches(finder, text, &found, error))
        return false;
    vec_each (object, &found)
        vec_push(objects, *object);
    return true;
}

/* A pattern can stand for millions. If it is that of some holders, they know their biggest objects
 * and their counts. */
static int64_t find_examples(struct snapshot *snapshot, const char *text, vec_u32 *examples)
{
    int64_t count = 0;
    AUTO_HOLDER_LIST holders = snapshot_holders(snapshot);
    vec_each (holder, &holders.rows) {
        const char *rest = routes_match(snapshot->routes, holder->route, text);
        if (rest != NULL && *rest == '\0' && holder->example != NONE) {
            vec_push(examples, holder->example);
            count += holder->count;
        }
    }
    return count;
}

bool resolve_one(struct pathfinder *finder, const char *text, struct object_row *object,
                 int64_t *count, struct error *error)
{
    AUTO_VEC vec_u32 found = {0};
    if (notation_has_wildcard(text))
        *count = find_examples(finder->snapshot, text, &found);
    if (found.count == 0) {
        if (!find_matches(finder, text, &found, error))
            return false;
        *count = (int64_t)found.count;
    }
    *object = snapshot_object(finder->snapshot, found.items[0]);
    for (size_t i = 1; i < found.count; i++) {
        struct object_row other = snapshot_object(finder->snapshot, found.items[i]);
        *object = object_weight(&other) > object_weight(object) ? other : *object;
    }
    return true;
}
