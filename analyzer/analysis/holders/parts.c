#include "analyzer/analysis/holders/parts.h"

#include <string.h>

#define PART_SHARE 10

struct chooser {
    struct findings *findings;
    const struct places *places;
    const struct division *division;
    bool *is_part; /* by place */
};

static const struct holder_node *node_at(const struct chooser *chooser, uint32_t place)
{
    return &chooser->findings->tree->holders.items[chooser->places->list.items[place].holder];
}

static struct finding *finding_at(const struct chooser *chooser, uint32_t place)
{
    uint32_t number = chooser->findings->finding_of[chooser->places->list.items[place].holder];
    return number != NONE ? &chooser->findings->list.items[number] : NULL;
}

static bool is_large(const struct finding *finding, int64_t weight)
{
    return llabs(weight) > llabs(finding->weight) / PART_SHARE;
}

/* The place that this one is counted with if it is no part, or NONE. Garbage has no head to speak
 * of, as a cycle has no first object. */
static uint32_t taker_of(const struct chooser *chooser, uint32_t place)
{
    uint32_t parent = chooser->places->list.items[place].parent;
    const uint32_t *start = chooser->division->start;
    if (start[place] == place || parent == NONE || start[parent] != start[place])
        return NONE;
    return start[parent] != parent || (node_at(chooser, place)->flags & HOLDER_GARBAGE) ? parent
                                                                                        : NONE;
}

static void add_part(struct finding *finding, struct part part)
{
    size_t at = finding->part_count;
    while (at > 0 && llabs(finding->parts[at - 1].weight) < llabs(part.weight))
        at--;
    if (at == MOST_PARTS)
        return;
    finding->part_count = MIN(finding->part_count + 1, MOST_PARTS);
    memmove(&finding->parts[at + 1], &finding->parts[at],
            (finding->part_count - 1 - at) * sizeof part);
    finding->parts[at] = part;
}

/* From the leaves up, so that each part is as deep as its bytes allow. */
static void find_parts(const struct chooser *chooser)
{
    const struct places *places = chooser->places;
    AUTO_FREE int64_t *unlisted = NEW_ARRAY(NULL, int64_t, places->list.count);
    for (uint32_t i = (uint32_t)places->list.count; i-- > 0;) {
        const struct place *place = &places->list.items[i];
        struct finding *finding = finding_at(chooser, i);
        if (finding == NULL)
            continue;
        unlisted[i] += place->weight;
        chooser->is_part[i] =
            is_large(finding, unlisted[i]) &&
            (chooser->division->start[i] == i || !(node_at(chooser, i)->flags & HOLDER_OTHER));
        if (chooser->is_part[i])
            add_part(finding, (struct part){place->holder, unlisted[i], place->count, false});
        else if (taker_of(chooser, i) != NONE)
            unlisted[taker_of(chooser, i)] += unlisted[i];
    }
}

/* The places of one type in the rest of one finding. */
struct kind {
    uint32_t example; /* the place in the middle of their bytes, which is likely to be typical */
    int64_t weight;
    int64_t count;
    int64_t extent; /* the sum of their absolute weights */
};

typedef VEC(struct kind) vec_kinds;

/* `kind_of` has NONE for places that are in no rest. */
static void choose_examples(const struct places *places, const uint32_t *kind_of, vec_kinds *kinds)
{
    AUTO_FREE int64_t *passed = NEW_ARRAY(NULL, int64_t, kinds->count);
    for (uint32_t i = 0; i < places->list.count; i++) {
        if (kind_of[i] == NONE || passed[kind_of[i]] > kinds->items[kind_of[i]].extent / 2)
            continue;
        kinds->items[kind_of[i]].example = i;
        passed[kind_of[i]] += llabs(places->list.items[i].weight);
    }
}

static vec_kinds find_kinds(const struct chooser *chooser)
{
    const struct places *places = chooser->places;
    vec_kinds kinds = {0};
    AUTO_MAP by_type = {0};
    AUTO_FREE bool *is_listed = NEW_ARRAY(NULL, bool, places->list.count);
    AUTO_FREE uint32_t *kind_of = NEW_ARRAY(NULL, uint32_t, places->list.count);
    for (uint32_t i = 0; i < places->list.count; i++) {
        const struct place *place = &places->list.items[i];
        const struct finding *finding = finding_at(chooser, i);
        uint32_t taker = taker_of(chooser, i);
        is_listed[i] = chooser->is_part[i] || (taker != NONE && is_listed[taker]);
        kind_of[i] = NONE;
        if (finding == NULL || is_listed[i] || place->holder == finding->head || place->weight == 0)
            continue;
        uint32_t *index =
            map_entry(&by_type, hash_string(node_at(chooser, i)->type, finding->number));
        if (*index >= kinds.count) {
            *index = (uint32_t)kinds.count;
            vec_push(&kinds, (struct kind){0});
        }
        kind_of[i] = *index;
        kinds.items[*index].weight += place->weight;
        kinds.items[*index].count += place->count;
        kinds.items[*index].extent += llabs(place->weight);
    }
    choose_examples(places, kind_of, &kinds);
    return kinds;
}

/* "Small objects" says little, so a type with a tenth of their bytes goes before them. */
static int64_t interest_of(const struct chooser *chooser, const struct kind *kind)
{
    return llabs(kind->weight) /
           (node_at(chooser, kind->example)->flags & HOLDER_OTHER ? PART_SHARE : 1);
}

/* It is told if it is large and there is room, or if it outweighs the last part. */
static void add_rest(struct finding *finding, struct part rest)
{
    if (!is_large(finding, rest.weight))
        return;
    if (finding->part_count < MOST_PARTS)
        finding->parts[finding->part_count++] = rest;
    else if (llabs(rest.weight) > llabs(finding->parts[MOST_PARTS - 1].weight))
        finding->parts[MOST_PARTS - 1] = rest;
}

static void find_rests(const struct chooser *chooser)
{
    struct findings *findings = chooser->findings;
    AUTO_VEC vec_kinds kinds = find_kinds(chooser);
    AUTO_FREE struct part *rests = NEW_ARRAY(NULL, struct part, findings->list.count);
    AUTO_FREE int64_t *interests = NEW_ARRAY(NULL, int64_t, findings->list.count);
    vec_each (kind, &kinds) {
        uint32_t number = finding_at(chooser, kind->example)->number;
        rests[number].weight += kind->weight;
        if (interest_of(chooser, kind) < interests[number])
            continue;
        interests[number] = interest_of(chooser, kind);
        rests[number] = (struct part){chooser->places->list.items[kind->example].holder,
                                      rests[number].weight, kind->count, true};
    }
    vec_each (finding, &findings->list)
        add_rest(finding, rests[finding->number]);
}

void parts_choose(struct findings *findings, const struct places *places,
                  const struct division *division)
{
    AUTO_FREE bool *is_part = NEW_ARRAY(NULL, bool, places->list.count);
    const struct chooser chooser = {findings, places, division, is_part};
    find_parts(&chooser);
    find_rests(&chooser);
}
