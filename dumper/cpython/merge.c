#include "dumper/cpython/merge.h"

#define MAX_BODY_BYTES (64 * WORD)
#define MAX_NAMED_FIELDS 16

void merger_init(struct merger *merger, const struct replay *replay)
{
    struct heap *heap = replay->python->heap;
    *merger = (struct merger){replay, NEW_ARRAY(heap->budget, uint32_t, heap->count),
                              .extra.budget = heap->budget};
}

void merger_free(struct merger *merger)
{
    memory_free(merger->tally);
    vec_free(&merger->extra);
}

static bool native_is(const struct decoding *decoding, const char *c_name)
{
    const struct type *native = types_get(decoding->python, decoding->type->native);
    return native != NULL && string_equal(native->c_name, c_name);
}

/* The offset of the field that holds the target, or 0. */
static uint64_t find_field(const struct decoding *decoding, uint64_t target)
{
    uint64_t end = MIN(decoding->type->native_size, MAX_BODY_BYTES);
    for (uint64_t at = decoding->layout->object_size; at < end; at += WORD)
        if (decode_field(decoding, (int64_t)at) == target)
            return at;
    return 0;
}

/* A field without a name is often well described by what it holds. */
static const char *name_by_contents(struct decoding *decoding, uint64_t target)
{
    enum family family = object_type(decoding->python, target)->family;
    if (family == FAMILY_CONTEXT)
        return "<context>";
    bool is_future =
        decoding->type->family == FAMILY_TASK || native_is(decoding, "_asyncio.Future");
    if (is_future && python_word(decoding->python, object_type(decoding->python, target)->address +
                                                       decoding->layout->type_call) != 0)
        return "<callback>";
    if (family == FAMILY_FUNCTION)
        return "<function>";
    if (decoding->type->family == FAMILY_TASK && (family == FAMILY_STR || family == FAMILY_INT))
        return "<name>";
    if (family == FAMILY_DICT && native_is(decoding, "_thread._local"))
        return "<per thread>";
    if (string_ends_with(decoding->type->c_name, "iterator") &&
        (family == FAMILY_LIST || family == FAMILY_DICT || family == FAMILY_SET))
        return "<iterated>";
    return NULL;
}

static bool is_only_one_of_its_type(struct python *python, uint64_t target, const vec_u64 *extra)
{
    if (extra->count > MAX_NAMED_FIELDS)
        return false;
    size_t count = 0;
    vec_each (other, extra)
        count += object_type(python, *other) == object_type(python, target);
    return count == 1;
}

static void refer_by_field(struct decoding *decoding, uint64_t target, uint64_t offset,
                           const vec_u64 *extra)
{
    struct python *python = decoding->python;
    uint32_t name = types_field_name(python, decoding->type, offset);
    const char *description = name_by_contents(decoding, target);
    if (name != 0) {
        refer(decoding, target, EDGE_STRONG, LABEL_ATTRIBUTE, name);
    } else if (description != NULL) {
        refer_named(decoding, target, EDGE_STRONG, description);
    } else if (is_only_one_of_its_type(python, target, extra)) {
        const char *type = string_after_last(object_type(python, target)->c_name, '.');
        AUTO_TEXT safe = {0};
        text_append_escaped(&safe, type, strnlen(type, SNAPSHOT_MAX_NAME));
        refer(decoding, target, EDGE_STRONG, LABEL_INTERNAL,
              heap_string(python->heap, text_string(&safe)));
    } else {
        refer_named(decoding, target, EDGE_STRONG, "*ref");
    }
}

/* An lru_cache reports this once for each of its links, which have those references themselves. */
static bool is_link_class(const struct decoding *decoding, uint64_t target)
{
    if (!string_equal(decoding->type->decoder->name, "functools._lru_cache_wrapper"))
        return false;
    const struct type *class = types_get(decoding->python, target);
    return class != NULL && string_equal(class->c_name, "functools._lru_list_elem");
}

static void label_extra(struct decoding *decoding, const vec_u64 *extra)
{
    bool is_sequence = string_equal(decoding->type->decoder->name, "collections.deque");
    uint64_t link_class = 0;
    const char *plural = decoding->type->family == FAMILY_DICT ? "*key" : "*ref";
    for (size_t i = 0; i < extra->count; i++) {
        uint64_t target = extra->items[i];
        if (target == link_class)
            continue;
        uint64_t offset = is_sequence ? 0 : find_field(decoding, target);
        if (is_sequence)
            refer(decoding, target, EDGE_STRONG, LABEL_INDEX, (uint32_t)i);
        else if (offset != 0)
            refer_by_field(decoding, target, offset, extra);
        else if (is_link_class(decoding, target))
            refer_named(decoding, target, EDGE_WEAK, "<link class>");
        else
            refer_named(decoding, target, EDGE_STRONG, plural);
        if (is_link_class(decoding, target))
            link_class = target;
    }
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
        uint32_t id = python_id(python, reference->target);
        if (id == NONE || !can_be_visited(decoding, reference))
            continue;
        merger->tally[id]++;
        if (decoding->type->needs_replay && edge_kind_of(reference->form) == EDGE_HIDDEN)
            reference->form = edge_form(EDGE_STRONG, label_form_of(reference->form));
    }
    merger->extra.count = 0;
    for (uint64_t i = 0; i < replayed->count; i++) {
        uint64_t target = merger->replay->visited.items[replayed->first + i];
        uint32_t id = python_id(python, target);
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
            uint32_t id = python_id(python, reference->target);
            if ((edge_kind_of(reference->form) == EDGE_STRONG) != strong || id == NONE ||
                merger->tally[id] == 0 || !can_be_visited(decoding, reference))
                continue;
            merger->tally[id]--;
            result.unvisited += strong && !object_is_static(python, reference->target);
            if (strong && decoding->type->needs_replay)
                reference->form = edge_form(EDGE_HIDDEN, label_form_of(reference->form));
        }
    }
    if (decoding->type->needs_replay)
        label_extra(decoding, &merger->extra);
    return result;
}
