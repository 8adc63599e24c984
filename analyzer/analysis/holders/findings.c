#include "analyzer/analysis/holders/findings.h"

#include <string.h>

enum {
    HEAP_SHARE = 10, /* a collection with a tenth of all bytes is a finding */
    PART_SHARE = 10, /* a place with a tenth of a finding's bytes is one of its parts */
};

/* What is worked out about each holder. Sums are of absolute weights, and stop at findings. */
struct state {
    int64_t weight;
    int64_t below;     /* its own and that of the holders under it */
    int64_t collected; /* the part of that which is in a collection, and under no other name */
    int64_t unlisted;  /* signed: its own and that under it which is in no part */
    int64_t count;     /* the change of its objects, with those of the holders merged into it */
    uint32_t top;      /* the variable, or other sure head, that it is under */
    bool head;
    bool merged; /* into another that reads the same */
};

int64_t weigh_change(const struct holder_tree *tree, uint32_t holder)
{
    struct measure change = holder_change(tree, holder);
    return measure_weight(&change);
}

static int64_t magnitude(int64_t value)
{
    return value < 0 ? -value : value;
}

/* True for one object that the program reaches by a name, and for a few long collections of one
 * name, such as one for each thread. Many short ones are the items of something above. */
static bool is_named(const struct holder_tree *tree, uint32_t index)
{
    const struct holder_node *holder = &tree->holders.items[index];
    const struct measure *now = holder_latest(tree, index);
    if (holder->form != LABEL_ATTRIBUTE && holder->form != LABEL_KEY &&
        holder->form != LABEL_LOCAL && holder->form != LABEL_FIELD)
        return false;
    return !(holder->flags & HOLDER_PLURAL) ||
           (holder->folded == 0 && now->count > 0 &&
            now->entries / now->count / COLLECTION_ENTRIES > now->count);
}

static bool is_sure_head(const struct holder_node *holder)
{
    return holder->parent == NONE || holder->owner_count > 0 || (holder->flags & HOLDER_VARIABLE);
}

static void choose_heads(const struct holder_tree *tree, struct state *states)
{
    uint32_t count = (uint32_t)tree->holders.count;
    AUTO_FREE int64_t *under_top = NEW_ARRAY(NULL, int64_t, count);
    int64_t all = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct holder_node *holder = &tree->holders.items[i];
        states[i].head = is_sure_head(holder);
        states[i].top = states[i].head ? i : states[holder->parent].top;
        under_top[states[i].top] += magnitude(states[i].weight);
        all += magnitude(states[i].weight);
    }
    for (uint32_t i = count; i-- > 0;) {
        const struct holder_node *holder = &tree->holders.items[i];
        struct state *state = &states[i];
        state->below += magnitude(state->weight);
        if ((holder->flags & HOLDER_PLURAL) ||
            holder_latest(tree, i)->entries >= COLLECTION_ENTRIES)
            state->collected += magnitude(state->weight);
        bool named = is_named(tree, i);
        if (named && state->collected > state->below / 2)
            state->head |=
                state->below >= all / HEAP_SHARE || state->below >= under_top[state->top] / 3 * 2;
        if (!state->head) {
            states[holder->parent].below += state->below;
            states[holder->parent].collected += named ? 0 : state->collected;
        }
    }
}

/* Heads with equal keys make one finding: those that the same owners share, those of one
 * pattern and type, and all garbage. */
static uint64_t merge_key(const struct holder_tree *tree, uint32_t index)
{
    const struct holder_node *holder = &tree->holders.items[index];
    if (holder->flags & HOLDER_GARBAGE)
        return hash_mix(NONE);
    uint64_t key = 0;
    for (uint32_t i = 0; i < holder->owner_count; i++)
        key += hash_mix((uint64_t)holder_owner(tree, holder, i)->route + 1);
    return holder->owner_count > 0 ? key : hash_string(holder->type, holder->route);
}

static void assign_holders(struct findings *findings, const struct state *states)
{
    const struct holder_tree *tree = findings->tree;
    CLEANUP(map_free) struct map by_key = {0};
    findings->list.items = NEW_ARRAY(NULL, struct finding, tree->holders.count);
    findings->list.capacity = tree->holders.count;
    for (uint32_t i = 0; i < tree->holders.count; i++) {
        if (!states[i].head) {
            findings->finding_of[i] = findings->finding_of[tree->holders.items[i].parent];
            continue;
        }
        uint32_t *number = map_entry(&by_key, merge_key(tree, i));
        if (*number == NONE) {
            *number = (uint32_t)findings->list.count;
            findings->list.items[findings->list.count++] =
                (struct finding){.head = i, .threads = NONE, .number = *number};
        }
        findings->finding_of[i] = *number;
        struct finding *finding = &findings->list.items[*number];
        if (states[i].below > states[finding->head].below)
            finding->head = i;
    }
}

static void sum_findings(struct findings *findings, const struct state *states)
{
    const struct holder_tree *tree = findings->tree;
    for (uint32_t i = 0; i < tree->holders.count; i++) {
        const struct holder_node *holder = &tree->holders.items[i];
        struct measure change = holder_change(tree, i);
        change.entries = 0;
        if (holder->flags & HOLDER_OVERHEAD) {
            findings->finding_of[i] = NONE;
            measure_add(&findings->overhead, &change, 1);
        } else {
            struct finding *finding = &findings->list.items[findings->finding_of[i]];
            finding->weight += states[i].weight;
            measure_add(&finding->change, &change, 1);
            finding->estimated += holder->flags & HOLDER_ESTIMATED ? change.native : 0;
            if ((holder->flags & HOLDER_THREADS) && holder->parent != NONE &&
                (finding->threads == NONE ||
                 magnitude(states[i].weight) > magnitude(states[finding->threads].weight)))
                finding->threads = i;
        }
    }
    findings->gains = MAX(0, measure_weight(&findings->overhead));
    vec_each (finding, &findings->list)
        findings->gains += MAX(0, finding->weight);
}

static bool read_alike(const struct holder_node *a, const struct holder_node *b)
{
    return a->route == b->route && string_equal(a->type, b->type);
}

/* A head's entries are its length. */
static void count_heads(struct findings *findings, const struct state *states)
{
    const struct holder_tree *tree = findings->tree;
    for (uint32_t i = 0; i < tree->holders.count; i++) {
        if (!states[i].head)
            continue;
        struct finding *finding = &findings->list.items[findings->finding_of[i]];
        if (!read_alike(&tree->holders.items[i], &tree->holders.items[finding->head]))
            continue;
        struct measure change = holder_change(tree, i);
        finding->heads += holder_latest(tree, i)->count;
        finding->heads_change += change.count;
        finding->entries += holder_latest(tree, i)->entries;
        finding->change.entries += change.entries;
    }
}

/* A head that has no length, such as a queue, has as many entries as a container inside it that
 * the program has no name for, or as it has items. */
static void infer_entries(struct findings *findings, const struct state *states)
{
    const struct holder_tree *tree = findings->tree;
    for (uint32_t i = 0; i < tree->holders.count; i++) {
        const struct holder_node *holder = &tree->holders.items[i];
        if (findings->finding_of[i] == NONE || states[i].head || (holder->flags & HOLDER_OTHER))
            continue;
        struct finding *finding = &findings->list.items[findings->finding_of[i]];
        if (holder->parent != finding->head || finding->heads != 1 ||
            holder_latest(tree, finding->head)->entries > 0)
            continue;
        bool container = holder->form == LABEL_INTERNAL && holder->folded == 0;
        bool items = (holder->flags & HOLDER_PLURAL) && holder->folded == 0;
        const struct measure *now = holder_latest(tree, i);
        int64_t entries = container ? now->entries : now->count;
        if ((container || items) && entries >= MAX(COLLECTION_ENTRIES, finding->entries)) {
            struct measure change = holder_change(tree, i);
            finding->entries = entries;
            finding->change.entries = container ? change.entries : change.count;
        }
    }
}

static void add_part(struct finding *finding, struct part part)
{
    size_t at = finding->part_count;
    while (at > 0 && magnitude(finding->parts[at - 1].weight) < magnitude(part.weight))
        at--;
    if (at == MOST_PARTS)
        return;
    finding->part_count = MIN(finding->part_count + 1, MOST_PARTS);
    memmove(&finding->parts[at + 1], &finding->parts[at],
            (finding->part_count - 1 - at) * sizeof part);
    finding->parts[at] = part;
}

/* Cycles have no first object, so patterns in garbage are arbitrary, and only types count. */
static uint64_t likeness_key(const struct findings *findings, uint32_t index)
{
    const struct holder_node *holder = &findings->tree->holders.items[index];
    uint64_t route = holder->flags & HOLDER_GARBAGE ? NONE : holder->route;
    uint64_t line = holder->flags & HOLDER_THREADS ? (uint64_t)holder->variable.line : 0;
    return hash_string(holder->type, route << 32 | findings->finding_of[index]) + line;
}

/* Holders of one finding that would read the same give their weight to the heaviest of them. */
static void merge_alike(const struct findings *findings, struct state *states)
{
    const struct holder_tree *tree = findings->tree;
    CLEANUP(map_free) struct map heaviest = {0};
    for (uint32_t i = 0; i < tree->holders.count; i++) {
        uint32_t *best = map_entry(&heaviest, likeness_key(findings, i));
        if (*best == NONE || magnitude(states[i].weight) > magnitude(states[*best].weight))
            *best = i;
    }
    for (uint32_t i = 0; i < tree->holders.count; i++) {
        struct state *best = &states[map_get(&heaviest, likeness_key(findings, i))];
        states[i].merged = best != &states[i];
        best->unlisted += states[i].weight;
        struct measure change = holder_change(tree, i);
        best->count +=
            tree->holders.items[i].flags & HOLDER_THREADS ? change.entries : change.count;
    }
}

/* From the leaves up, so that each part is as deep as its bytes allow. */
static void choose_parts(struct findings *findings, struct state *states)
{
    const struct holder_tree *tree = findings->tree;
    for (uint32_t i = (uint32_t)tree->holders.count; i-- > 0;) {
        const struct holder_node *holder = &tree->holders.items[i];
        struct state *state = &states[i];
        bool nameless = (holder->flags & HOLDER_OTHER) && !state->head;
        if (findings->finding_of[i] != NONE && !nameless && !state->merged) {
            struct finding *finding = &findings->list.items[findings->finding_of[i]];
            if (magnitude(state->unlisted) > magnitude(finding->weight) / PART_SHARE) {
                add_part(finding, (struct part){i, state->unlisted, state->count});
                state->unlisted = 0;
            }
        }
        if (!state->head)
            states[holder->parent].unlisted += state->unlisted;
    }
}

static int compare_findings(const void *first, const void *second)
{
    const struct finding *a = first;
    const struct finding *b = second;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->head, b->head);
}

struct findings findings_compute(const struct holder_tree *tree, holder_weigher *weigh)
{
    size_t count = tree->holders.count;
    struct findings findings = {.tree = tree, .finding_of = NEW_ARRAY(NULL, uint32_t, count)};
    AUTO_FREE struct state *states = NEW_ARRAY(NULL, struct state, count);
    for (uint32_t i = 0; i < count; i++)
        if (!(tree->holders.items[i].flags & HOLDER_OVERHEAD))
            states[i].weight = weigh(tree, i);
    choose_heads(tree, states);
    assign_holders(&findings, states);
    count_heads(&findings, states);
    sum_findings(&findings, states);
    infer_entries(&findings, states);
    merge_alike(&findings, states);
    choose_parts(&findings, states);
    vec_sort(&findings.list, compare_findings);
    return findings;
}

int64_t findings_remainder(const struct findings *findings, int64_t least)
{
    int64_t remainder = 0;
    vec_each (finding, &findings->list)
        remainder += magnitude(finding->weight) < least ? finding->weight : 0;
    return remainder;
}

void findings_free(struct findings *findings)
{
    vec_free(&findings->list);
    memory_free(findings->finding_of);
}
