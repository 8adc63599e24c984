#include "dumper/mentions/codes.h"

/* From a class's dict to a function under a property and two decorators, each of which takes a
 * closure, a cell and a function. */
#define MAX_WRAPPER_STEPS 32
#define MAX_CELLS 8

struct finder {
    const struct inventory *inventory;
    const struct heap *heap;
    struct lookup *lookup;
    struct codes codes;
    uint32_t wrapped[6]; /* the attributes that lead from a wrapper to a function */
    uint32_t code_label;
};

static enum type_family family_of(const struct finder *finder, uint32_t object)
{
    return inventory_type(finder->inventory, finder->heap, object)->family;
}

/* The object in one of the object's fields. */
static uint32_t field_of(const struct finder *finder, uint32_t object, int64_t offset)
{
    return inventory_id(finder->inventory, python_field(finder->inventory->python,
                                                        finder->heap->address[object], offset));
}

/* NULL for what is no code. It is good until the next call. */
static struct code_facts *facts_of(struct finder *finder, uint32_t code)
{
    if (code == NONE || family_of(finder, code) != FAMILY_CODE)
        return NULL;
    uint32_t *index = map_entry(&finder->codes.indexes, code);
    if (*index == NONE) {
        *index = (uint32_t)finder->codes.list.count;
        vec_push(&finder->codes.list, (struct code_facts){code, NONE, NONE, NONE, NONE, false});
    }
    return &finder->codes.list.items[*index];
}

static void note_nested(struct finder *finder, uint32_t code)
{
    uint32_t index = (uint32_t)(facts_of(finder, code) - finder->codes.list.items);
    uint32_t constants = field_of(finder, code, finder->inventory->python->layout->code_constants);
    lookup_each_edge (edge, finder->heap, constants, UINT16_MAX) {
        struct code_facts *nested = facts_of(finder, finder->heap->graph.target[edge]);
        if (nested != NULL)
            nested->enclosing = index;
    }
}

static void note_function(struct finder *finder, uint32_t function)
{
    const struct layout *layout = finder->inventory->python->layout;
    struct code_facts *facts = facts_of(finder, field_of(finder, function, layout->function_code));
    if (facts != NULL && facts->function == NONE) {
        facts->function = function;
        facts->globals = field_of(finder, function, layout->function_globals);
    }
}

/* Before 3.11 a module's body runs without a function. */
static void note_frame(struct finder *finder, uint32_t frame)
{
    const struct layout *layout = finder->inventory->python->layout;
    struct code_facts *facts = facts_of(
        finder, lookup_reference(finder->lookup, frame, LABEL_INTERNAL, finder->code_label));
    if (facts == NULL)
        return;
    facts->is_running = true;
    if (facts->globals == NONE && !layout->has_interpreter_frames &&
        family_of(finder, frame) == FAMILY_FRAME)
        facts->globals = field_of(finder, frame, layout->frame_globals);
}

/* Gives the class to the function that an attribute is, and to those that it wraps. */
static void note_method(struct finder *finder, uint32_t class, uint32_t attribute)
{
    const struct layout *layout = finder->inventory->python->layout;
    uint32_t queue[MAX_WRAPPER_STEPS + MAX_CELLS + COUNT_OF(finder->wrapped)] = {attribute};
    for (size_t next = 0, count = 1; next < count; next++) {
        uint32_t object = queue[next];
        bool has_room = count <= MAX_WRAPPER_STEPS;
        uint32_t closure = NONE;
        if (family_of(finder, object) == FAMILY_FUNCTION) {
            struct code_facts *facts =
                facts_of(finder, field_of(finder, object, layout->function_code));
            if (facts != NULL && facts->class == NONE)
                facts->class = class;
            closure = field_of(finder, object, layout->function_closure);
        } else if (family_of(finder, object) != FAMILY_OTHER &&
                   family_of(finder, object) != FAMILY_LRU_CACHE) {
            continue;
        }
        lookup_each_edge (edge, finder->heap, closure, has_room ? MAX_CELLS : 0) {
            queue[count] =
                field_of(finder, finder->heap->graph.target[edge], layout->cell_contents);
            count += queue[count] != NONE;
        }
        uint32_t dict = lookup_reference(finder->lookup, object, LABEL_NAMESPACE, 0);
        for (size_t i = 0; has_room && i < COUNT_OF(finder->wrapped); i++) {
            uint32_t name = finder->wrapped[i];
            queue[count] = MIN(lookup_reference(finder->lookup, object, LABEL_ATTRIBUTE, name),
                               lookup_reference(finder->lookup, dict, LABEL_ATTRIBUTE, name));
            count += queue[count] != NONE;
        }
    }
}

static void note_class(struct finder *finder, uint32_t class)
{
    const struct graph *graph = &finder->heap->graph;
    const struct type *type = types_find(finder->inventory->types, finder->heap->address[class]);
    if (type == NULL || !type->is_python)
        return;
    uint32_t dict = lookup_reference(finder->lookup, class, LABEL_NAMESPACE, 0);
    lookup_each_edge (edge, finder->heap, dict, UINT16_MAX)
        if (label_form_of(graph->form[edge]) == LABEL_ATTRIBUTE)
            note_method(finder, class, graph->target[edge]);
}

/* A nested function may have no function object at present. */
static void inherit_globals(struct codes *codes)
{
    vec_each (facts, &codes->list) {
        const struct code_facts *outer = facts;
        for (int i = 0; i < CODES_MAX_NESTING && outer->globals == NONE && outer->enclosing != NONE;
             i++)
            outer = &codes->list.items[outer->enclosing];
        facts->globals = outer->globals;
    }
}

struct codes codes_find(const struct inventory *inventory, struct lookup *lookup)
{
    static const char *const wrapped[] = {"__wrapped__", "__func__", "fget", "fset", "func", "fn"};
    const struct heap *heap = lookup->heap;
    struct finder finder = {inventory, heap, lookup, .code_label = lookup_name(lookup, "code")};
    finder.codes.list.budget = finder.codes.indexes.budget = heap->budget;
    for (size_t i = 0; i < COUNT_OF(wrapped); i++)
        finder.wrapped[i] = lookup_name(lookup, wrapped[i]);
    for (uint32_t object = 0; object < heap->count; object++) {
        enum type_family family = family_of(&finder, object);
        if (family == FAMILY_CODE)
            note_nested(&finder, object);
        else if (family == FAMILY_FUNCTION)
            note_function(&finder, object);
        else if (family == FAMILY_FRAME || family == FAMILY_GENERATOR)
            note_frame(&finder, object);
        else if (family == FAMILY_TYPE)
            note_class(&finder, object);
    }
    vec_each (root, &heap->roots) {
        struct code_facts *facts =
            root->kind == ROOT_FRAME ? facts_of(&finder, root->object) : NULL;
        if (facts != NULL)
            facts->is_running = true;
    }
    inherit_globals(&finder.codes);
    return finder.codes;
}

void codes_free(struct codes *codes)
{
    vec_free(&codes->list);
    map_free(&codes->indexes);
}
