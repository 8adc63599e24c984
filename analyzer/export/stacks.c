#include "analyzer/export/stacks.h"

#include <string.h>

#include "analyzer/holders/hop.h"

/* A deeper stack keeps its outermost frames and its innermost one. */
enum {
    DEEPEST_STACK = 128
};

uint32_t stacks_string(struct stacks *stacks, const char *string)
{
    AUTO_TEXT escaped = {0};
    text_append_escaped(&escaped, string, strlen(string));
    return intern_string(&stacks->strings, text_string(&escaped));
}

static uint32_t add_frame(struct stacks *stacks, const char *name, const char *short_name,
                          const struct detail *place)
{
    struct stack_frame frame = {.name = stacks_string(stacks, name)};
    frame.short_name = stacks_string(stacks, short_name);
    frame.file = stacks_string(stacks, place->file);
    frame.line = (uint32_t)MAX(0, place->line);
    return intern_bytes(&stacks->frames, &frame, sizeof frame);
}

static uint32_t add_holder_frame(struct stacks *stacks, const struct holder_tree *tree,
                                 uint32_t index)
{
    const struct holder *holder = &tree->holders.items[index];
    AUTO_TEXT name = {0};
    AUTO_TEXT short_name = {0};
    text_append(&name, holder->path);
    text_append(&short_name, holder_hop(tree, index));
    if (*holder->type != '\0') {
        text_printf(&name, " (%s)", holder->type);
        text_printf(&short_name, " (%s)", holder->type);
    }
    return add_frame(stacks, text_string(&name), text_string(&short_name),
                     *holder->detail.file != '\0' ? &holder->detail : &holder->variable);
}

/* Its stack is the links from `first` on. */
static void add_sample(struct stacks *stacks, size_t first, const struct holder *holder,
                       const struct measure *measure)
{
    struct sample sample = {first, stacks->links.count - first, *measure, 0, 0};
    sample.type = stacks_string(stacks, holder->type);
    sample.holder = stacks_string(stacks, holder->path);
    vec_push(&stacks->samples, sample);
}

struct rung {
    uint32_t frame;
    uint32_t above; /* the holder of the next frame outwards */
    uint32_t depth;
};

static void add_holders(struct stacks *stacks, const struct holder_tree *tree)
{
    AUTO_FREE struct rung *rungs = NEW_ARRAY(NULL, struct rung, tree->holders.count);
    for (uint32_t i = 0; i < tree->holders.count; i++) {
        uint32_t above = tree->holders.items[i].parent;
        if (above != NONE && rungs[above].depth == DEEPEST_STACK)
            above = rungs[above].above;
        rungs[i] = (struct rung){add_holder_frame(stacks, tree, i), above,
                                 above == NONE ? 1 : rungs[above].depth + 1};
        const struct measure *own = holder_latest(tree, i);
        if (own->count <= 0 && own->size <= 0 && own->native <= 0)
            continue;
        size_t first = stacks->links.count;
        for (uint32_t at = i; at != NONE; at = rungs[at].above)
            vec_push(&stacks->links, rungs[at].frame);
        add_sample(stacks, first, &tree->holders.items[i], own);
    }
}

static void link_trace(struct stacks *stacks, struct snapshot *snapshot, int64_t trace)
{
    AUTO_QUERY query = query_with(
        snapshot,
        "SELECT NULL, file, line FROM trace_frame WHERE trace = ?1 ORDER BY depth LIMIT ?2", trace,
        DEEPEST_STACK);
    while (query_next(&query)) {
        struct detail place = detail_read(&query, 0);
        AUTO_TEXT name = {0};
        detail_append_place(&name, &place);
        vec_push(&stacks->links, add_frame(stacks, text_string(&name), text_string(&name), &place));
    }
}

/* Takes the objects that have an allocation stack out of their holders. */
static void add_sites(struct stacks *stacks, struct holder_tree *tree)
{
    AUTO_QUERY query =
        query_open(tree->last, "SELECT t.trace, o.holder - 1, count(*), sum(o.size) FROM "
                               "object_trace AS t JOIN object AS o ON o.id = t.id GROUP BY 1, 2");
    while (query_next(&query)) {
        /* The tree of a single snapshot has its holders in the order of their ids. */
        uint64_t holder = (uint64_t)query_integer(&query, 1);
        if (holder >= tree->holders.count) {
            snapshot_damaged(tree->last, "a holder's id is out of range");
            return;
        }
        size_t first = stacks->links.count;
        link_trace(stacks, tree->last, query_integer(&query, 0));
        if (stacks->links.count == first)
            continue;
        struct measure traced = {.count = query_amount(&query, 2), .size = query_amount(&query, 3)};
        measure_add(holder_measure(tree, (uint32_t)holder, 0), &traced, -1);
        add_sample(stacks, first, &tree->holders.items[holder], &traced);
    }
}

struct stacks stacks_load(struct snapshot *snapshot, bool by_site)
{
    struct stacks stacks = {0};
    intern_string(&stacks.strings, "");
    AUTO_HOLDER_TREE tree = holder_tree_load(snapshot, 1);
    if (by_site)
        add_sites(&stacks, &tree);
    add_holders(&stacks, &tree);
    return stacks;
}

struct stack_frame stacks_frame(const struct stacks *stacks, uint32_t id)
{
    struct stack_frame frame;
    intern_read(&stacks->frames, id, &frame);
    return frame;
}

bool stacks_have_sites(struct snapshot *snapshot)
{
    AUTO_QUERY query = query_open(snapshot, "SELECT 1 FROM object_trace LIMIT 1");
    return query_next(&query);
}

void stacks_free(struct stacks *stacks)
{
    intern_free(&stacks->strings);
    intern_free(&stacks->frames);
    vec_free(&stacks->links);
    vec_free(&stacks->samples);
}
