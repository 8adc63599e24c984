#include "analyzer/analysis/holders/outline.h"

#include <string.h>

#include "analyzer/analysis/objects/newcomers.h"
#include "analyzer/analysis/objects/owners.h"
#include "analyzer/analysis/objects/typical.h"
#include "analyzer/analysis/process/stacks.h"
#include "common/intern.h"
#include "schema/read/native.h"
#include "schema/read/references.h"

enum {
    SHORTEST_CHAIN = 3,   /* two links are a parent and its child, more likely than a chain */
    ESTIMATED_SHARE = 10, /* a finding is an estimate if a tenth of it is */
};

/* None if the group is not in the last snapshot. */
static vec_frame_rows frames_of(const struct holder_tree *tree, uint32_t group)
{
    int64_t thread;
    if (group == NONE || !snapshot_thread_of(tree->last, group, &thread))
        return (vec_frame_rows){0};
    return snapshot_frames_of(tree->last, thread);
}

static struct detail_row waiting_place(const struct holder_tree *tree, uint32_t group)
{
    AUTO_VEC vec_frame_rows frames = frames_of(tree, group);
    return stack_find_frame(&frames, tree->holders.items[group].variable);
}

vec_frame_rows outline_stack(const struct outline *outline)
{
    return frames_of(outline->tree, outline->finding->threads);
}

/* A decorator's object stands for the function that it has as __wrapped__. */
static struct detail_row wrapped_place(struct snapshot *snapshot, uint32_t object)
{
    uint32_t function = snapshot_attribute(snapshot, object, "__wrapped__");
    return function != NONE ? snapshot_object(snapshot, function).detail : NO_DETAIL;
}

/* Its own definition, or else that of the nearest function or variable above it. */
static struct detail_row find_place(const struct holder_tree *tree, uint32_t index)
{
    const struct holder_node *holder = &tree->holders.items[index];
    if (holder->flags & HOLDER_GARBAGE)
        return NO_DETAIL;
    struct detail_row own =
        holder->detail.line > 0 ? holder->detail : wrapped_place(tree->last, holder->example);
    if (own.line > 0)
        return own;
    while (*holder->variable.file == '\0' && holder->detail.line <= 0 && holder->parent != NONE)
        holder = &tree->holders.items[holder->parent];
    return holder->detail.line > 0 ? holder->detail : holder->variable;
}

struct instances {
    const char *name;
    int64_t count;
};

/* The name of a class, unlike that of a builtin type, has its module's in front. */
static void find_commonest_class(const struct findings *findings, struct outline *outline)
{
    const struct holder_tree *tree = findings->tree;
    CLEANUP(intern_free) struct intern_table names = {0};
    AUTO_VEC VEC(struct instances) classes = {0};
    for (uint32_t i = 0; i < tree->holders.count; i++) {
        const char *type = tree->holders.items[i].type;
        if (findings->finding_of[i] != outline->finding->number || strchr(type, '.') == NULL)
            continue;
        uint32_t index = intern_string(&names, type);
        if (index >= classes.count)
            vec_push(&classes, (struct instances){type, 0});
        classes.items[index].count += holder_change(tree, i).count;
    }
    vec_each (class, &classes) {
        if (class->count > outline->commonest_count) {
            outline->commonest_class = class->name;
            outline->commonest_count = class->count;
        }
    }
}

/* Looks at the holders from the part up to the head. */
static void follow_way(const struct holder_tree *tree, uint32_t head, uint32_t from,
                       struct part_outline *part)
{
    for (uint32_t at = from; at != head && at != NONE; at = tree->holders.items[at].parent) {
        const struct holder_node *holder = &tree->holders.items[at];
        if (*part->via.file == '\0' && holder->detail.line > 0 &&
            !(holder->flags & HOLDER_OVERHEAD))
            part->via = holder->detail;
        int64_t count = holder_latest(tree, at)->count;
        int64_t links = holder->folded > 0 ? count / MAX(1, count - holder->folded) : 0;
        if (links >= SHORTEST_CHAIN && links > part->links) {
            part->links = links;
            part->link = holder_last_hop(tree, holder);
        }
    }
}

static struct part_outline outline_part(const struct outline *outline, const struct part *part)
{
    const struct holder_tree *tree = outline->tree;
    const struct holder_node *holder = &tree->holders.items[part->holder];
    struct part_outline result = {
        .holder = holder,
        .weight = part->weight,
        .count = part->count,
        .objects = holder->flags & HOLDER_THREADS ? holder_latest(tree, part->holder)->entries
                                                  : holder_latest(tree, part->holder)->count,
        .name = "",
        .via = NO_DETAIL,
        .is_head = !outline_is_garbage(outline) && holder->route == outline->head->route,
        .is_rest = part->is_rest,
        .is_plural = outline->finding->is_mixed || holder_latest(tree, part->holder)->count > 1 ||
                     llabs(part->count) > 1,
        .is_one_object =
            holder_latest(tree, part->holder)->count == 1 && part->count >= -1 && part->count <= 1,
        .guessed = (holder->flags & ~outline->head->flags & HOLDER_GUESSED) != 0,
        .waits_at = holder->flags & HOLDER_THREADS ? waiting_place(tree, part->holder) : NO_DETAIL,
    };
    if (outline_is_garbage(outline))
        result.name = holder->form >= 0 ? holder_last_hop(tree, holder) : "";
    else if (!result.is_head)
        result.name = holder_path(tree, holder) +
                      routes_shared_length(tree->routes, holder->route, outline->head->route);
    /* Classes that are made at run time go by their name and file, even where they have no line. */
    if (!result.is_one_object && *holder->detail.file != '\0' && *holder->detail.name != '\0' &&
        !string_equal(holder->type, "module"))
        result.via = holder->detail;
    follow_way(tree, outline->finding->head, part->holder, &result);
    return result;
}

static bool is_below(const char *pattern, const char *name)
{
    return string_starts_with(pattern, name) && strchr(".[", pattern[strlen(name)]) != NULL;
}

/* What only the finding's own insides share goes with its name. */
static void add_owners(const struct outline *outline, const struct holder_node *holder,
                       vec_patterns *owners)
{
    const struct holder_tree *tree = outline->tree;
    AUTO_VEC vec_patterns found = {0};
    if (holder->example != NONE)
        owners_of_object(tree->last, holder->example, &found);
    for (uint32_t i = 0; i < holder->owner_count && holder->example == NONE; i++)
        owners_add(&found, holder_path(tree, holder_owner(tree, holder, i)));
    bool has_outsider = holder == outline->head;
    vec_each (pattern, &found)
        has_outsider |= !is_below(*pattern, outline->name);
    for (size_t i = 0; i < found.count && has_outsider; i++)
        owners_add(owners, found.items[i]);
}

/* Clearing the head frees no part that others share, so they are named too. */
static void find_owners(const struct findings *findings, struct outline *outline)
{
    const struct holder_tree *tree = outline->tree;
    const struct finding *finding = outline->finding;
    AUTO_VEC vec_patterns owners = {0};
    if (outline_is_garbage(outline))
        return;
    for (size_t i = 0; i < finding->part_count; i++) {
        uint32_t shared = NONE;
        for (uint32_t at = finding->parts[i].holder;
             at != NONE && at != finding->head && findings->finding_of[at] == finding->number;
             at = tree->holders.items[at].parent)
            shared = tree->holders.items[at].owner_count > 0 ? at : shared;
        if (shared != NONE && !finding->parts[i].is_rest)
            add_owners(outline, &tree->holders.items[shared], &owners);
    }
    if (outline->finding->alias != NONE)
        add_owners(outline, &tree->holders.items[outline->finding->alias], &owners);
    add_owners(outline, outline->head, &owners);
    outline->owner_count = MIN(owners.count, MOST_OWNERS);
    for (size_t i = 0; i < outline->owner_count; i++)
        outline->owners[i] = owners.items[i];
}

/* The finding's holder with the most bytes of its own that has fewer than `limit`, or NONE. */
static uint32_t next_biggest(const struct outline *outline, int64_t *limit)
{
    const struct holder_tree *tree = outline->tree;
    uint32_t biggest = NONE;
    int64_t most = 0;
    for (uint32_t i = 0; i < tree->holders.count; i++) {
        int64_t bytes = measure_weight(holder_latest(tree, i));
        if (outline->findings->finding_of[i] == outline->finding->number &&
            i != outline->heaviest && bytes > most && bytes < *limit) {
            biggest = i;
            most = bytes;
        }
    }
    *limit = most;
    return biggest;
}

/* The part that grew can be full of old objects, which passed their name on to the new ones. */
static uint32_t find_newcomer(const struct outline *outline)
{
    enum {
        MOST_TRIED = 6
    };
    const struct holder_tree *tree = outline->tree;
    uint32_t found = NONE;
    uint32_t holder = outline->heaviest;
    int64_t limit = INT64_MAX;
    for (int i = 0; i < MOST_TRIED && holder != NONE && found == NONE; i++) {
        if (tree->holders.items[holder].example != NONE)
            found = newcomer_find(tree->first, tree->last, holder);
        holder = i == 0 && outline->finding->alias != NONE ? outline->finding->alias
                                                           : next_biggest(outline, &limit);
    }
    return found;
}

uint32_t outline_subject(const struct outline *outline)
{
    const struct holder_tree *tree = outline->tree;
    const struct holder_node *heaviest = &tree->holders.items[outline->heaviest];
    uint32_t object =
        tree->follows_objects && !tree->first->facts.brief ? find_newcomer(outline) : NONE;
    if (object == NONE && (heaviest->flags & HOLDER_OTHER) && heaviest->example != NONE)
        object = typical_object(tree->last, outline->heaviest);
    if (object == NONE && (heaviest->in_family || (heaviest->flags & HOLDER_OTHER)))
        object = heaviest->example;
    return object;
}

struct outline outline_make(const struct findings *findings, const struct finding *finding)
{
    const struct holder_tree *tree = findings->tree;
    const struct holder_node *head = &tree->holders.items[finding->head];
    uint32_t heaviest = finding->part_count > 0 ? finding->parts[0].holder : finding->head;
    struct outline outline = {
        .estimated =
            llabs(finding->estimated) > llabs(measure_weight(&finding->change)) / ESTIMATED_SHARE,
        .library =
            head->flags & HOLDER_LIBRARY ? snapshot_library_of(tree->last, finding->head) : "",
        .tree = tree,
        .findings = findings,
        .finding = finding,
        .head = head,
        .heaviest = heaviest,
        .name = holder_path(tree, head),
        .type = finding->is_mixed ? "" : head->type,
        .place = find_place(tree, finding->head),
        .guessed = ((head->flags | tree->holders.items[heaviest].flags) & HOLDER_GUESSED) != 0,
        .trace = snapshot_trace_of(tree->last, tree->holders.items[heaviest].example),
        .writer = finding_writer(findings, finding),
        .part_count = finding->part_count,
    };
    if (snapshot_is_sampled(tree->last)) {
        const struct sampled_trace sampled = finding_sampled_trace(findings, finding);
        outline.trace = sampled.trace;
        outline.samples = sampled.samples;
    }
    /* Garbage is one finding, whichever of its cycles is the biggest. */
    if (outline_is_garbage(&outline)) {
        outline.name = routes_text(tree->routes, routes_extend(tree->routes, NONE, HOP_GARBAGE));
        find_commonest_class(findings, &outline);
    }
    find_owners(findings, &outline);
    if (outline_is_threads(&outline) && finding->threads != NONE)
        outline.place = waiting_place(tree, finding->threads);
    if (outline_is_unheld(&outline))
        outline.in_step_count = growers_in_step(tree, finding->head, outline.in_step);
    for (size_t i = 0; i < finding->part_count; i++)
        outline.parts[i] = outline_part(&outline, &finding->parts[i]);
    return outline;
}
