/* Naming the fields of C types that tp_members doesn't list. A getter that returns the very object
 * that a field holds is taken to be that field's name. It is tried on a few instances of each type,
 * chosen so that every field is set in one of them. */
#include "dumper/replay/replay.h"

#define MAX_FIELDS 64
#define MAX_GETTERS 128

/* PyGetSetDef, which is part of the stable ABI. */
enum {
    GETSET_GETTER = 8,
    GETSET_CLOSURE = 32,
    GETSET_SIZE = 40,
};

struct trials {
    vec_request requests;
    vec_u64 names;
};

static uint64_t field_offset(const struct type *type, unsigned field)
{
    return type->first_field + field * WORD;
}

/* A bit for each field that holds an object of its own, rather than one such as None. */
static uint64_t fields_in_use(const struct python *python, const struct address_set *objects,
                              uint64_t object, const struct type *type)
{
    uint64_t used = 0;
    for (unsigned i = 0; i < MAX_FIELDS && field_offset(type, i) < type->native_size; i++) {
        uint64_t target = python_word(python, object + field_offset(type, i));
        if (address_set_has(objects, target) && !object_is_static(python, target))
            used |= (uint64_t)1 << i;
    }
    return used;
}

static void add_trials(const struct python *python, uint64_t object, const struct type *type,
                       struct trials *trials)
{
    const struct layout *layout = python->layout;
    uint64_t base = type->native;
    for (int count = 0, depth = 0; base != 0 && depth < 16; depth++) {
        uint64_t at = python_word(python, base + layout->type_getset);
        for (; count < MAX_GETTERS && python_word(python, at) != 0; at += GETSET_SIZE, count++) {
            uint64_t getter = python_word(python, at + GETSET_GETTER);
            if (getter == 0)
                continue;
            vec_push(&trials->requests,
                     (struct replay_request){REPLAY_GET, getter, object,
                                             python_word(python, at + GETSET_CLOSURE)});
            vec_push(&trials->names, python_word(python, at));
        }
        base = python_word(python, base + layout->type_base);
    }
}

static void learn(struct types *types, const struct address_set *objects, uint64_t object,
                  uint64_t returned, uint64_t name)
{
    const struct python *python = types->python;
    /* Kept with the C type, for all its Python subclasses. */
    const struct type *native = types_find(types, types_of(types, object)->native);
    if (native == NULL)
        return;
    uint64_t used = fields_in_use(python, objects, object, native);
    uint32_t offset = 0;
    for (unsigned i = 0; i < MAX_FIELDS; i++) {
        if (!(used >> i & 1) || python_word(python, object + field_offset(native, i)) != returned)
            continue;
        if (offset != 0)
            return; /* two fields have it */
        offset = (uint32_t)field_offset(native, i);
    }
    if (offset != 0 && types_field_name(types, native, offset) == 0)
        vec_push(&types->all.items[native->index]->getters, (struct member){name, offset, false});
}

void replay_name_fields(struct replay *replay, const struct address_set *objects,
                        struct types *types)
{
    const struct python *python = replay->python;
    struct trials trials = {0};
    AUTO_FREE uint64_t *covered = NEW_ARRAY(NULL, uint64_t, types->all.count);
    vec_each (replayed, &replay->objects) {
        const struct type *type = types_of(types, replayed->object);
        if (!type->is_opaque || replayed->failed)
            continue;
        const struct type *native = types_find(types, type->native);
        if (native == NULL)
            continue;
        uint64_t used = fields_in_use(python, objects, replayed->object, type);
        if ((used & ~covered[native->index]) != 0)
            add_trials(python, replayed->object, type, &trials);
        covered[native->index] |= used;
    }
    CLEANUP(replay_output_free) struct replay_output output = {0};
    if (replay_run(replay, &trials.requests, &output))
        for (size_t i = 0; i < trials.requests.count; i++)
            learn(types, objects, trials.requests.items[i].object, output.answers.items[i].value,
                  trials.names.items[i]);
    vec_free(&trials.requests);
    vec_free(&trials.names);
}
