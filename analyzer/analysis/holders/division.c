#include "analyzer/analysis/holders/division.h"

#define SMALLEST_SHARE 100

/* What is worked out about each place. */
struct state {
    int64_t in_head; /* the sum of the absolute weights under it, if it is a head */
    /* Such sums of data, which stop at findings. */
    int64_t below;     /* its own and that of the places under it */
    int64_t collected; /* the part of that which is in a collection, and under no other name */
    int64_t loose;
    uint32_t taker; /* the nearest place at or above it that takes loose bytes, or NONE */
    bool starts;
    bool takes;
};

struct divider {
    const struct holder_tree *tree;
    const struct place *places;
    uint32_t count;
    struct state *states;
    struct division division;
};

/* True for one object that the program reaches by a name, and for a few long collections of one
 * name, such as one for each thread. Many short ones, or ever more, are the items of something
 * above. */
static bool is_named(const struct holder_tree *tree, const struct place *place)
{
    const struct holder_node *holder = &tree->holders.items[place->holder];
    const struct measure *now = holder_latest(tree, place->holder);
    bool has_name = holder->form == LABEL_ATTRIBUTE || holder->form == LABEL_KEY ||
                    holder->form == LABEL_LOCAL || holder->form == LABEL_FIELD ||
                    (holder->flags & HOLDER_VARIABLE);
    if (!has_name || place->is_passing)
        return false;
    return !(holder->flags & HOLDER_PLURAL) ||
           (holder->folded == 0 && now->count > 0 &&
            now->count <= holder_measure(tree, place->holder, 0)->count &&
            now->entries / now->count / COLLECTION_ENTRIES > now->count);
}

static int64_t data_of(const struct place *place)
{
    return place->is_definition ? 0 : place->weight;
}

static void find_majorities(const struct divider *divider)
{
    const struct holder_tree *tree = divider->tree;
    struct state *states = divider->states;
    for (uint32_t i = 0; i < divider->count; i++)
        states[divider->places[i].head].in_head += llabs(divider->places[i].weight);
    for (uint32_t i = divider->count; i-- > 0;) {
        const struct place *place = &divider->places[i];
        unsigned flags = tree->holders.items[place->holder].flags;
        struct state *state = &states[i];
        state->below += llabs(data_of(place));
        if ((flags & HOLDER_PLURAL) ||
            holder_latest(tree, place->holder)->entries >= COLLECTION_ENTRIES)
            state->collected += llabs(data_of(place));
        bool named = is_named(tree, place);
        bool is_cause =
            state->collected > state->below / 2 ||
            ((flags & (HOLDER_VARIABLE | HOLDER_OVERHEAD)) == HOLDER_VARIABLE && !place->is_entry);
        state->starts = place->head == i || (named && is_cause && state->below > 0 &&
                                             state->below >= states[place->head].in_head / 3 * 2);
        if (state->starts)
            continue;
        states[place->parent].below += state->below;
        if (place->is_entry || !named || (flags & HOLDER_PLURAL))
            states[place->parent].collected += place->is_entry ? state->below : state->collected;
    }
}

/* Until loose bytes are gathered, `start` and `weight` are those of data. */
static void weigh_starts(struct divider *divider, struct threshold threshold)
{
    struct division *division = &divider->division;
    int64_t definitions = 0;
    for (uint32_t i = 0; i < divider->count; i++) {
        const struct place *place = &divider->places[i];
        division->start[i] = divider->states[i].starts ? i : division->start[place->parent];
        division->weight[division->start[i]] += data_of(place);
        definitions += place->weight - data_of(place);
    }
    division->all = MAX(0, definitions);
    for (uint32_t i = 0; i < divider->count; i++)
        division->all += MAX(0, division->weight[i]);
    division->least = MAX(threshold.bytes, threshold.grows ? division->all / SMALLEST_SHARE : 0);
}

static bool is_loose(const struct divider *divider, uint32_t index)
{
    const struct division *division = &divider->division;
    return llabs(division->weight[division->start[index]]) < division->least;
}

/* What libraries take by being imported explains no heap, and so stops short of sys.modules. */
static bool passes_up(const struct divider *divider, const struct place *place)
{
    return place->parent != NONE && !(place->is_installed && divider->tree->snapshot_count == 1);
}

static void find_takers(const struct divider *divider)
{
    const struct division *division = &divider->division;
    struct state *states = divider->states;
    bool is_growth = divider->tree->snapshot_count > 1;
    int64_t enough = MAX(division->all / LOOSE_SHARE, is_growth ? division->least : USUAL_LOOSE);
    int64_t left = 0;
    for (uint32_t i = divider->count; i-- > 0;) {
        const struct place *place = &divider->places[i];
        states[i].loose += is_loose(divider, i) ? place->weight : 0;
        states[i].takes = place->head == i && llabs(states[i].loose) >= enough;
        if (!states[i].takes)
            *(passes_up(divider, place) ? &states[place->parent].loose : &left) += states[i].loose;
    }
    /* Growth that is spread over several roots is told too. */
    for (uint32_t i = 0; i < divider->count && is_growth && llabs(left) >= enough; i++)
        states[i].takes |=
            divider->places[i].parent == NONE && llabs(states[i].loose) >= division->least;
}

static void gather_loose(struct divider *divider)
{
    struct division *division = &divider->division;
    struct state *states = divider->states;
    int64_t *weights = NEW_ARRAY(NULL, int64_t, divider->count);
    for (uint32_t i = 0; i < divider->count; i++) {
        const struct place *place = &divider->places[i];
        states[i].taker = states[i].takes             ? i
                          : passes_up(divider, place) ? states[place->parent].taker
                                                      : NONE;
        if (is_loose(divider, i) && (place->is_definition || states[i].taker != NONE))
            division->start[i] = states[i].taker;
        else if (division->start[division->start[i]] == NONE)
            division->start[i] = NONE;
        if (division->start[i] != NONE)
            weights[division->start[i]] += place->weight;
    }
    memory_free(division->weight);
    division->weight = weights;
}

struct division division_make(const struct holder_tree *tree, const struct places *places,
                              struct threshold threshold)
{
    uint32_t count = (uint32_t)places->list.count;
    AUTO_FREE struct state *states = NEW_ARRAY(NULL, struct state, count);
    struct divider divider = {tree, places->list.items, count, states,
                              .division = {.start = NEW_ARRAY(NULL, uint32_t, count),
                                           .weight = NEW_ARRAY(NULL, int64_t, count)}};
    find_majorities(&divider);
    weigh_starts(&divider, threshold);
    find_takers(&divider);
    gather_loose(&divider);
    return divider.division;
}

void division_free(struct division *division)
{
    memory_free(division->start);
    memory_free(division->weight);
}
