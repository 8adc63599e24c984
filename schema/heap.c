#include "schema/heap.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void heap_init(struct heap *heap, struct budget *budget)
{
    *heap = (struct heap){.budget = budget, .values.budget = budget, .roots.budget = budget};
    intern_init(&heap->strings, budget);
    intern_init(&heap->details, budget);
    heap_string(heap, "");
    heap_add_detail(heap, (struct detail){0});
}

void heap_free(struct heap *heap)
{
    void *blocks[] = {
        heap->facts.items,
        heap->types.items,
        heap->address,
        heap->type,
        heap->size,
        heap->refcount,
        heap->flags,
        heap->length,
        heap->detail,
        heap->spare,
        heap->native,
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
        heap->memory.items,
        heap->memory_details.items,
        heap->size_classes.items,
        heap->buckets.items,
        heap->pins.items,
        heap->traces.items,
        heap->trace_frames.items,
        heap->survivors.items,
    };
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        memory_free(blocks[i]);
    intern_free(&heap->strings);
    intern_free(&heap->details);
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

static void set_fact(struct heap *heap, const char *key, struct value value)
{
    vec_each (fact, &heap->facts) {
        if (string_equal(fact->key, key)) {
            fact->value = value;
            return;
        }
    }
    vec_push(&heap->facts, (struct heap_fact){key, value});
}

void heap_fact_integer(struct heap *heap, const char *key, int64_t value)
{
    set_fact(heap, key, (struct value){VALUE_INTEGER, .integer = value});
}

void heap_fact_real(struct heap *heap, const char *key, double value)
{
    set_fact(heap, key, (struct value){VALUE_REAL, .real = value});
}

void heap_fact_text(struct heap *heap, const char *key, const char *value)
{
    AUTO_TEXT safe = {0};
    text_append_escaped(&safe, value, strlen(value));
    set_fact(heap, key, (struct value){VALUE_TEXT, .text = heap_string(heap, text_string(&safe))});
}

const struct value *heap_fact(const struct heap *heap, const char *key)
{
    vec_each (fact, &heap->facts)
        if (string_equal(fact->key, key))
            return &fact->value;
    return NULL;
}

void heap_note_partial(struct heap *heap, const char *format, ...)
{
    char sentence[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    AUTO_TEXT all = {0};
    const struct value *earlier = heap_fact(heap, "partial");
    if (earlier != NULL)
        text_printf(&all, "%s ", heap_text(heap, earlier->text));
    text_append(&all, sentence);
    heap_fact_text(heap, "partial", text_string(&all));
}
