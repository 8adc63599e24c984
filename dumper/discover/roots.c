#include "dumper/discover/roots.h"

#include <inttypes.h>

#include "dumper/cpython/code.h"
#include "dumper/cpython/scalars.h"
#include "dumper/decode/decoders.h"

struct visitor {
    struct decoding *decoding;
    const struct python *python;
    const struct runtime_state *state;
    root_visitor *visit;
    void *context;
    /* These two are NULL in the first pass. */
    const struct inventory *inventory;
    struct heap *heap;
    uint32_t owner; /* the route of the thread or interpreter that is being visited */
    struct address_set frames;
};

uint32_t roots_thread_route(struct heap *heap, size_t thread)
{
    return routes_extend(
        &heap->routes, NONE,
        (struct hop){HOP_THREAD, heap_text(heap, heap->threads.items[thread].name)});
}

uint32_t roots_interpreter_route(struct heap *heap, const struct interpreter *interpreter)
{
    AUTO_TEXT name = {0};
    text_append(&name, "interpreter");
    if (interpreter->id != 0)
        text_printf(&name, " %" PRId64, interpreter->id);
    return routes_extend(&heap->routes, NONE, (struct hop){HOP_ORIGIN, text_string(&name)});
}

static void emit(struct visitor *visitor, struct root root)
{
    if (root.object != 0)
        visitor->visit(visitor->context, &root);
}

/* The route of a part of the owner's state. */
static uint32_t route_to(struct visitor *visitor, const char *part)
{
    if (visitor->heap == NULL)
        return NONE;
    return routes_extend(&visitor->heap->routes, visitor->owner, (struct hop){HOP_INTERNAL, part});
}

static void emit_field(struct visitor *visitor, enum root_kind kind, uint64_t field,
                       const char *part)
{
    uint64_t object = python_word(visitor->python, field);
    if (object != 0)
        emit(visitor, (struct root){object, kind, ROOT_COUNTED, route_to(visitor, part), 0});
}

/* `by_key` gives each module's id from its key in sys.modules. */
static void emit_module(struct visitor *visitor, const struct map *by_key,
                        const struct dict_entry *entry)
{
    const struct python *python = visitor->python;
    uint64_t dict = python_word(python, entry->value + python->layout->module_dict);
    /* One module can be there under several keys. */
    uint32_t name = object_is(&visitor->decoding->types, entry->value, FAMILY_MODULE)
                        ? labels_str(visitor->decoding->labels, dict_get(python, dict, "__name__"))
                        : 0;
    /* It may claim another's name, as _collections_abc does that of collections.abc. */
    uint32_t named = map_get(by_key, name);
    if (name == 0 || (named != NONE && named != inventory_id(visitor->inventory, entry->value)))
        name = labels_str(visitor->decoding->labels, entry->key);
    if (!object_is_static(python, entry->value))
        emit(visitor, (struct root){entry->value, ROOT_MODULE, ROOT_UNCOUNTED,
                                    routes_extend_by_module(&visitor->heap->routes, visitor->owner,
                                                            heap_text(visitor->heap, name)),
                                    0});
}

/* Of two equally short paths the earlier module's wins. sys.modules is in the order that imports
 * finished, so that is the module which defines a thing, except that __main__ is there first. */
static void visit_modules(struct visitor *visitor, uint64_t modules)
{
    struct dict_entry entry;
    struct dict_entry main = {0};
    AUTO_MAP by_key = {.budget = visitor->heap->budget};
    for (struct dict_cursor at = dict_open(visitor->python, modules); dict_next(&at, &entry);)
        *map_entry(&by_key, labels_str(visitor->decoding->labels, entry.key)) =
            inventory_id(visitor->inventory, entry.value);
    for (struct dict_cursor at = dict_open(visitor->python, modules); dict_next(&at, &entry);) {
        if (str_equals(visitor->python, entry.key, "__main__"))
            main = entry;
        else
            emit_module(visitor, &by_key, &entry);
    }
    emit_module(visitor, &by_key, &main);
}

/* The target doesn't tell where these are, so in an unknown release the counts must vouch. */
static void visit_exit_callbacks(struct visitor *visitor, uint64_t interpreter)
{
    const struct python *python = visitor->python;
    const struct layout *layout = python->layout;
    uint64_t callbacks = python_field(python, interpreter, layout->interpreter_atexit);
    struct root root = {callbacks, ROOT_INTERPRETER, ROOT_SURPLUS, route_to(visitor, "atexit"), 0};
    if (layout->interpreter_atexit_count == ABSENT) {
        emit(visitor, root);
        return;
    }
    uint64_t count = python_u32(python, interpreter + layout->interpreter_atexit_count);
    const uint8_t *items = python_array(python, callbacks, count, WORD);
    for (uint64_t i = 0; items != NULL && i < count * 3; i++) {
        root.object = python_word(python, load_word(items + i / 3 * WORD) + i % 3 * WORD);
        emit(visitor, root);
    }
}

static void visit_interpreter(struct visitor *visitor, const struct interpreter *interpreter)
{
    const struct layout *layout = visitor->python->layout;
    uint64_t address = interpreter->address;
    if (visitor->heap != NULL) {
        /* The main interpreter's modules go by their names alone. */
        uint32_t route = roots_interpreter_route(visitor->heap, interpreter);
        visitor->owner = interpreter->id != 0 ? route : NONE;
        visit_modules(visitor, python_word(visitor->python, address + layout->interpreter_modules));
        visitor->owner = route;
    }
    emit_field(visitor, ROOT_INTERPRETER, address + layout->interpreter_modules, "modules");
    emit_field(visitor, ROOT_INTERPRETER, address + layout->interpreter_sysdict, "sys");
    emit_field(visitor, ROOT_INTERPRETER, address + layout->interpreter_builtins, "builtins");
    visit_exit_callbacks(visitor, address);
}

static uint32_t route_into_frame(struct visitor *visitor, uint32_t detail,
                                 const struct reference *reference)
{
    struct heap *heap = visitor->heap;
    if (heap == NULL)
        return NONE;
    bool is_local = label_form_of(reference->form) == LABEL_LOCAL;
    return routes_extend(
        &heap->routes, route_to(visitor, heap_text(heap, heap_detail(heap, detail).name)),
        (struct hop){is_local ? HOP_ATTRIBUTE : HOP_INTERNAL, heap_text(heap, reference->label)});
}

/* The variables of a running frame that is no object are roots themselves. */
static void emit_contents(struct visitor *visitor, uint32_t detail)
{
    vec_each (reference, &visitor->decoding->references) {
        enum edge_kind kind = edge_kind_of(reference->form);
        emit(visitor,
             (struct root){reference->target, kind == EDGE_GUESSED ? ROOT_STACK : ROOT_FRAME,
                           kind == EDGE_STRONG    ? ROOT_COUNTED
                           : kind == EDGE_GUESSED ? ROOT_SURPLUS
                                                  : ROOT_UNCOUNTED,
                           route_into_frame(visitor, detail, reference), detail});
    }
}

static void record_frame(struct visitor *visitor, struct heap_frame frame)
{
    const struct python *python = visitor->python;
    struct heap *heap = visitor->heap;
    vec_each (reference, &visitor->decoding->references) {
        uint64_t object = reference->target;
        if (label_form_of(reference->form) != LABEL_LOCAL)
            continue;
        if (object_is(&visitor->decoding->types, object, FAMILY_CELL))
            object = python_word(python, object + python->layout->cell_contents);
        if (inventory_id(visitor->inventory, object) != NONE)
            vec_push(&heap->locals,
                     (struct heap_local){(uint32_t)heap->frames.count, reference->label,
                                         inventory_id(visitor->inventory, object)});
    }
    vec_push(&heap->frames, frame);
}

/* The interpreter also runs a few bytecodes of its own in frames, as after an __init__. */
static bool is_shim(struct visitor *visitor, uint64_t frame)
{
    const struct python *python = visitor->python;
    const struct layout *layout = python->layout;
    uint64_t function = python_field(python, frame, layout->frame_function);
    return layout->has_interpreter_frames &&
           !object_is(&visitor->decoding->types, frame_slot_target(layout, function),
                      FAMILY_FUNCTION);
}

static void visit_frames(struct visitor *visitor, size_t thread)
{
    const struct python *python = visitor->python;
    const struct layout *layout = python->layout;
    struct decoding *decoding = visitor->decoding;
    uint32_t depth = 0;
    for (uint64_t frame = thread_frame(python, visitor->state->threads.items[thread].address);
         address_set_add(&visitor->frames, frame); frame = frame_caller(python, frame)) {
        if (decode_frame_code(decoding, frame) == 0)
            continue;
        uint32_t detail = visitor->heap != NULL ? decode_frame_detail(decoding, frame) : 0;
        decoding_reset(decoding, 0, NULL);
        decode_frame_contents(decoding, frame);
        if (visitor->heap != NULL && !is_shim(visitor, frame))
            record_frame(visitor, (struct heap_frame){(uint32_t)thread, depth++, detail});
        uint64_t object = layout->has_interpreter_frames ? frame_generator(python, frame) : frame;
        if (object != 0)
            emit(visitor, (struct root){object, ROOT_FRAME, ROOT_SURPLUS, visitor->owner, detail});
        else
            emit_contents(visitor, detail);
    }
}

static void visit_thread(struct visitor *visitor, size_t thread)
{
    const struct layout *layout = visitor->python->layout;
    uint64_t address = visitor->state->threads.items[thread].address;
    if (visitor->heap != NULL)
        visitor->owner = roots_thread_route(visitor->heap, thread);
    visit_frames(visitor, thread);
    emit_field(visitor, ROOT_THREAD, address + layout->thread_dict, "locals");
    emit_field(visitor, ROOT_THREAD, address + layout->thread_context, "context");
    emit_field(visitor, ROOT_THREAD, address + layout->thread_exception, "exception");
}

static void visit_all(struct visitor *visitor)
{
    const struct catalog *catalog = visitor->decoding->catalog;
    address_set_init(&visitor->frames, catalog->image);
    vec_each (interpreter, &visitor->state->interpreters)
        visit_interpreter(visitor, interpreter);
    if (visitor->heap != NULL)
        visitor->owner = roots_interpreter_route(visitor->heap, &(struct interpreter){.id = 0});
    vec_each (dict, &catalog->interned)
        emit(visitor, (struct root){*dict, ROOT_INTERPRETER, ROOT_SURPLUS,
                                    route_to(visitor, "interned"), 0});
    for (size_t thread = 0; thread < visitor->state->threads.count; thread++)
        visit_thread(visitor, thread);
    address_set_free(&visitor->frames);
}

void roots_find(struct decoding *decoding, const struct runtime_state *state, root_visitor *visit,
                void *context)
{
    visit_all(&(struct visitor){decoding, decoding->python, state, visit, context, .heap = NULL});
}

void roots_label(struct decoding *decoding, const struct runtime_state *state,
                 const struct inventory *inventory, struct heap *heap, root_visitor *visit,
                 void *context)
{
    visit_all(&(struct visitor){decoding, decoding->python, state, visit, context, inventory,
                                .heap = heap});
}
