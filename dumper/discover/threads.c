#include "dumper/discover/threads.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/graph/label.h"
#include "dumper/cpython/dicts.h"
#include "dumper/cpython/scalars.h"
#include "dumper/discover/fields.h"

#define MAX_AWAITS 1000
/* A task starts with at least this much that is a future's. */
#define TASK_OWN_FIELDS (10 * WORD)

/* The target of the object's last reference with this label, or NONE. */
static uint32_t follow(const struct heap *heap, uint32_t id, const char *label)
{
    const struct graph *graph = &heap->graph;
    uint32_t wanted = intern_find(&heap->strings, label, strlen(label));
    for (uint32_t edge = id != NONE ? graph->first[id + 1] : 0;
         id != NONE && edge > graph->first[id];)
        if (graph->label[--edge] == wanted && !label_is_index(label_form_of(graph->form[edge])))
            return graph->target[edge];
    return NONE;
}

/* The address of an attribute's value, or 0. */
static uint64_t attribute(const struct heap *heap, uint32_t id, const char *name)
{
    uint32_t value = follow(heap, id, name);
    if (value == NONE)
        value = follow(heap, follow(heap, id, "__dict__"), name);
    return value != NONE ? heap->address[value] : 0;
}

/* threading._active maps each thread's ident to its Thread, and `objects` to that one's id. */
static void find_objects(const struct inventory *inventory, const struct heap *heap,
                         uint64_t interpreter, struct map *objects)
{
    const struct python *python = inventory->python;
    const struct layout *layout = python->layout;
    uint64_t modules = python_word(python, interpreter + layout->interpreter_modules);
    uint32_t threading = inventory_id(inventory, dict_get(python, modules, "threading"));
    struct dict_entry entry;
    struct dict_cursor at = dict_open(python, attribute(heap, threading, "_active"));
    while (dict_next(&at, &entry)) {
        uint64_t ident;
        bool negative;
        if (int_read(python, entry.key, &ident, &negative) && map_get(objects, ident) == NONE)
            *map_entry(objects, ident) = inventory_id(inventory, entry.value);
    }
}

/* By pthread_t. The id that a thread state has is the one inside the target's PID namespace. */
static void read_native_ids(const vec_threads *threads, const struct runtime_state *state,
                            struct map *ids)
{
    vec_each (known, &state->threads) {
        uint64_t pointer = registers_thread_pointer(threads, known->ident);
        if (pointer == 0)
            continue;
        vec_each (thread, threads)
            *map_entry(ids, arch_thread_pointer(&thread->registers) - (pointer - known->ident)) =
                (uint32_t)thread->id;
        return;
    }
}

static bool holds_gil(const struct python *python, const struct thread *thread)
{
    const struct layout *layout = python->layout;
    return python_u32(python, thread->gil + layout->gil_locked) == 1 &&
           python_word(python, thread->gil + layout->gil_holder) == thread->address;
}

void threads_record(const struct inventory *inventory, const struct runtime_state *state,
                    struct labels *labels, struct heap *heap)
{
    const struct python *python = inventory->python;
    AUTO_MAP objects = {0};
    AUTO_MAP native_ids = {0};
    vec_each (interpreter, &state->interpreters)
        find_objects(inventory, heap, interpreter->address, &objects);
    read_native_ids(&inventory->image->threads, state, &native_ids);
    vec_each (thread, &state->threads) {
        uint32_t object = map_get(&objects, thread->ident);
        uint32_t name = labels_str(labels, attribute(heap, object, "_name"));
        uint32_t native_id = map_get(&native_ids, thread->ident);
        if (name == 0)
            name = heap_string(heap, thread == state->threads.items ? "MainThread" : "unnamed");
        vec_push(&heap->threads,
                 (struct heap_thread){
                     .interpreter = (int64_t)python_word(
                         python, thread->interpreter + python->layout->interpreter_id),
                     .ident = thread->ident,
                     .native_id = native_id != NONE
                                      ? native_id
                                      : python_field(python, thread->address,
                                                     python->layout->thread_native_id),
                     .name = name,
                     .has_gil = holds_gil(python, thread),
                     .object = object,
                 });
    }
    facts_set(&heap->facts, interpreters, state->interpreters.count);
    facts_set(&heap->facts, threads, state->threads.count);
}

static bool is_generator(const struct inventory *inventory, const struct heap *heap, uint32_t id)
{
    return id != NONE && inventory_type(inventory, heap, id)->family == FAMILY_GENERATOR;
}

/* What has the coroutine's variables: its frame object before 3.11. NONE once it has finished. */
static uint32_t running_part(const struct inventory *inventory, const struct heap *heap,
                             uint32_t coroutine)
{
    if (!inventory->python->layout->has_interpreter_frames)
        return follow(heap, coroutine, "frame");
    return follow(heap, coroutine, "function") != NONE ? coroutine : NONE;
}

/* A suspended coroutine has what it awaits on top of its value stack. */
static uint32_t find_wait(const struct inventory *inventory, const struct heap *heap,
                          uint32_t coroutine)
{
    uint32_t place = heap->detail[coroutine];
    for (int i = 0; i < MAX_AWAITS && is_generator(inventory, heap, coroutine); i++) {
        if (!strstr(heap_text(heap, heap_detail(heap, heap->detail[coroutine]).file), "/asyncio/"))
            place = heap->detail[coroutine];
        coroutine = follow(heap, running_part(inventory, heap, coroutine), "stack");
    }
    return place;
}

/* No header has a task's struct, but in every version its last two references are its name and its
 * context. Any other str in it is a value, such as its result. */
static uint64_t find_task_name(const struct inventory *inventory, const struct heap *heap,
                               uint32_t task)
{
    const struct python *python = inventory->python;
    struct range fields = fields_of(inventory, heap, task);
    for (uint64_t at = ROUND_DOWN(fields.end, WORD); at > fields.start + WORD;) {
        at -= WORD;
        uint32_t id = inventory_id(inventory, python_word(python, at));
        if (id != NONE && inventory_type(inventory, heap, id)->family == FAMILY_CONTEXT)
            return at - fields.start >= TASK_OWN_FIELDS ? python_word(python, at - WORD) : 0;
    }
    return 0;
}

/* From 3.12 a task that was given no name has only its number. */
static uint32_t task_name(struct labels *labels, uint64_t name)
{
    uint64_t number;
    bool negative;
    if (!int_read(labels->python, name, &number, &negative))
        return labels_str(labels, name);
    char text[32];
    snprintf(text, sizeof text, "Task-%" PRIu64, number);
    return labels_text(labels, text);
}

void threads_record_tasks(const struct inventory *inventory, struct labels *labels,
                          struct heap *heap)
{
    for (uint32_t id = 0; id < heap->count; id++) {
        if (inventory_type(inventory, heap, id)->family != FAMILY_TASK)
            continue;
        struct heap_task task = {.object = id,
                                 .name = task_name(labels, find_task_name(inventory, heap, id))};
        for (uint32_t edge = heap->graph.first[id]; edge < heap->graph.first[id + 1]; edge++) {
            uint32_t target = heap->graph.target[edge];
            if (is_generator(inventory, heap, target) &&
                running_part(inventory, heap, target) != NONE) {
                task.coroutine = heap->detail[target];
                task.waits_at = find_wait(inventory, heap, target);
            }
        }
        vec_push(&heap->tasks, task);
    }
}
