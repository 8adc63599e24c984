#include "analyzer/browse/subject.h"

void subject_load(struct browsed *subject, struct snapshot *base, struct snapshot *last)
{
    *subject = (struct browsed){base, last, .finder.snapshot = last};
    if (base != NULL)
        ranking_by_growth(&subject->ranking, base, last, 0);
    else
        ranking_by_size(&subject->ranking, last, 0);
    const struct holder_tree *tree = &subject->ranking.tree;
    subject->sums = NEW_ARRAY(NULL, struct row_figures, tree->holders.count);
    for (uint32_t i = (uint32_t)tree->holders.count; i-- > 0;) {
        struct row_figures *sum = &subject->sums[i];
        const struct measure change = holder_change(tree, i);
        sum->size += holder_latest(tree, i)->size;
        sum->native += holder_latest(tree, i)->native;
        sum->growth += base != NULL ? measure_weight(&change) : 0;
        sum->count = holder_latest(tree, i)->count;
        const uint32_t parent = tree->holders.items[i].parent;
        if (parent != NONE) {
            subject->sums[parent].size += sum->size;
            subject->sums[parent].native += sum->native;
            subject->sums[parent].growth += sum->growth;
        }
    }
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
