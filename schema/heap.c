#include "schema/heap.h"

void heap_init(struct heap *heap, struct budget *budget)
{
    *heap = (struct heap){.budget = budget, .values.budget = budget, .roots.budget = budget};
    heap->shares.list.budget = heap->shares.users.budget = budget;
    facts_init(&heap->facts);
    intern_init(&heap->strings, budget);
    intern_init(&heap->details, budget);
    heap_string(heap, "");
    heap_add_detail(heap, (struct detail){0});
}

void heap_free(struct heap *heap)
{
    void *blocks[] = {
        heap->types.items,
        heap->address,
        heap->type,
        heap->size,
        heap->refcount,
        heap->flags,
        heap->length,
        heap->detail,
        heap->native,
        heap->not_private,
        heap->holder_private,
        heap->values.items,
        heap->roots.items,
        heap->tasks.items,
        heap->frames.items,
        heap->locals.items,
        heap->threads.items,
        heap->totals.items,
        heap->waste.items,
        heap->native_retained,
        heap->retained,
        heap->trace,
        heap->ledger.items,
        heap->ledger_items.items,
        heap->size_classes.items,
        heap->buckets.items,
        heap->traces.items,
        heap->trace_frames.items,
        heap->survivors.items,
        heap->libraries.items,
        heap->mentions.items,
        heap->watched.items,
        heap->writers.items,
        heap->writer_frames.items,
        heap->sampled.items,
    };
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        memory_free(blocks[i]);
    facts_free(&heap->facts);
    intern_free(&heap->strings);
    intern_free(&heap->details);
    routes_free(&heap->routes);
    shares_free(&heap->shares);
    graph_free(&heap->graph);
    graph_free(&heap->reverse);
    dominators_free(&heap->dominators);
    paths_free(&heap->paths);
    holders_free(&heap->holders);
    *heap = (struct heap){0};
}

uint32_t heap_string(struct heap *heap, const char *text)
{
    return intern_string(&heap->strings, text);
}

const char *heap_text(const struct heap *heap, uint32_t string)
{
    return intern_text(&heap->strings, string);
}

uint32_t heap_add_detail(struct heap *heap, struct detail detail)
{
    return intern_bytes(&heap->details, &detail, sizeof detail);
}

struct detail heap_detail(const struct heap *heap, uint32_t id)
{
    struct detail detail;
    intern_read(&heap->details, id, &detail);
    return detail;
}
