#include "dumper/mentions/guesses.h"

#define SEVERAL (NONE - 1)

static uint64_t key_of(uint32_t globals, uint32_t name)
{
    return (uint64_t)globals << 32 | name;
}

static void claim(struct map *owners, uint32_t globals, uint32_t name, uint32_t class)
{
    uint32_t *owner = map_entry(owners, key_of(globals, name));
    *owner = *owner == NONE || *owner == class ? class : SEVERAL;
}

/* A class has the attributes in its dict. Those of C classes matter too: `items` is dict's. */
static void claim_class_attributes(struct map *owners, const struct map *homes,
                                   struct lookup *lookup)
{
    const struct graph *graph = &lookup->heap->graph;
    vec_each (type, &lookup->heap->types) {
        uint32_t dict = lookup_reference(lookup, type->object, LABEL_NAMESPACE, 0);
        uint32_t home = map_get(homes, type->object);
        lookup_each_edge (edge, lookup->heap, dict, UINT16_MAX) {
            if (label_form_of(graph->form[edge]) != LABEL_ATTRIBUTE)
                continue;
            claim(owners, NONE, graph->label[edge], type->object);
            if (home != NONE)
                claim(owners, home, graph->label[edge], type->object);
        }
    }
}

static bool is_ever_stored(const struct expressions *table, const struct expression *expression)
{
    for (uint32_t at = expression->last_use; at != NONE; at = table->uses.items[at].previous) {
        enum use_kind kind = table->uses.items[at].kind;
        if (kind == USE_DEFINES || kind == USE_STORES)
            return true;
    }
    return false;
}

/* And it has those that its methods store to. */
static void claim_instance_attributes(struct map *owners, const struct map *homes,
                                      const struct expressions *table)
{
    vec_each (expression, &table->list) {
        if (expression->kind != EXPRESSION_ATTRIBUTE)
            continue;
        const struct expression *base = &table->list.items[expression->base];
        if (base->kind == EXPRESSION_SELF && is_ever_stored(table, expression)) {
            claim(owners, NONE, expression->name, base->base);
            claim(owners, map_get(homes, base->base), expression->name, base->base);
        }
    }
}

/* A decorator's wrapper is a method too, but its globals are of another module. */
static bool is_written_in_class(const struct heap *heap, const struct code_facts *method)
{
    return heap_detail(heap, heap->detail[method->code]).file ==
           heap_detail(heap, heap->detail[method->class]).file;
}

/* What goes on from `self`, a global or a module is looked up there or not at all. */
static bool may_need_guess(const struct expressions *table, const struct expression *expression)
{
    if (expression->kind != EXPRESSION_ATTRIBUTE || expression->name == 0)
        return false;
    enum expression_kind base = table->list.items[expression->base].kind;
    return base == EXPRESSION_VARIABLE || base >= EXPRESSION_UNKNOWN;
}

struct guesses guesses_find(const struct expressions *table, const struct codes *codes,
                            struct lookup *lookup)
{
    struct budget *budget = lookup->heap->budget;
    AUTO_MAP homes = {.budget = budget}; /* by class: its methods' globals */
    AUTO_MAP owners = {.budget = budget};
    vec_each (facts, &codes->list)
        if (facts->class != NONE && is_written_in_class(lookup->heap, facts))
            *map_entry(&homes, facts->class) = facts->globals;
    claim_class_attributes(&owners, &homes, lookup);
    claim_instance_attributes(&owners, &homes, table);

    struct guesses guesses = {.list.budget = budget, .first.budget = budget};
    for (uint32_t id = 0; id < table->list.count; id++) {
        const struct expression *attribute = &table->list.items[id];
        if (!may_need_guess(table, attribute))
            continue;
        uint32_t class = map_get(&owners, key_of(attribute->globals, attribute->name));
        class = class != NONE ? class : map_get(&owners, key_of(NONE, attribute->name));
        if (class == NONE || class == SEVERAL)
            continue;
        uint32_t *first = map_entry(&guesses.first, class);
        vec_push(&guesses.list, (struct guess){id, *first});
        *first = (uint32_t)guesses.list.count - 1;
    }
    return guesses;
}

void guesses_free(struct guesses *guesses)
{
    vec_free(&guesses->list);
    map_free(&guesses->first);
}
