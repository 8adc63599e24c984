#include "analyzer/analysis/holders/findings.h"

#include "analyzer/analysis/holders/parts.h"

/* A head has no one type if the others have a tenth of its bytes. */
#define MIXED_SHARE 10
/* An alias with less than a tenth of a finding's weight is not worth naming. */
#define ALIAS_SHARE 10

struct collector {
    const struct holder_tree *tree;
    struct findings *findings;
    const struct places *places;
    const struct division *division;
    uint32_t *finding_of; /* by place */
};

int64_t weigh_change(const struct holder_tree *tree, uint32_t holder)
{
    struct measure change = holder_change(tree, holder);
    return measure_weight(&change);
}

int64_t weigh_private(const struct holder_tree *tree, uint32_t holder)
{
    return holder_change(tree, holder).private_bytes;
}

static const struct holder_node *node_at(const struct collector *collector, uint32_t place)
{
    return &collector->tree->holders.items[collector->places->list.items[place].holder];
}

static struct finding *finding_at(const struct collector *collector, uint32_t place)
{
    uint32_t number = collector->finding_of[place];
    return number != NONE ? &collector->findings->list.items[number] : NULL;
}

static bool is_start(const struct collector *collector, uint32_t place)
{
    return collector->division->start[place] == place;
}

/* Starts with equal keys make one finding: all garbage, what the same owners share, and what has
 * one name. <C code> is no name, so each type there that is worth telling stands alone. */
static uint64_t start_key(const struct collector *collector, uint32_t place)
{
    const struct holder_node *holder = node_at(collector, place);
    const struct route *route = routes_get(collector->tree->routes, holder->route);
    if (holder->flags & HOLDER_GARBAGE)
        return NONE;
    if (holder->owner_count > 0 && !(holder->flags & HOLDER_VARIABLE))
        return holder_owners_key(collector->tree, holder);
    if (!(holder->flags & HOLDER_EXTERNAL))
        return holder->route;
    return llabs(collector->division->weight[place]) < collector->division->least
               ? route->start
               : hash_string(holder->type, holder->route);
}

static void make_findings(const struct collector *collector)
{
    struct findings *findings = collector->findings;
    const struct division *division = collector->division;
    AUTO_MAP by_key = {0};
    for (uint32_t i = 0; i < collector->places->list.count; i++) {
        if (!is_start(collector, i)) {
            uint32_t start = division->start[i];
            collector->finding_of[i] = start != NONE ? collector->finding_of[start] : NONE;
            continue;
        }
        uint32_t holder = collector->places->list.items[i].holder;
        uint32_t *number = map_entry(&by_key, start_key(collector, i));
        if (*number == NONE) {
            *number = (uint32_t)findings->list.count;
            vec_push(&findings->list,
                     (struct finding){
                         .head = holder, .alias = NONE, .threads = NONE, .number = *number});
        }
        collector->finding_of[i] = *number;
        struct finding *finding = finding_at(collector, i);
        finding->weight += division->weight[i];
        if (llabs(division->weight[i]) >
            llabs(division->weight[collector->places->of_holder[finding->head]]))
            finding->head = holder;
    }
}

/* True if its objects are among those that its finding's name stands for. */
static bool is_namesake(const struct collector *collector, uint32_t place)
{
    const struct finding *finding = finding_at(collector, place);
    return finding != NULL && is_start(collector, place) &&
           node_at(collector, place)->route == collector->tree->holders.items[finding->head].route;
}

/* A variable that has changed its type has one at a time all the same. What is astray under a head
 * may be any namesake's, as the records of `handlers[*].records` are if others share them. */
static void find_mixed(const struct collector *collector)
{
    const struct holder_tree *tree = collector->tree;
    AUTO_FREE int64_t *others = NEW_ARRAY(NULL, int64_t, collector->findings->list.count);
    for (uint32_t i = 0; i < collector->places->list.count; i++) {
        if (!is_namesake(collector, i) ||
            holder_latest(tree, collector->places->list.items[i].holder)->count == 0)
            continue;
        struct finding *finding = finding_at(collector, i);
        if (!string_equal(node_at(collector, i)->type, tree->holders.items[finding->head].type))
            others[finding->number] += llabs(collector->division->weight[i]);
    }
    for (uint32_t i = 0; i < tree->holders.count; i++) {
        const struct holder_node *holder = &tree->holders.items[i];
        const struct finding *finding = finding_at(collector, collector->places->of_holder[i]);
        if (holder->is_astray && finding != NULL && holder->parent == finding->head)
            others[finding->number] += subtree_weight(&collector->places->subtrees[i]);
    }
    vec_each (finding, &collector->findings->list)
        finding->is_mixed = others[finding->number] > llabs(finding->weight) / MIXED_SHARE;
}

static void add_holder(const struct collector *collector, uint32_t index)
{
    const struct holder_tree *tree = collector->tree;
    const struct holder_node *holder = &tree->holders.items[index];
    uint32_t place = collector->places->of_holder[index];
    struct finding *finding = finding_at(collector, place);
    struct measure change = holder_change(tree, index);
    collector->findings->finding_of[index] = collector->finding_of[place];
    if (is_namesake(collector, place) &&
        (finding->is_mixed ||
         string_equal(holder->type, tree->holders.items[finding->head].type))) {
        finding->heads += holder_latest(tree, index)->count;
        finding->heads_change += change.count;
        finding->entries += holder_latest(tree, index)->entries;
    } else {
        change.entries = 0;
    }
    measure_add(finding != NULL ? &finding->change : &collector->findings->overhead, &change, 1);
    if (finding == NULL)
        return;
    const struct subtree *subtrees = collector->places->subtrees;
    const int64_t to_beat = finding->alias != NONE ? subtree_weight(&subtrees[finding->alias])
                                                   : llabs(finding->weight) / ALIAS_SHARE;
    if (holder->is_rebound && holder->example != NONE && subtree_weight(&subtrees[index]) > to_beat)
        finding->alias = index;
    finding->estimated += holder->flags & HOLDER_ESTIMATED ? change.native : 0;
    if ((holder->flags & HOLDER_THREADS) && holder->parent != NONE &&
        (finding->threads == NONE ||
         llabs(weigh_change(tree, index)) > llabs(weigh_change(tree, finding->threads))))
        finding->threads = index;
}

/* A head that has no length, such as a queue, has as many entries as a container inside it that
 * the program has no name for, or as it has items. */
static void infer_entries(const struct collector *collector, uint32_t index)
{
    const struct holder_tree *tree = collector->tree;
    const struct holder_node *holder = &tree->holders.items[index];
    uint32_t place = collector->places->of_holder[index];
    struct finding *finding = finding_at(collector, place);
    if (finding == NULL || is_start(collector, place) ||
        (holder->flags & (HOLDER_OTHER | HOLDER_JOINT)) || holder->parent != finding->head ||
        finding->heads != 1 || holder->folded > 0 ||
        holder_latest(tree, finding->head)->entries > 0)
        return;
    bool container = holder->form == LABEL_INTERNAL;
    const struct measure *now = holder_latest(tree, index);
    int64_t entries = container ? now->entries : now->count;
    if ((container || (holder->flags & HOLDER_PLURAL)) &&
        entries >= MAX(COLLECTION_ENTRIES, finding->entries)) {
        struct measure change = holder_change(tree, index);
        finding->entries = entries;
        finding->change.entries = container ? change.entries : change.count;
    }
}

static int compare_findings(const void *first, const void *second)
{
    const struct finding *a = first;
    const struct finding *b = second;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->head, b->head);
}

struct findings findings_compute(const struct holder_tree *tree, holder_weigher *weigh,
                                 struct threshold threshold)
{
    AUTO_PLACES places = places_find(tree, weigh);
    AUTO_DIVISION division = division_make(tree, &places, threshold);
    struct findings findings = {.tree = tree,
                                .finding_of = NEW_ARRAY(NULL, uint32_t, tree->holders.count),
                                .gains = division.all,
                                .least = division.least};
    AUTO_FREE uint32_t *finding_of = NEW_ARRAY(NULL, uint32_t, places.list.count);
    const struct collector collector = {tree, &findings, &places, &division, finding_of};
    make_findings(&collector);
    find_mixed(&collector);
    for (uint32_t i = 0; i < tree->holders.count; i++)
        add_holder(&collector, i);
    for (uint32_t i = 0; i < tree->holders.count; i++)
        infer_entries(&collector, i);
    parts_choose(&findings, &places, &division);
    vec_sort(&findings.list, compare_findings);
    return findings;
}

void findings_free(struct findings *findings)
{
    vec_free(&findings->list);
    memory_free(findings->finding_of);
}
