#include "dumper/discover/merge.h"

#include "dumper/discover/field_labels.h"

void merger_init(struct merger *merger, const struct inventory *inventory, const vec_u64 *visited)
{
    struct budget *budget = inventory->image->budget;
    *merger =
        (struct merger){inventory, visited, NEW_ARRAY(budget, uint32_t, inventory->objects.count),
                        .extra.budget = budget};
}

void merger_free(struct merger *merger)
{
    memory_free(merger->tally);
    vec_free(&merger->extra);
}

/* An OrderedDict has a second reference to each key, and visits that one even where a dict would
 * not visit its own. */
static bool can_be_visited(const struct decoding *decoding, const struct reference *reference)
{
    enum edge_kind kind = edge_kind_of(reference->form);
    bool is_own_key = kind == EDGE_HIDDEN && decoding->type->family == FAMILY_DICT &&
                      label_form_of(reference->form) == LABEL_EACH;
    return kind != EDGE_GUESSED && !is_own_key;
}

struct merge_result merge_replayed(struct merger *merger, struct decoding *decoding,
                                   const struct replayed *replayed)
{
    const struct python *python = decoding->python;
    struct merge_result result = {0};
    vec_each (reference, &decoding->references) {
        uint32_t id = inventory_id(merger->inventory, reference->target);
        if (id == NONE || !can_be_visited(decoding, reference))
            continue;
        merger->tally[id]++;
        if (decoding->type->needs_replay && edge_kind_of(reference->form) == EDGE_HIDDEN)
            reference->form = edge_form(EDGE_STRONG, label_form_of(reference->form));
    }
    merger->extra.count = 0;
    for (uint64_t i = 0; i < replayed->count; i++) {
        uint64_t target = merger->visited->items[replayed->first + i];
        uint32_t id = inventory_id(merger->inventory, target);
        if (id == NONE)
            result.wild++;
        else if (merger->tally[id] > 0)
            merger->tally[id]--;
        else
            vec_push(&merger->extra, target);
    }
    result.missing = merger->extra.count;
    /* Twice, so that of several references to one target the hidden ones are left over first. */
    for (int strong = 0; strong <= 1; strong++) {
        vec_each (reference, &decoding->references) {
            uint32_t id = inventory_id(merger->inventory, reference->target);
            if ((edge_kind_of(reference->form) == EDGE_STRONG) != strong || id == NONE ||
                merger->tally[id] == 0 || !can_be_visited(decoding, reference))
                continue;
            merger->tally[id]--;
            result.unvisited += strong && !object_is_static(python, reference->target);
            if (strong && decoding->type->needs_replay)
                reference->form = edge_form(EDGE_HIDDEN, label_form_of(reference->form));
        }
    }
    const struct type *type = decoding->type;
    if (type->needs_replay)
        field_labels_refer(decoding, &merger->extra);
    /* A running frame has variables that the collector doesn't look at. */
    if (type->family == FAMILY_FRAME || type->family == FAMILY_GENERATOR ||
        object_is_static(python, decoding->object))
        result.unvisited = 0;
    return result;
}
