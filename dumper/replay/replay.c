#include "dumper/replay/replay.h"

#include <sys/mman.h>

#include "dumper/target/symbols.h"

/* Where the variable that has the current thread state can be: among the thread-local variables
 * beside the thread pointer, or in a block that its vector of modules lists. */
#define STATIC_LOCALS_BYTES (64 * KIB)
#define DYNAMIC_MODULES 64
#define MOST_MODULES 4096
#define MODULE_LOCALS_BYTES 256

enum {
    SYMBOL_SET_ALLOCATOR,
    SYMBOL_GET_THREAD,
    SYMBOL_GET_THREAD_OLD,
    SYMBOL_GET_INTERPRETER,
    SYMBOL_TRACEMALLOC,
    SYMBOL_GET_TRACER,
    SYMBOL_COUNT,
};

static const char *const symbol_names[] = {
    "PyMem_SetAllocator",     "PyThreadState_GetUnchecked", "_PyThreadState_UncheckedGet",
    "PyInterpreterState_Get", "_Py_tracemalloc_config",     "PyRefTracer_GetTracer"};

bool replay_run(struct replay *replay, const vec_request *requests, struct replay_output *output)
{
    if (replay->enabled && requests->count > 0)
        replay->enabled = sandbox_run(&replay->sandbox, requests, output, &replay->why_not);
    return replay->enabled;
}

/* A file can be mapped just beside the thread's variables, and a store to it ends the helper. */
static bool is_writable(const struct image *image, uint64_t address)
{
    const struct mapping *mapping = mappings_find(&image->source->mappings, address);
    return mapping != NULL && (mapping->protection & PROT_WRITE) &&
           image_mapped_length(image, address) >= WORD;
}

/* The one of the words in these ranges that the getter returns, or 0. Only a word that is 0 or
 * already has the right value can be it. */
static uint64_t find_variable(struct replay *replay, uint64_t getter, uint64_t value,
                              const vec_range *ranges)
{
    const struct image *image = replay->sandbox.image;
    AUTO_VEC vec_request probes = {0};
    vec_each (range, ranges)
        for (uint64_t at = ROUND_UP(range->start, WORD); at < range->end; at += WORD)
            if ((image_word(image, at) == 0 || image_word(image, at) == value) &&
                is_writable(image, at))
                vec_push(&probes, (struct replay_request){REPLAY_PROBE, getter, at, 0});
    CLEANUP(replay_output_free) struct replay_output output = {0};
    if (getter == 0 || !replay_run(replay, &probes, &output))
        return 0;
    for (size_t i = 0; i < probes.count; i++)
        if (output.answers.items[i].value == 1)
            return probes.items[i].object;
    return 0;
}

static struct replay_poke poke_word(uint64_t address, uint64_t value)
{
    return (struct replay_poke){address, value, address != 0 ? WORD : 0};
}

/* From 3.12 the current thread state is in a thread-local variable that no symbol gives. From 3.15
 * the interpreter is in another, nearby. */
static void set_thread_variables(struct replay *replay, const struct thread *thread,
                                 const uint64_t *symbols)
{
    const struct image *image = replay->sandbox.image;
    struct replay_plan *plan = &replay->sandbox.plan;
    AUTO_VEC vec_range ranges = {0};
    uint64_t statics = arch_static_locals(plan->thread_pointer, STATIC_LOCALS_BYTES);
    vec_push(&ranges, (struct range){statics, statics + STATIC_LOCALS_BYTES});
    uint64_t modules = image_word(image, plan->thread_pointer + ARCH_MODULE_VECTOR);
    for (uint64_t i = 1; i <= MIN(image_word(image, modules - 2 * WORD), DYNAMIC_MODULES); i++) {
        uint64_t locals = image_word(image, modules + i * 2 * WORD);
        vec_push(&ranges, (struct range){locals, locals + MODULE_LOCALS_BYTES});
    }
    uint64_t getter = MAX(symbols[SYMBOL_GET_THREAD], symbols[SYMBOL_GET_THREAD_OLD]);
    uint64_t variable = find_variable(replay, getter, thread->address, &ranges);
    plan->pokes[0] = poke_word(variable, thread->address);
    if (variable == 0 || !replay->python->layout->has_interpreter_variable)
        return;
    ranges.count = 0;
    vec_push(&ranges,
             (struct range){variable - MODULE_LOCALS_BYTES, variable + MODULE_LOCALS_BYTES});
    variable = find_variable(replay, symbols[SYMBOL_GET_INTERPRETER], thread->interpreter, &ranges);
    plan->pokes[1] = poke_word(variable, thread->interpreter);
}

/* True if glibc's vector of modules is there: after its length, pairs of words, of which the first
 * is a block of variables and the second is 0 for a block that is beside the thread pointer. */
static bool looks_like_thread_pointer(const struct image *image, uint64_t pointer)
{
    uint64_t statics = arch_static_locals(pointer, STATIC_LOCALS_BYTES);
    uint64_t modules = image_word(image, pointer + ARCH_MODULE_VECTOR);
    uint64_t count = image_word(image, modules - 2 * WORD);
    for (uint64_t i = 1; count < MOST_MODULES && i <= MIN(count, DYNAMIC_MODULES); i++)
        if (image_word(image, modules + i * 2 * WORD) - statics < STATIC_LOCALS_BYTES &&
            image_word(image, modules + i * 2 * WORD + WORD) == 0)
            return true;
    return false;
}

/* The registers don't tell if the thread has gone, nor in a core that gdb before 13 wrote on
 * aarch64. The pthread_t is the last resort, and is right on x86-64. */
static uint64_t find_thread_pointer(const struct image *image, uint64_t ident)
{
    uint64_t pointer = registers_thread_pointer(&image->threads, ident);
    if (pointer != 0 || image_mapped_length(image, ident) == 0)
        return pointer;
    for (pointer = ident; pointer <= ident + ARCH_MOST_THREAD_BYTES; pointer += WORD)
        if (looks_like_thread_pointer(image, pointer))
            return pointer;
    return ident;
}

/* The calls are made as a real thread of the target's, with the GIL. */
static void impersonate_thread(struct replay *replay, const struct runtime_state *state,
                               const uint64_t *symbols)
{
    const struct python *python = replay->python;
    const struct layout *layout = python->layout;
    struct replay_plan *plan = &replay->sandbox.plan;
    if (state->threads.count == 0)
        return;
    const struct thread *thread = state->threads.items;
    plan->thread_pointer = find_thread_pointer(replay->sandbox.image, thread->ident);
    if (layout->runtime_current_thread != ABSENT)
        plan->pokes[0] =
            poke_word(python->runtime->address + layout->runtime_current_thread, thread->address);
    else
        set_thread_variables(replay, thread, symbols);
    if (thread->gil == 0)
        return;
    plan->pokes[2] = poke_word(thread->gil + layout->gil_holder, thread->address);
    plan->pokes[3] = (struct replay_poke){thread->gil + layout->gil_locked, 1, sizeof(int)};
}

/* tracemalloc reads the clock for each new object, and the helper has none. Before 3.12 the second
 * int of its settings says that it is on. From 3.13 it is a hook in the runtime. */
static struct replay_poke stop_tracing(struct replay *replay, const uint64_t *symbols)
{
    if (symbols[SYMBOL_TRACEMALLOC] != 0)
        return (struct replay_poke){symbols[SYMBOL_TRACEMALLOC] + sizeof(int), 0, sizeof(int)};
    const struct python *python = replay->python;
    AUTO_VEC vec_request requests = {0};
    CLEANUP(replay_output_free) struct replay_output output = {0};
    vec_push(&requests, (struct replay_request){REPLAY_GET, symbols[SYMBOL_GET_TRACER], 0, 0});
    if (symbols[SYMBOL_GET_TRACER] == 0 || !replay_run(replay, &requests, &output))
        return poke_word(0, 0);
    uint64_t hook = output.answers.items[0].value;
    for (int64_t at = 0; hook != 0 && at < python->layout->runtime_size; at += WORD)
        if (python_word(python, python->runtime->address + at) == hook)
            return poke_word(python->runtime->address + at, 0);
    return poke_word(0, 0);
}

void replay_init(struct replay *replay, const struct types *types, const struct image *image)
{
    const struct layout *layout = types->python->layout;
    *replay = (struct replay){
        .python = types->python,
        .types = types,
        .sandbox.image = image,
        .sandbox.plan.int_count = layout->object_length,
        .sandbox.plan.int_count_shift = layout->has_tagged_ints ? 3 : 0,
        .sandbox.plan.int_digits = layout->int_digits,
        .sandbox.plan.object_mutex = layout->free_threaded ? layout->object_gc_bits - 1 : 0,
        .objects.budget = image->budget,
        .visited.budget = image->budget,
    };
}

void replay_enable(struct replay *replay, const struct runtime_state *state, bool verify)
{
    replay->enabled = true;
    replay->verify = verify;
    uint64_t symbols[SYMBOL_COUNT] = {0};
    const struct binary *binary = python_binary(replay->python);
    if (binary != NULL)
        symbols_find(binary, true, symbol_names, symbols, SYMBOL_COUNT);
    replay->sandbox.plan.set_allocator = symbols[SYMBOL_SET_ALLOCATOR];
    impersonate_thread(replay, state, symbols);
    replay->sandbox.plan.pokes[4] = stop_tracing(replay, symbols);
}

static bool wants_traversal(const struct replay *replay, const struct type *type)
{
    return type->needs_replay || (replay->verify && (type->flags & TYPE_FLAG_GC) != 0);
}

void replay_consider(struct replay *replay, uint64_t object, const struct type *type)
{
    if (replay->enabled &&
        (wants_traversal(replay, type) || type->sizeof_function != 0 || type->is_opaque))
        vec_push(&replay->objects, (struct replayed){.object = object});
}

void replay_traverse(struct replay *replay)
{
    const struct python *python = replay->python;
    const struct layout *layout = python->layout;
    AUTO_VEC vec_request requests = {.budget = replay->objects.budget};
    for (size_t i = replay->done; i < replay->objects.count; i++) {
        uint64_t object = replay->objects.items[i].object;
        const struct type *type = types_of(replay->types, object);
        uint64_t traverse = python_word(python, type->address + layout->type_traverse);
        if (wants_traversal(replay, type) && traverse != 0)
            vec_push(&requests, (struct replay_request){
                                    REPLAY_TRAVERSE, traverse, object,
                                    python_word(python, type->address + layout->type_is_gc)});
    }
    CLEANUP(replay_output_free) struct replay_output output = {0};
    size_t next = replay->done;
    replay->done = replay->objects.count;
    if (!replay_run(replay, &requests, &output))
        return;
    uint64_t first = replay->visited.count;
    for (size_t i = 0; i < requests.count; i++) {
        while (replay->objects.items[next].object != requests.items[i].object)
            next++;
        struct replayed *replayed = &replay->objects.items[next];
        replayed->traversed = output.answers.items[i].status == REPLAY_DONE;
        replayed->failed = !replayed->traversed;
        replayed->first = first;
        replayed->count = (uint32_t)output.answers.items[i].value;
        first += replayed->count;
    }
    vec_each (target, &output.visited)
        vec_push(&replay->visited, *target);
}

bool replay_count_references(struct replay *replay, uint64_t object, uint64_t *count)
{
    const struct python *python = replay->python;
    uint64_t type = python_word(python, object + python->layout->object_type);
    AUTO_VEC vec_request requests = {0};
    CLEANUP(replay_output_free) struct replay_output output = {0};
    vec_push(&requests, (struct replay_request){
                            REPLAY_TRAVERSE,
                            python_word(python, type + python->layout->type_traverse), object, 0});
    if (!replay_run(replay, &requests, &output))
        return false;
    *count = output.answers.items[0].value;
    return output.answers.items[0].status == REPLAY_DONE;
}

/* After the traversals, in a helper of its own: these calls allocate. */
void replay_ask_sizes(struct replay *replay)
{
    vec_sort(&replay->objects, compare_u64);
    AUTO_VEC vec_request requests = {.budget = replay->objects.budget};
    vec_each (replayed, &replay->objects) {
        uint64_t function = types_of(replay->types, replayed->object)->sizeof_function;
        if (function != 0)
            vec_push(&requests,
                     (struct replay_request){REPLAY_SIZE, function, replayed->object, 0});
    }
    CLEANUP(replay_output_free) struct replay_output output = {0};
    if (!replay_run(replay, &requests, &output))
        return;
    size_t next = 0;
    replay->has_sizes = true;
    vec_each (replayed, &replay->objects) {
        if (next < requests.count && requests.items[next].object == replayed->object) {
            replay->size_failures += output.answers.items[next].status != REPLAY_DONE;
            replayed->size = output.answers.items[next++].value;
        }
    }
}

void replay_free(struct replay *replay)
{
    vec_free(&replay->objects);
    vec_free(&replay->visited);
}
