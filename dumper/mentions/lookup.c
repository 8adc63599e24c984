#include "dumper/mentions/lookup.h"

#include <string.h>

/* So many references are searched faster than they are indexed. */
#define FEW_REFERENCES 32

uint32_t lookup_name(const struct lookup *lookup, const char *text)
{
    uint32_t id = intern_find(&lookup->heap->strings, text, strlen(text));
    return id != NONE ? id : 0;
}

static uint64_t key_of(uint32_t object, enum label_form form, uint32_t name)
{
    return (uint64_t)object << 32 | (uint32_t)((form == LABEL_NAMESPACE ? 0 : name) << 4 | form);
}

static void index_references(struct lookup *lookup, uint32_t object)
{
    const struct graph *graph = &lookup->heap->graph;
    uint32_t *indexed = map_entry(&lookup->index, key_of(object, LABEL_FORM_COUNT, 0));
    if (*indexed != NONE)
        return;
    *indexed = object;
    lookup_each_edge (edge, lookup->heap, object, NONE) {
        enum label_form form = label_form_of(graph->form[edge]);
        if (!label_is_plural(form))
            *map_entry(&lookup->index, key_of(object, form, graph->label[edge])) =
                graph->target[edge];
    }
}

uint32_t lookup_reference(struct lookup *lookup, uint32_t object, enum label_form form,
                          uint32_t name)
{
    const struct graph *graph = &lookup->heap->graph;
    if (object == NONE || (name == 0 && form != LABEL_NAMESPACE))
        return NONE;
    if (graph->first[object + 1] - graph->first[object] > FEW_REFERENCES) {
        uint32_t target = map_get(&lookup->index, key_of(object, form, name));
        if (target != NONE)
            return target;
        index_references(lookup, object);
        return map_get(&lookup->index, key_of(object, form, name));
    }
    for (uint32_t edge = graph->first[object]; edge < graph->first[object + 1]; edge++)
        if ((graph->label[edge] == name || form == LABEL_NAMESPACE) &&
            label_form_of(graph->form[edge]) == form)
            return graph->target[edge];
    return NONE;
}

uint32_t lookup_mro(struct lookup *lookup, uint32_t class)
{
    return lookup_reference(lookup, class, LABEL_ATTRIBUTE, lookup->mro);
}

uint32_t lookup_class(const struct lookup *lookup, uint32_t object)
{
    return object != NONE ? lookup->heap->types.items[lookup->heap->type[object]].object : NONE;
}

static struct found in_namespace(struct lookup *lookup, uint32_t object, uint32_t name)
{
    uint32_t dict = lookup_reference(lookup, object, LABEL_NAMESPACE, 0);
    return (struct found){lookup_reference(lookup, dict, LABEL_ATTRIBUTE, name), dict};
}

struct found lookup_attribute(struct lookup *lookup, uint32_t object, uint32_t name)
{
    struct found found = {lookup_reference(lookup, object, LABEL_ATTRIBUTE, name), object};
    if (found.object == NONE)
        found = in_namespace(lookup, object, name);
    if (found.object != NONE)
        return found;
    uint32_t mro = lookup_mro(lookup, object);
    mro = mro != NONE ? mro : lookup_mro(lookup, lookup_class(lookup, object));
    lookup_each_edge (edge, lookup->heap, mro, LOOKUP_MAX_BASES) {
        found = in_namespace(lookup, lookup->heap->graph.target[edge], name);
        if (found.object != NONE)
            break;
    }
    return found;
}

void lookup_free(struct lookup *lookup)
{
    map_free(&lookup->index);
}
