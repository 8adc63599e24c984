#include "analyzer/analysis/objects/path.h"

#include "schema/read/holders.h"

enum {
    LONGEST_PERIOD = 6,     /* of a run, in hops */
    SHORTEST_RUN = 4,       /* in periods */
    MOST_STEPS = 32,        /* beyond this, the middle of a path is left out */
    LONGEST_PATTERN = 4096, /* in bytes; further hops are folded into it */
};

typedef VEC(struct reference_row) vec_references;

/* Moves `object` one hop up its path. Returns false at the start. */
static bool climb(struct snapshot *snapshot, struct object_row *object, struct reference_row *hop)
{
    if (object->parent == NONE)
        return false;
    if (!snapshot_reference_between(snapshot, object->parent, object->id, hop)) {
        snapshot_damaged(snapshot, "a path has a gap");
        return false;
    }
    *object = snapshot_object(snapshot, object->parent);
    return true;
}

static bool may_be_unique(enum root_kind kind)
{
    return kind != ROOT_STATIC && kind < ROOT_IMMORTAL;
}

/* True if other roots read the same, as a recursive function's locals do. */
static bool root_is_shared(struct pathfinder *finder, const struct root_row *root)
{
    if (!may_be_unique(root->kind))
        return true;
    if (root->kind == ROOT_MODULE && finder->snapshot->facts.interpreters <= 1)
        return false;
    if (finder->root_uses.count == 0) {
        AUTO_CURSOR struct root_cursor cursor = snapshot_roots(finder->snapshot, ROOT_STACK);
        for (struct root_row other; roots_next(&cursor, &other);) {
            uint32_t *uses = map_entry(&finder->root_uses, other.route);
            if (may_be_unique(other.kind))
                *uses = *uses == NONE ? 1 : 2;
        }
    }
    return map_get(&finder->root_uses, root->route) != 1;
}

struct start {
    uint32_t route;
    bool shared;
    bool guessed;
};

/* Garbage has no root, and starts as if at one that all of it shares. */
static struct root_row first_root(struct snapshot *snapshot, uint32_t object)
{
    AUTO_CURSOR struct root_cursor cursor = snapshot_roots_of(snapshot, object);
    struct root_row root;
    if (roots_next(&cursor, &root))
        return root;
    return (struct root_row){object, ROOT_EXTERNAL,
                             routes_extend(snapshot->routes, NONE, HOP_GARBAGE)};
}

/* This can read all roots, once for each pathfinder. */
static struct start find_start(struct pathfinder *finder, uint32_t object)
{
    struct root_row root = first_root(finder->snapshot, object);
    return (struct start){root.route, root_is_shared(finder, &root), root.kind == ROOT_STACK};
}

/* The start of a path that is cut: its holder's pattern. */
static struct start find_holder(struct snapshot *snapshot, const struct object_row *object)
{
    struct holder_row holder;
    if (!snapshot_holder(snapshot, object->holder, &holder))
        return (struct start){.route = NONE, .shared = true};
    return (struct start){holder.route, true, (holder.flags & HOLDER_GUESSED) != 0};
}

static void end_step(struct path *path, uint32_t object, bool guessed)
{
    vec_push(&path->steps, (struct path_step){object, text_length(&path->text), guessed});
    path->guessed |= guessed;
}

static void write_start(struct pathfinder *finder, const struct object_row *object,
                        struct path *path)
{
    struct start start =
        path->cut ? find_holder(finder->snapshot, object) : find_start(finder, object->id);
    routes_append(&path->text, finder->snapshot->routes, start.route);
    if (start.shared)
        notation_append_address(&path->text, object->address, path->cut);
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
    const struct reference_row *first;
    size_t period;
    size_t repeats;
};

static struct run find_run(const struct reference_row *hops, size_t count)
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
    AUTO_TEXT hops = {0};
    for (size_t i = 0; i < run->period; i++)
        label_append_path(&hops, &run->first[i].label);
    notation_append_run(&path->text, text_string(&hops), run->repeats);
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
            notation_append_address(&path->text, snapshot_object(snapshot, reached).address, true);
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
    bool is_ordinary = label->form != LABEL_INTERNAL && label->form != LABEL_EACH &&
                       *label->text != '\0' && !string_starts_with(label->text, "__");
    if (is_ordinary)
        return false;
    AUTO_TEXT hop = {0};
    label_append_path(&hop, label);
    AUTO_CURSOR struct reference_cursor cursor = snapshot_references_from(snapshot, owner);
    for (struct reference_row own; references_next(&cursor, &own);) {
        const char *rest = label_match(&own.label, text_string(&hop));
        if (rest != NULL && *rest == '\0')
            return true;
    }
    return false;
}

struct path path_find(struct pathfinder *finder, uint32_t id, size_t most_hops)
{
    struct path path = {0};
    AUTO_VEC vec_references upwards = {0};
    struct object_row object = snapshot_object(finder->snapshot, id);
    struct reference_row hop;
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
        notation_append_address(&path.text, snapshot_object(finder->snapshot, id).address, false);
    return path;
}

/* Sets the object's pattern if that is known without following its path. */
static bool known_pattern(struct pathfinder *finder, const struct object_row *object,
                          struct path_pattern *pattern)
{
    uint32_t memo = map_get(&finder->patterns, object->id);
    struct holder_row holder;
    if (memo != NONE)
        *pattern = (struct path_pattern){.route = memo / 2, .guessed = memo % 2};
    else if (snapshot_holder(finder->snapshot, object->holder, &holder) &&
             !(holder.flags & HOLDER_OTHER))
        *pattern = (struct path_pattern){.route = holder.route,
                                         .guessed = (holder.flags & HOLDER_GUESSED) != 0};
    else
        return false;
    return true;
}

static void remember_pattern(struct pathfinder *finder, uint32_t object,
                             const struct path_pattern *pattern)
{
    *map_entry(&finder->patterns, object) = pattern->route * 2 + pattern->guessed;
}

/* As in the holders' own patterns, a __dict__ is left out unless it comes last, and a chain folds
 * into its first link. */
static uint32_t extend_pattern(struct routes *routes, uint32_t pattern, const struct label *label)
{
    static const struct label dict = {LABEL_NAMESPACE, "__dict__", 0, ""};
    if (label_ends_pattern(routes, pattern, &dict) && routes_get(routes, pattern)->parent != NONE)
        pattern = routes_get(routes, pattern)->parent;
    bool is_chain = !label_is_plural(label->form) && label->form != LABEL_FIELD &&
                    label_ends_pattern(routes, pattern, label);
    if (is_chain || routes_get(routes, pattern)->length > LONGEST_PATTERN)
        return pattern;
    return label_extend_pattern(routes, pattern, label);
}

static bool is_second_visit(struct snapshot *snapshot, struct map *visited, uint32_t object)
{
    uint32_t *visit = map_entry(visited, object);
    if (*visit != NONE)
        snapshot_damaged(snapshot, "a path goes round in a circle");
    return (*visit)++ != NONE;
}

/* An object that is too small for a holder of its own gets the pattern of the nearest object up
 * its path that has one, and the hops from there. */
struct path_pattern path_pattern(struct pathfinder *finder, uint32_t id)
{
    struct snapshot *snapshot = finder->snapshot;
    struct path_pattern pattern;
    AUTO_MAP visited = {0};
    AUTO_VEC vec_references upwards = {0};
    struct object_row object = snapshot_object(snapshot, id);
    struct reference_row hop;
    while (!known_pattern(finder, &object, &pattern)) {
        if (is_second_visit(snapshot, &visited, object.id) || !climb(snapshot, &object, &hop)) {
            struct root_row root = first_root(snapshot, object.id);
            pattern =
                (struct path_pattern){.route = root.route, .guessed = root.kind == ROOT_STACK};
            break;
        }
        vec_push(&upwards, hop);
    }

    remember_pattern(finder, object.id, &pattern);
    while (upwards.count > 0) {
        hop = vec_pop(&upwards);
        pattern.guessed |= hop.kind == EDGE_GUESSED;
        pattern.route = extend_pattern(snapshot->routes, pattern.route, &hop.label);
        remember_pattern(finder, hop.target, &pattern);
    }
    pattern.text = routes_text(snapshot->routes, pattern.route);
    return pattern;
}

void path_free(struct path *path)
{
    text_free(&path->text);
    vec_free(&path->steps);
}

void pathfinder_free(struct pathfinder *finder)
{
    map_free(&finder->root_uses);
    map_free(&finder->patterns);
}
