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

void guesses_attach(struct expressions *table, const struct codes *codes, struct lookup *lookup)
{
    AUTO_MAP homes = {.budget = lookup->heap->budget}; /* by class: its methods' globals */
    AUTO_MAP owners = {.budget = lookup->heap->budget};
    vec_each (facts, &codes->list)
        if (facts->class != NONE && is_written_in_class(lookup->heap, facts))
            *map_entry(&homes, facts->class) = facts->globals;
    claim_class_attributes(&owners, &homes, lookup);
    claim_instance_attributes(&owners, &homes, table);

    for (uint32_t id = 0; id < table->list.count; id++) {
        const struct expression guess = table->list.items[id];
        if (!guess.is_guessed || guess.kind != EXPRESSION_ATTRIBUTE || guess.hops != 1)
            continue;
        uint32_t class = map_get(&owners, key_of(table->list.items[guess.base].base, guess.name));
        class = class != NONE ? class : map_get(&owners, key_of(NONE, guess.name));
        if (class != NONE && class != SEVERAL)
            expressions_adopt(table, expressions_add(table, EXPRESSION_SELF, class, 0), id);
    }
}
