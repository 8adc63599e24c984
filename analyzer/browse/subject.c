#include "analyzer/browse/subject.h"

void subject_load(struct browsed *subject, struct snapshot *base, struct snapshot *last)
{
    *subject = (struct browsed){base, last, .finder.snapshot = last};
    if (base != NULL)
        ranking_by_growth(&subject->ranking, base, last, 0);
    else
        ranking_by_size(&subject->ranking, last, 0);
    subject->sums = subtrees_sum(&subject->ranking.tree);
}

struct row_figures subject_figures(const struct browsed *subject, uint32_t holder)
{
    const struct subtree *sum = &subject->sums[holder];
    return (struct row_figures){sum->size, sum->native, subject->base != NULL ? sum->growth : 0,
                                holder_latest(&subject->ranking.tree, holder)->count};
}

double subject_hours(const struct browsed *subject)
{
    return subject->base != NULL
               ? MAX(subject->last->facts.time - subject->base->facts.time, 0) / 3600
               : 0;
}

void subject_free(struct browsed *subject)
{
    ranking_free(&subject->ranking);
    memory_free(subject->sums);
    pathfinder_free(&subject->finder);
    *subject = (struct browsed){0};
}
