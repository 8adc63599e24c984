#include "analyzer/analysis/holders/ranking.h"

#include "analyzer/analysis/holders/merge.h"

/* A holder under this size explains nothing. */
#define SMALLEST_SUSPECT (512 * (int64_t)KIB)
/* Changes under this size are the noise of a running process. */
#define SMALLEST_CHANGE (64 * (int64_t)KIB)

static void rank(struct ranking *ranking, struct snapshot *const *snapshots, size_t count,
                 holder_weigher *weigh, int64_t least, int64_t smallest)
{
    *ranking = (struct ranking){.tree = holder_tree_load(snapshots, count)};
    struct threshold threshold = {least > 0 ? least : smallest, .grows = least <= 0};
    ranking->findings = findings_compute(&ranking->tree, weigh, threshold);
    ranking->least = ranking->findings.least;
    vec_each (finding, &ranking->findings.list)
        if (finding->weight >= ranking->least || finding->weight <= -ranking->least)
            vec_push(&ranking->notable, finding);
}

void ranking_by_size(struct ranking *ranking, struct snapshot *snapshot, int64_t least)
{
    rank(ranking, &snapshot, 1, weigh_change, least, SMALLEST_SUSPECT);
}

void ranking_by_growth(struct ranking *ranking, struct snapshot *before, struct snapshot *after,
                       int64_t least)
{
    rank(ranking, (struct snapshot *[]){before, after}, 2, weigh_change, least, SMALLEST_CHANGE);
}

void ranking_by_private(struct ranking *ranking, struct snapshot *before, struct snapshot *after,
                        int64_t least)
{
    rank(ranking, (struct snapshot *[]){before, after}, 2, weigh_private, least, SMALLEST_CHANGE);
}

const struct finding *ranking_first(const struct ranking *ranking)
{
    const struct finding *first = ranking->notable.count > 0 ? ranking->notable.items[0] : NULL;
    return first != NULL && first->weight > 0 ? first : NULL;
}

static int compare_shares(const void *first, const void *second)
{
    const struct source_share *a = first;
    const struct source_share *b = second;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->route, b->route);
}

struct untold ranking_untold(const struct ranking *ranking, size_t listed)
{
    const struct holder_tree *tree = &ranking->tree;
    const struct findings *findings = &ranking->findings;
    AUTO_FREE bool *is_told = NEW_ARRAY(NULL, bool, findings->list.count);
    for (size_t i = 0; i < MIN(listed, ranking->notable.count); i++)
        is_told[ranking->notable.items[i]->number] = true;

    struct untold untold = {0};
    AUTO_VEC VEC(struct source_share) origins = {0};
    AUTO_MAP by_route = {0};
    for (uint32_t i = 0; i < tree->holders.count; i++) {
        uint32_t number = findings->finding_of[i];
        int64_t weight = weigh_change(tree, i);
        untold.all += weight;
        if (number != NONE && is_told[number])
            continue;
        untold.smaller += number != NONE ? weight : 0;
        uint32_t route = routes_get(tree->routes, tree->holders.items[i].route)->start;
        uint32_t *index = map_entry(&by_route, route);
        if (*index >= origins.count) {
            *index = (uint32_t)origins.count;
            vec_push(&origins, (struct source_share){route, 0});
        }
        origins.items[*index].weight += weight;
    }
    vec_sort(&origins, compare_shares);
    vec_each (origin, &origins)
        if (untold.origin_count < MOST_ORIGINS && origin->weight > 0)
            untold.origins[untold.origin_count++] = *origin;
        else
            untold.elsewhere += origin->weight;
    return untold;
}

void ranking_free(struct ranking *ranking)
{
    vec_free(&ranking->notable);
    findings_free(&ranking->findings);
    holder_tree_free(&ranking->tree);
}
