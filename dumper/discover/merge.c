#include "dumper/discover/merge.h"

#include "dumper/discover/field_labels.h"

/* A tally for each object of the heap takes less room and time than a map of so many would. */
#define OBJECTS_PER_REFERENCE 32
#define MOST_SLOTS_KEPT 64

void merger_init(struct merger *merger, const struct inventory *inventory, const vec_u64 *visited)
{
    struct budget *budget = inventory->image->budget;
    *merger = (struct merger){inventory, visited, .few.budget = budget, .extra.budget = budget};
}

void merger_free(struct merger *merger)
{
    map_free(&merger->few);
    vec_free(&merger->extra);
}

static void start_tallies(struct merger *merger, uint64_t references)
{
    uint64_t objects = merger->inventory->objects.count;
    if (references > objects / OBJECTS_PER_REFERENCE)
        merger->many = NEW_ARRAY(merger->few.budget, uint32_t, objects);
}

static void end_tallies(struct merger *merger)
{
    memory_free(merger->many);
    merger->many = NULL;
    if (merger->few.capacity > MOST_SLOTS_KEPT)
        map_free(&merger->few);
    map_clear(&merger->few);
}

static void add_one(struct merger *merger, uint32_t id)
{
    uint32_t *tally = merger->many != NULL ? &merger->many[id] : map_entry(&merger->few, id);
    *tally = *tally == NONE ? 1 : *tally + 1;
}

/* Returns false if there is none to take. */
static bool take_one(struct merger *merger, uint32_t id)
{
    if (merger->many == NULL && map_get(&merger->few, id) == NONE)
        return false;
    uint32_t *tally =
        merger->many != NULL ? &merger->many[id] : &map_probe(&merger->few, id)->value;
    if (*tally == 0)
        return false;
    --*tally;
    return true;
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
    uint64_t left = 0; /* the sum of the tallies */
    start_tallies(merger, decoding->references.count);
    vec_each (reference, &decoding->references) {
        uint32_t id = inventory_id(merger->inventory, reference->target);
        if (id == NONE || !can_be_visited(decoding, reference))
            continue;
        add_one(merger, id);
        left++;
        if (decoding->type->needs_replay && edge_kind_of(reference->form) == EDGE_HIDDEN)
            reference->form = edge_form(EDGE_STRONG, label_form_of(reference->form));
    }
    merger->extra.count = 0;
    for (uint64_t i = 0; i < replayed->count; i++) {
        uint64_t target = merger->visited->items[replayed->first + i];
        uint32_t id = inventory_id(merger->inventory, target);
        if (id == NONE)
            result.wild++;
        else if (take_one(merger, id))
            left--;
        else
            vec_push(&merger->extra, target);
    }
    result.missing = merger->extra.count;
    /* Twice, so that of several references to one target the hidden ones are left over first. */
    for (int strong = 0; strong <= 1 && left > 0; strong++) {
        vec_each (reference, &decoding->references) {
            uint32_t id = inventory_id(merger->inventory, reference->target);
            if ((edge_kind_of(reference->form) == EDGE_STRONG) != strong || id == NONE ||
                !can_be_visited(decoding, reference) || !take_one(merger, id))
                continue;
            left--;
            result.unvisited += strong && !object_is_static(python, reference->target);
            if (strong && decoding->type->needs_replay)
                reference->form = edge_form(EDGE_HIDDEN, label_form_of(reference->form));
        }
    }
    end_tallies(merger);
    const struct type *type = decoding->type;
    if (type->needs_replay)
        field_labels_refer(decoding, &merger->extra);
    /* A running frame has variables that the collector doesn't look at. */
    if (type->family == FAMILY_FRAME || type->family == FAMILY_GENERATOR ||
        object_is_static(python, decoding->object))
        result.unvisited = 0;
    return result;
}
