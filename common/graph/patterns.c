#include "common/graph/patterns.h"

#include <string.h>

#define MAX_DEPTH 64
#define MAX_PERIOD 8
/* A dict with more entries is a collection, even if the program's text has all its keys. */
#define MOST_FIELDS 48

struct finder {
    const struct labelled_graph *input;
    struct patterns *patterns;
    struct intern_table steps;
    vec_u32 results; /* by step: its pattern, which is an earlier one if the step folds */
    struct {
        struct step step;
        uint32_t pattern;
    } recent[256];
    uint32_t last_dict; /* the one that is_record was last asked about */
    bool last_is_record;
};

uint32_t patterns_skip_namespace(const struct labelled_graph *input, uint32_t node)
{
    const struct paths *paths = input->paths;
    bool is_namespace = paths->parent[node] != PATH_START &&
                        label_form_of(input->graph->form[paths->edge[node]]) == LABEL_NAMESPACE;
    return is_namespace ? paths->parent[node] : node;
}

static uint8_t traits_of(const struct labelled_graph *input, const struct step *step)
{
    return input->types[step->type].traits;
}

static bool same_hop(const struct step *a, const struct step *b)
{
    return a->form == b->form && a->label == b->label && a->type == b->type && a->site == b->site;
}

/* The earlier pattern that a step repeats, or NONE. One list inside another is no chain, so a hop
 * to an anonymous type must come round with all the hops before it. */
static uint32_t find_repeat(const struct finder *finder, const struct step *step)
{
    const struct pattern *list = finder->patterns->list.items;
    const struct step *hops[2 * MAX_PERIOD] = {step};
    size_t count = 1;
    for (; count < COUNT_OF(hops) && hops[count - 1]->parent != NONE; count++)
        hops[count] = &list[hops[count - 1]->parent].step;
    bool anonymous = (traits_of(finder->input, step) & TRAIT_ANONYMOUS) != 0;
    for (size_t period = 1; period <= MAX_PERIOD && period < count; period++) {
        size_t same = 0;
        while (same < period && same + period < count && same_hop(hops[same], hops[same + period]))
            same++;
        if (same >= (anonymous ? period : 1))
            return hops[period - 1]->parent;
    }
    return NONE;
}

static uint8_t own_flags(const struct finder *finder, const struct step *step, uint32_t node)
{
    const struct labelled_graph *input = finder->input;
    uint32_t edge = input->paths->edge[node];
    if (step->form == STEP_START)
        return (uint8_t)input->starts[edge].flags;
    const struct pattern *parent = &finder->patterns->list.items[step->parent];
    bool in_scope = (traits_of(input, &parent->step) & TRAIT_SCOPE) != 0;
    bool in_running_frame = step->form == LABEL_LOCAL && parent->step.form == STEP_START &&
                            !(parent->flags & PATTERN_PLURAL);
    return (label_is_plural(step->form) ? PATTERN_PLURAL : 0) |
           (edge_kind_of(input->graph->form[edge]) == EDGE_GUESSED ? PATTERN_GUESSED : 0) |
           ((in_scope && step->form == LABEL_ATTRIBUTE) || in_running_frame ? PATTERN_VARIABLE
                                                                            : 0) |
           (in_scope && step->form != LABEL_ATTRIBUTE && step->form != LABEL_DATA_ATTRIBUTE
                ? PATTERN_OVERHEAD
                : 0);
}

static uint32_t add_step(struct finder *finder, const struct step *step, uint32_t node)
{
    const struct labelled_graph *input = finder->input;
    struct patterns *patterns = finder->patterns;
    struct pattern pattern = {.step = *step, .first_node = node};
    if (step->parent != NONE) {
        const struct pattern *parent = &patterns->list.items[step->parent];
        if (traits_of(input, &parent->step) & TRAIT_SEALED)
            return step->parent;
        uint32_t repeated = parent->depth == MAX_DEPTH ? step->parent : find_repeat(finder, step);
        if (repeated != NONE) {
            patterns->list.items[repeated].is_chain = true;
            return repeated;
        }
        pattern.depth = parent->depth + 1;
        pattern.function = input->details[input->detail[input->paths->parent[node]]].name;
    }
    pattern.flags = own_flags(finder, step, node);
    if (step->parent != NONE)
        pattern.flags |= patterns->list.items[step->parent].flags & PATTERN_PLURAL;
    vec_push(&patterns->list, pattern);
    return (uint32_t)patterns->list.count - 1;
}

/* In {'alice': a, 'root': b}, 'root' is no field just because some code has that word. But rows
 * that were parsed from JSON are records, although the program reads only some of their fields. */
static bool is_record(struct finder *finder, uint32_t dict, uint32_t pattern)
{
    const struct graph *graph = finder->input->graph;
    uint64_t length = finder->input->length[dict];
    if (length > MOST_FIELDS && length <= UINT32_MAX) /* A context's nodes have none. */
        return false;
    if (finder->patterns->list.items[pattern].flags & PATTERN_PLURAL)
        return true;
    if (finder->last_dict != dict) {
        finder->last_dict = dict;
        finder->last_is_record = true;
        for (uint32_t edge = graph->first[dict]; edge < graph->first[dict + 1]; edge++) {
            enum label_form form = label_form_of(graph->form[edge]);
            finder->last_is_record &= form != LABEL_DATA_KEY && form != LABEL_NUMBER_KEY;
        }
    }
    return finder->last_is_record;
}

static struct step step_to(struct finder *finder, uint32_t node)
{
    const struct labelled_graph *input = finder->input;
    const struct type_facts *type = &input->types[input->type[node]];
    uint32_t parent = input->paths->parent[node];
    uint32_t edge = input->paths->edge[node];
    struct step step = {NONE, STEP_START, 0, type->merged, 0};
    if (type->traits & TRAIT_SITED)
        step.site = input->details[input->detail[node]].site;
    if (parent == PATH_START) {
        step.label = input->starts[edge].route;
        return step;
    }
    step.parent = finder->patterns->of_node[patterns_skip_namespace(input, parent)];
    step.form = label_form_of(input->graph->form[edge]);
    if (step.form == LABEL_NUMBER_KEY ||
        (step.form == LABEL_KEY && !is_record(finder, parent, step.parent)))
        step.form = LABEL_DATA_KEY;
    if (step.form == LABEL_EACH || !label_is_plural(step.form))
        step.label = input->graph->label[edge];
    return step;
}

static uint32_t pattern_for(struct finder *finder, uint32_t node)
{
    struct step step = step_to(finder, node);
    size_t slot = (step.parent * 31 + step.label * 7 + step.type) % COUNT_OF(finder->recent);
    if (memcmp(&finder->recent[slot].step, &step, sizeof step) != 0) {
        uint32_t id = intern_bytes(&finder->steps, &step, sizeof step);
        if (id == finder->results.count) {
            uint32_t pattern = add_step(finder, &step, node);
            vec_push(&finder->results, pattern);
        }
        finder->recent[slot].step = step;
        finder->recent[slot].pattern = finder->results.items[id];
    }
    return finder->recent[slot].pattern;
}

/* Only now is it known which patterns are chains. */
static void pass_flags_down(const struct labelled_graph *input, struct patterns *patterns)
{
    for (uint32_t id = 0; id < patterns->list.count; id++) {
        struct pattern *pattern = &patterns->list.items[id];
        const struct pattern *parent =
            pattern->step.parent != NONE ? &patterns->list.items[pattern->step.parent] : NULL;
        pattern->flags |= pattern->is_chain ? PATTERN_PLURAL : 0;
        pattern->flags |= parent != NULL ? parent->flags & PATTERN_INHERITED : 0;
        bool plural = (pattern->flags & PATTERN_PLURAL) != 0;
        if (plural && parent != NULL && (parent->flags & PATTERN_PLURAL))
            pattern->flags &= (uint8_t) ~(PATTERN_VARIABLE | PATTERN_OVERHEAD);
        if (!plural && (traits_of(input, &pattern->step) & TRAIT_DEFINITION))
            pattern->flags |= PATTERN_OVERHEAD;
        bool unnamed =
            pattern->step.form == LABEL_INTERNAL || pattern->step.form == LABEL_NAMESPACE;
        pattern->anchor = parent != NULL && (plural || unnamed) ? parent->anchor : id;
    }
}

void patterns_compute(const struct labelled_graph *input, struct patterns *patterns)
{
    *patterns = (struct patterns){
        .list.budget = input->budget,
        .of_node = NEW_ARRAY(input->budget, uint32_t, input->graph->node_count),
    };
    struct finder finder = {input, patterns, .results.budget = input->budget, .last_dict = NONE};
    memset(finder.recent, 0xff, sizeof finder.recent);
    intern_init(&finder.steps, input->budget);
    for (uint32_t i = 0; i < input->paths->count; i++)
        patterns->of_node[input->paths->order[i]] = pattern_for(&finder, input->paths->order[i]);
    pass_flags_down(input, patterns);
    intern_free(&finder.steps);
    vec_free(&finder.results);
}

uint32_t patterns_route(const struct labelled_graph *input, const struct patterns *patterns,
                        uint32_t pattern)
{
    const struct pattern *hops[MAX_DEPTH];
    size_t count = 0;
    const struct pattern *at = &patterns->list.items[pattern];
    for (; at->step.parent != NONE; at = &patterns->list.items[at->step.parent])
        hops[count++] = at;

    uint32_t route = at->step.label;
    while (count-- > 0) {
        const struct step *step = &hops[count]->step;
        const struct label label = {
            .form = step->form,
            .text = intern_text(input->strings, label_is_index(step->form) ? 0 : step->label),
            .number = step->label,
            .function = intern_text(input->strings, hops[count]->function),
        };
        route = label_extend_pattern(input->routes, route, &label);
    }
    return route;
}

void patterns_free(struct patterns *patterns)
{
    vec_free(&patterns->list);
    memory_free(patterns->of_node);
    patterns->of_node = NULL;
}
