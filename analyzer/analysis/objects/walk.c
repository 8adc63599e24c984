#include "analyzer/analysis/objects/walk.h"

#include "schema/read/references.h"

/* A pattern meets an object at a place or two in its text. One that is mistyped after many hops
 * along a chain would meet every link at every hop, so it is given up after this many times as
 * many meetings as there are objects. */
#define MOST_MEETINGS 4

/* An object, and how much of the text leads to it. */
struct position {
    uint32_t object;
    uint32_t offset;
};

struct walker {
    struct snapshot *snapshot;
    const char *text;
    bool unfolds_chains;
    VEC(struct position) pending;
    struct map seen;
    struct walk result;
};

/* `rest` is what is left of the text. */
static void arrive(struct walker *walker, uint32_t object, const char *rest)
{
    size_t offset = (size_t)(rest - walker->text);
    uint32_t *seen = map_entry(&walker->seen, (uint64_t)offset << 32 | object);
    if (object == NONE || *seen != NONE)
        return;
    *seen = 1;
    if (*rest == '\0')
        vec_push(&walker->result.matches, object);
    else
        vec_push(&walker->pending, (struct position){object, (uint32_t)offset});
    if (offset > walker->result.followed) {
        walker->result.followed = offset;
        walker->result.last = object;
    }
}

static bool try_references(struct walker *walker, const char *text, struct reference_cursor cursor)
{
    bool found = false;
    AUTO_VEC vec_u32 dicts = {0};
    for (struct reference_row reference; references_next(&cursor, &reference);) {
        if (reference.label.form == LABEL_NAMESPACE)
            vec_push(&dicts, reference.target);
        const char *rest = label_match(&reference.label, text);
        if (rest == NULL)
            continue;
        found = true;
        arrive(walker, reference.target, rest);
        if (walker->unfolds_chains && !label_is_plural(reference.label.form))
            arrive(walker, reference.target, text);
    }
    cursor_close(&cursor);
    /* An object's own fields come before the entries of its __dict__, as in Python. */
    for (size_t i = 0; !found && i < dicts.count; i++)
        arrive(walker, dicts.items[i], text);
    return found;
}

static void advance(struct walker *walker, struct position at)
{
    const char *text = walker->text + at.offset;
    /* Item 3 of a list is its reference number 3, which saves going through a million. */
    int64_t ord = hop_number(text);
    if (ord < 0 ||
        !try_references(walker, text, snapshot_reference_number(walker->snapshot, at.object, ord)))
        try_references(walker, text, snapshot_references_from(walker->snapshot, at.object));
}

static void start_at_roots(struct walker *walker)
{
    AUTO_TEXT scratch = {0};
    struct hop first;
    hop_guess(walker->text, true, &first, &scratch);
    /* The roots that many objects share can be most of the table, and read alike. */
    AUTO_CURSOR struct root_cursor cursor =
        snapshot_roots(walker->snapshot, first.kind == HOP_MODULE ? ROOT_MODULE : ROOT_EXTERNAL);
    uint32_t route = NONE;
    const char *rest = NULL;
    for (struct root_row root; roots_next(&cursor, &root); route = root.route) {
        if (root.route != route)
            rest = routes_match(walker->snapshot->routes, root.route, walker->text);
        if (rest != NULL && rest > walker->text)
            arrive(walker, root.object, rest);
    }
}

static void start(struct walker *walker)
{
    uint64_t address;
    const char *rest = notation_find_address(walker->text, &address);
    if (rest != NULL && notation_is_boundary(rest))
        arrive(walker, snapshot_object_at(walker->snapshot, address), rest);
    if (walker->result.last == NONE)
        start_at_roots(walker);
}

static void start_at_all(struct walker *walker, struct object_cursor cursor, const char *rest)
{
    for (struct object_outline object; objects_next(&cursor, &object);)
        arrive(walker, object.id, rest);
    cursor_close(&cursor);
}

static void start_at_holders(struct walker *walker, const struct holder_list *holders)
{
    AUTO_VEC vec_u64 longest = {0};
    const char *rest = walker->text;
    for (size_t i = 0; i < holders->rows.count; i++) {
        const char *after =
            routes_match(walker->snapshot->routes, holders->rows.items[i].route, walker->text);
        if (after == NULL || after < rest || after == walker->text)
            continue;
        longest.count = after > rest ? 0 : longest.count;
        vec_push(&longest, i);
        rest = after;
    }
    /* A mistyped name mostly goes wrong at a single object, which needs no scan. */
    const struct holder_row *only =
        longest.count == 1 ? &holders->rows.items[longest.items[0]] : NULL;
    if (only != NULL && only->count == 1)
        arrive(walker, only->example, rest);
    else if (longest.count > 0)
        start_at_all(walker, snapshot_objects_held(walker->snapshot, &longest), rest);
}

static struct walk finish(struct walker *walker)
{
    size_t most =
        walker->unfolds_chains ? MOST_MEETINGS * (size_t)walker->snapshot->object_count : SIZE_MAX;
    while (walker->pending.count > 0 && walker->seen.count <= most)
        advance(walker, vec_pop(&walker->pending));
    if (walker->pending.count > 0)
        vec_free(&walker->result.matches);
    vec_free(&walker->pending);
    map_free(&walker->seen);
    return walker->result;
}

struct walk walk_path(struct snapshot *snapshot, const char *text)
{
    struct walker walker = {snapshot, text, .result.last = NONE};
    start(&walker);
    return finish(&walker);
}

struct walk walk_pattern(struct snapshot *snapshot, const char *text,
                         const struct holder_list *holders)
{
    struct walker walker = {snapshot, text, .unfolds_chains = true, .result.last = NONE};
    start_at_holders(&walker, holders);
    if (walker.result.matches.count > 0)
        return finish(&walker);

    start_at_roots(&walker);
    const char *rest = hop_match(HOP_GARBAGE, text);
    if (rest != NULL && notation_is_boundary(rest))
        start_at_all(&walker, snapshot_garbage_starts(snapshot), rest);
    return finish(&walker);
}
