#include "analyzer/analysis/holders/ranking.h"

#include "analyzer/analysis/holders/merge.h"

/* A holder under this size explains nothing. */
#define SMALLEST_SUSPECT (512 * (int64_t)KIB)
/* Changes under this size are the noise of a running process. */
#define SMALLEST_CHANGE (64 * (int64_t)KIB)
/* The same goes for either, if it is under this part of the whole. */
#define SMALLEST_SHARE 100

static void rank(struct ranking *ranking, struct snapshot *const *snapshots, size_t count,
                 int64_t least, int64_t smallest)
{
    *ranking = (struct ranking){.tree = holder_tree_load(snapshots, count)};
    ranking->findings = findings_compute(&ranking->tree, weigh_change);
    ranking->least = least > 0 ? least : MAX(smallest, ranking->findings.gains / SMALLEST_SHARE);
    vec_each (finding, &ranking->findings.list)
        if (finding->weight >= ranking->least || finding->weight <= -ranking->least)
            vec_push(&ranking->notable, finding);
}

void ranking_by_size(struct ranking *ranking, struct snapshot *snapshot, int64_t least)
{
    rank(ranking, &snapshot, 1, least, SMALLEST_SUSPECT);
}

void ranking_by_growth(struct ranking *ranking, struct snapshot *before, struct snapshot *after,
                       int64_t least)
{
    rank(ranking, (struct snapshot *[]){before, after}, 2, least, SMALLEST_CHANGE);
}

const struct finding *ranking_first(const struct ranking *ranking)
{
    const struct finding *first = ranking->notable.count > 0 ? ranking->notable.items[0] : NULL;
    return first != NULL && first->weight > 0 ? first : NULL;
}

void ranking_free(struct ranking *ranking)
{
    vec_free(&ranking->notable);
    findings_free(&ranking->findings);
    holder_tree_free(&ranking->tree);
}
