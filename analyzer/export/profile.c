#include "analyzer/export/profile.h"

#include <string.h>

#include "analyzer/analysis/holders/merge.h"
#include "analyzer/wording/objects.h"
#include "schema/read/traces.h"

/* A deeper stack keeps its outermost frames and its innermost one. */
enum {
    DEEPEST_STACK = 128
};

uint32_t profile_string(struct profile *profile, const char *string)
{
    AUTO_TEXT escaped = {0};
    text_append_escaped(&escaped, string, strlen(string));
    return intern_string(&profile->strings, text_string(&escaped));
}

static uint32_t add_frame(struct profile *profile, const char *name, const char *short_name,
                          const struct detail_row *place)
{
    struct profile_frame frame = {.name = profile_string(profile, name)};
    frame.short_name = profile_string(profile, short_name);
    frame.file = profile_string(profile, place->file);
    frame.line = (uint32_t)MAX(0, place->line);
    return intern_bytes(&profile->frames, &frame, sizeof frame);
}

static uint32_t add_holder_frame(struct profile *profile, const struct holder_tree *tree,
                                 uint32_t index)
{
    const struct holder_node *holder = &tree->holders.items[index];
    AUTO_TEXT name = {0};
    AUTO_TEXT short_name = {0};
    text_append(&name, holder_path(tree, holder));
    text_append(&short_name, holder_hops(tree, index));
    if (*holder->type != '\0') {
        text_printf(&name, " (%s)", holder->type);
        text_printf(&short_name, " (%s)", holder->type);
    }
    return add_frame(profile, text_string(&name), text_string(&short_name),
                     *holder->detail.file != '\0' ? &holder->detail : &holder->variable);
}

/* Its stack is the links from `first` on. */
static void add_sample(struct profile *profile, size_t first, const struct holder_tree *tree,
                       uint32_t index, const struct measure *measure)
{
    const struct holder_node *holder = &tree->holders.items[index];
    struct sample sample = {first, profile->links.count - first, *measure, 0, 0, 0};
    sample.type = profile_string(profile, holder->type);
    sample.holder = profile_string(profile, holder_path(tree, holder));
    vec_push(&profile->samples, sample);
}

struct rung {
    uint32_t frame;
    uint32_t above; /* the holder of the next frame outwards */
    uint32_t depth;
};

static void add_holders(struct profile *profile, const struct holder_tree *tree)
{
    AUTO_FREE struct rung *rungs = NEW_ARRAY(NULL, struct rung, tree->holders.count);
    for (uint32_t i = 0; i < tree->holders.count; i++) {
        uint32_t above = tree->holders.items[i].parent;
        if (above != NONE && rungs[above].depth == DEEPEST_STACK)
            above = rungs[above].above;
        rungs[i] = (struct rung){add_holder_frame(profile, tree, i), above,
                                 above == NONE ? 1 : rungs[above].depth + 1};
        const struct measure *own = holder_latest(tree, i);
        if (own->count <= 0 && own->size <= 0 && own->native <= 0)
            continue;
        size_t first = profile->links.count;
        for (uint32_t at = i; at != NONE; at = rungs[at].above)
            vec_push(&profile->links, rungs[at].frame);
        add_sample(profile, first, tree, i, own);
    }
}

static void link_trace(struct profile *profile, struct snapshot *snapshot, int64_t trace)
{
    AUTO_VEC vec_detail_rows places = snapshot_trace(snapshot, trace);
    for (size_t i = 0; i < MIN(places.count, DEEPEST_STACK); i++) {
        AUTO_TEXT name = {0};
        append_place(&name, &places.items[i]);
        vec_push(&profile->links,
                 add_frame(profile, text_string(&name), text_string(&name), &places.items[i]));
    }
}

/* Takes the objects that have an allocation stack out of their holders. */
static void add_sites(struct profile *profile, struct holder_tree *tree)
{
    AUTO_VEC vec_traced_rows rows = snapshot_traced_objects(tree->last);
    vec_each (row, &rows) {
        /* The tree of a single snapshot has its holders in the order of their ids. */
        uint32_t holder = row->holder;
        if (holder >= tree->holders.count) {
            snapshot_damaged(tree->last, "a holder's id is out of range");
            return;
        }
        size_t first = profile->links.count;
        link_trace(profile, tree->last, row->trace);
        if (profile->links.count == first)
            continue;
        struct measure traced = {.count = row->count, .size = row->size};
        measure_add(holder_measure(tree, holder, 0), &traced, -1);
        add_sample(profile, first, tree, holder, &traced);
        vec_last(&profile->samples)->samples = row->samples;
    }
}

struct profile profile_load(struct snapshot *snapshot, bool by_site)
{
    struct profile profile = {0};
    intern_string(&profile.strings, "");
    AUTO_HOLDER_TREE tree = holder_tree_load(&snapshot, 1);
    if (by_site)
        add_sites(&profile, &tree);
    add_holders(&profile, &tree);
    return profile;
}

struct profile_frame profile_frame(const struct profile *profile, uint32_t id)
{
    struct profile_frame frame;
    intern_read(&profile->frames, id, &frame);
    return frame;
}

void profile_free(struct profile *profile)
{
    intern_free(&profile->strings);
    intern_free(&profile->frames);
    vec_free(&profile->links);
    vec_free(&profile->samples);
}
