#include "dumper/mentions/ranking.h"

#include <string.h>

static bool is_library(struct mention_ranking *ranking, uint32_t file)
{
    uint32_t *known = map_entry(&ranking->libraries, file);
    if (*known == NONE) {
        const char *path = heap_text(ranking->heap, file);
        *known = strstr(path, "/lib/python") != NULL || strstr(path, "/lib64/python") != NULL ||
                 strstr(path, "-packages/") != NULL || string_starts_with(path, "<frozen ");
    }
    return *known != 0;
}

static bool is_better(const struct heap *heap, const struct candidate *a, const struct candidate *b)
{
    if (a->use != b->use)
        return a->use < b->use;
    if (a->guessed != b->guessed)
        return b->guessed;
    if (a->in_library != b->in_library)
        return b->in_library;
    if (a->place.file != b->place.file)
        return strcmp(heap_text(heap, a->place.file), heap_text(heap, b->place.file)) < 0;
    return a->place.line < b->place.line;
}

static struct shortlist *list_of(struct mention_ranking *ranking, uint32_t holder)
{
    uint32_t *index = map_entry(&ranking->indexes, holder);
    if (*index == NONE) {
        *index = (uint32_t)ranking->lists.count;
        vec_push(&ranking->lists, (struct shortlist){0});
    }
    return &ranking->lists.items[*index];
}

/* A line is listed once, with its best use. */
void mention_ranking_offer(struct mention_ranking *ranking, uint32_t holder,
                           struct candidate candidate)
{
    candidate.in_library = is_library(ranking, candidate.place.file);
    struct shortlist *list = list_of(ranking, holder);
    uint32_t at = 0;
    while (at < list->count && (list->best[at].place.line != candidate.place.line ||
                                list->best[at].place.file != candidate.place.file))
        at++;
    at = MIN(at, SNAPSHOT_MAX_MENTIONS - 1);
    if (at == list->count)
        list->count++;
    else if (!is_better(ranking->heap, &candidate, &list->best[at]))
        return;
    for (; at > 0 && is_better(ranking->heap, &candidate, &list->best[at - 1]); at--)
        list->best[at] = list->best[at - 1];
    list->best[at] = candidate;
}

void mention_ranking_finish(struct mention_ranking *ranking)
{
    struct heap *heap = ranking->heap;
    heap->mentions.budget = heap->budget;
    for (uint32_t holder = 0; holder < heap->holders.list.count; holder++) {
        uint32_t index = map_get(&ranking->indexes, holder);
        for (uint32_t rank = 0; index != NONE && rank < ranking->lists.items[index].count; rank++) {
            const struct candidate *kept = &ranking->lists.items[index].best[rank];
            vec_push(&heap->mentions,
                     (struct heap_mention){holder, rank, heap_add_detail(heap, kept->place),
                                           kept->use, kept->method, kept->guessed});
        }
    }
    map_free(&ranking->indexes);
    vec_free(&ranking->lists);
    map_free(&ranking->libraries);
}
