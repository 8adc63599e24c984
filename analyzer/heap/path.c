#include "analyzer/heap/path.h"

#include <string.h>

#include "common/format.h"

enum {
    LONGEST_PERIOD = 6, /* of a run, in hops */
    SHORTEST_RUN = 4,   /* in periods */
    MOST_STEPS = 32,    /* beyond this, the middle of a path is left out */
};

typedef VEC(struct reference) vec_references;

/* Moves `object` one hop up its path. Returns false at the start. */
static bool climb(struct snapshot *snapshot, struct object *object, struct reference *hop)
{
    if (object->parent == NONE)
        return false;
    if (!reference_between(snapshot, object->parent, object->id, hop)) {
        snapshot_damaged(snapshot, "a path has a gap");
        return false;
    }
    *object = object_get(snapshot, object->parent);
    return true;
}

static bool root_label_is_shared(struct pathfinder *finder, int64_t kind, int64_t label)
{
    if (kind == ROOT_STATIC || kind >= ROOT_IMMORTAL)
        return true;
    if (kind == ROOT_MODULE && snapshot_fact(finder->snapshot, "interpreters") <= 1)
        return false;
    if (finder->root_label_uses.count == 0) {
        AUTO_QUERY query =
            query_with(finder->snapshot, "SELECT label FROM root WHERE kind < ?1 AND kind != ?2",
                       ROOT_IMMORTAL, ROOT_STATIC);
        while (query_next(&query)) {
            uint32_t *uses =
                map_entry(&finder->root_label_uses, (uint64_t)query_integer(&query, 0));
            *uses = *uses == NONE ? 1 : 2;
        }
    }
    return map_get(&finder->root_label_uses, (uint64_t)label) != 1;
}

struct start {
    const char *label;
    bool shared;
    bool guessed;
};

static struct start find_start(struct pathfinder *finder, uint32_t object)
{
    AUTO_QUERY query = query_with(finder->snapshot,
                                  "SELECT s.text, r.kind, r.label FROM root AS r LEFT JOIN string "
                                  "AS s ON s.id = r.label WHERE r.object = ?1 AND r.ord = 0",
                                  object);
    if (!query_next(&query))
        return (struct start){.label = "<garbage>", .shared = true};
    int64_t kind = query_integer(&query, 1);
    return (struct start){.label = query_kept(&query, 0),
                          .shared = root_label_is_shared(finder, kind, query_integer(&query, 2)),
                          .guessed = kind == ROOT_STACK};
}

/* Returns the pattern of the object's holder, and its flags. */
static const char *holder_pattern(struct snapshot *snapshot, const struct object *object,
                                  int64_t *flags)
{
    AUTO_QUERY query =
        query_with(snapshot, "SELECT path, flags FROM holder WHERE id = ?1", object->holder);
    bool found = query_next(&query);
    *flags = found ? query_integer(&query, 1) : HOLDER_OTHER;
    return found ? query_kept(&query, 0) : "";
}

static void end_step(struct path *path, uint32_t object, bool guessed)
{
    vec_push(&path->steps, (struct path_step){object, text_length(&path->text), guessed});
    path->guessed |= guessed;
}

static void write_start(struct pathfinder *finder, const struct object *object, struct path *path)
{
    struct start start;
    if (path->cut) {
        int64_t flags;
        start.label = holder_pattern(finder->snapshot, object, &flags);
        start.shared = true;
        start.guessed = (flags & HOLDER_GUESSED) != 0;
    } else {
        start = find_start(finder, object->id);
    }
    text_printf(&path->text, "%s%s", start.label, path->cut ? "..." : "");
    if (start.shared)
        text_printf(&path->text, "@%s", format_address(object->address).text);
    end_step(path, object->id, start.guessed);
}

static bool hops_read_alike(const struct label *a, const struct label *b)
{
    bool numbered = label_is_index(a->form) || a->form == LABEL_EACH || *a->text == '\0';
    return a->form == b->form && string_equal(a->text, b->text) &&
           string_equal(a->function, b->function) && (!numbered || a->number == b->number);
}

/* `repeats` times the `period` hops that start at `first`. */
struct run {
    const struct reference *first;
    size_t period;
    size_t repeats;
};

static struct run find_run(const struct reference *hops, size_t count)
{
    for (size_t period = 1; period <= LONGEST_PERIOD; period++) {
        size_t end = period;
        while (end < count && hops_read_alike(&hops[end].label, &hops[end - period].label))
            end++;
        if (end / period >= SHORTEST_RUN)
            return (struct run){hops, period, end / period};
    }
    return (struct run){hops, 1, 1};
}

static void write_run(const struct run *run, struct path *path)
{
    text_append(&path->text, run->repeats > 1 ? "(" : "");
    for (size_t i = 0; i < run->period; i++)
        label_append_path(&path->text, &run->first[i].label);
    if (run->repeats > 1)
        text_printf(&path->text, "){%zu}", run->repeats);
}

static void write_hops(struct snapshot *snapshot, const vec_references *hops, struct path *path)
{
    AUTO_VEC VEC(struct run) runs = {0};
    for (size_t at = 0; at < hops->count;) {
        struct run run = find_run(&hops->items[at], hops->count - at);
        vec_push(&runs, run);
        at += run.period * run.repeats;
    }
    bool guessed = false;
    for (size_t i = 0; i < runs.count; i++) {
        const struct run *run = &runs.items[i];
        size_t length = run->period * run->repeats;
        for (size_t j = 0; j < length; j++)
            guessed |= run->first[j].kind == EDGE_GUESSED;
        uint32_t reached = run->first[length - 1].target;
        size_t left = runs.count - i;
        if (runs.count <= MOST_STEPS || i < MOST_STEPS / 4 || left <= MOST_STEPS / 4)
            write_run(run, path);
        else if (left == MOST_STEPS / 4 + 1)
            text_printf(&path->text, "...@%s",
                        format_address(object_get(snapshot, reached).address).text);
        else
            continue;
        end_step(path, reached, guessed);
        guessed = false;
    }
}

/* True if a reference of the owner's __dict__ reads like one of its own, as the descriptor
 * `__dict__` does in a class, or as .<key #7> can in both. Ordinary names are not looked into. */
static bool is_shadowed(struct snapshot *snapshot, uint32_t owner, const struct label *label)
{
    AUTO_TEXT hop = {0};
    label_append_path(&hop, label);
    if (!string_starts_with(text_string(&hop), ".__") &&
        !string_starts_with(text_string(&hop), ".<"))
        return false;
    AUTO_TEXT own = {0};
    AUTO_QUERY query = query_with(snapshot, SELECT_REFERENCES "WHERE e.src = ?1", owner);
    while (query_next(&query)) {
        struct label field = reference_read(&query).label;
        text_truncate(&own, 0);
        label_append_path(&own, &field);
        if (string_equal(text_string(&own), text_string(&hop)))
            return true;
    }
    return false;
}

struct path path_find(struct pathfinder *finder, uint32_t id, size_t most_hops)
{
    struct path path = {0};
    AUTO_VEC vec_references upwards = {0};
    struct object object = object_get(finder->snapshot, id);
    struct reference hop;
    while (upwards.count < most_hops && climb(finder->snapshot, &object, &hop))
        vec_push(&upwards, hop);
    path.cut = object.parent != NONE;

    AUTO_VEC vec_references hops = {0};
    bool guessed = false;
    bool shadowed = false;
    for (uint32_t at = object.id; upwards.count > 0; at = hop.target) {
        hop = vec_pop(&upwards);
        guessed |= hop.kind == EDGE_GUESSED;
        if (hop.label.form == LABEL_NAMESPACE && upwards.count > 0) {
            shadowed |= is_shadowed(finder->snapshot, at, &vec_last(&upwards)->label);
            continue;
        }
        hop.kind = guessed ? EDGE_GUESSED : hop.kind;
        guessed = false;
        vec_push(&hops, hop);
    }
    write_start(finder, &object, &path);
    write_hops(finder->snapshot, &hops, &path);
    if (shadowed)
        text_printf(&path.text, "@%s",
                    format_address(object_get(finder->snapshot, id).address).text);
    return path;
}

/* The memo keeps a pattern's id doubled, plus one if it has a guess. */
static uint32_t remember_pattern(struct pathfinder *finder, uint32_t object,
                                 const struct text *pattern, bool guessed)
{
    uint32_t memo = intern_string(&finder->pattern_texts, text_string(pattern)) * 2 + guessed;
    *map_entry(&finder->patterns, object) = memo;
    return memo;
}

/* Appends the object's pattern if that is known without following its path. */
static bool known_pattern(struct pathfinder *finder, const struct object *object,
                          struct text *pattern, bool *guessed)
{
    uint32_t memo = map_get(&finder->patterns, object->id);
    if (memo != NONE) {
        text_append(pattern, intern_text(&finder->pattern_texts, memo / 2));
        *guessed = memo % 2;
        return true;
    }
    int64_t flags;
    const char *stored = holder_pattern(finder->snapshot, object, &flags);
    if (flags & HOLDER_OTHER)
        return false;
    text_append(pattern, stored);
    *guessed = (flags & HOLDER_GUESSED) != 0;
    return true;
}

static void extend_pattern(struct text *pattern, const struct label *label)
{
    static const char namespace_hop[] = ".__dict__";
    if (string_ends_with(text_string(pattern), namespace_hop))
        text_truncate(pattern, text_length(pattern) - strlen(namespace_hop));
    AUTO_TEXT hop = {0};
    label_append_pattern(&hop, label);
    bool chain = !label_is_plural(label->form) && label->form != LABEL_FIELD &&
                 string_ends_with(text_string(pattern), text_string(&hop));
    if (!chain)
        text_append(pattern, text_string(&hop));
}

/* An object that is too small for a holder of its own gets the pattern of the nearest object up
 * its path that has one, and the hops from there. */
const char *path_pattern(struct pathfinder *finder, uint32_t id, bool *guessed)
{
    AUTO_TEXT pattern = {0};
    AUTO_VEC vec_references upwards = {0};
    struct object object = object_get(finder->snapshot, id);
    struct reference hop;
    while (!known_pattern(finder, &object, &pattern, guessed)) {
        if (upwards.count == PATH_HOPS_LISTED || !climb(finder->snapshot, &object, &hop)) {
            struct start start = find_start(finder, object.id);
            text_append(&pattern, object.parent == NONE ? start.label : "...");
            *guessed = start.guessed;
            break;
        }
        vec_push(&upwards, hop);
    }
    uint32_t memo = remember_pattern(finder, object.id, &pattern, *guessed);
    while (upwards.count > 0) {
        hop = vec_pop(&upwards);
        *guessed |= hop.kind == EDGE_GUESSED;
        extend_pattern(&pattern, &hop.label);
        memo = remember_pattern(finder, hop.target, &pattern, *guessed);
    }
    return intern_text(&finder->pattern_texts, memo / 2);
}

void path_free(struct path *path)
{
    text_free(&path->text);
    vec_free(&path->steps);
}

void pathfinder_free(struct pathfinder *finder)
{
    map_free(&finder->root_label_uses);
    map_free(&finder->patterns);
    intern_free(&finder->pattern_texts);
}
