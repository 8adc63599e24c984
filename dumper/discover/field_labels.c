#include "dumper/discover/field_labels.h"

#define MAX_BODY_BYTES (64 * WORD)
#define MAX_NAMED_FIELDS 16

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
    enum type_family family = object_type(&decoding->types, target)->family;
    if (family == FAMILY_CONTEXT)
        return "<context>";
    bool is_future =
        decoding->type->family == FAMILY_TASK || decoding->type->family == FAMILY_FUTURE;
    if (is_future && python_word(decoding->python, object_type(&decoding->types, target)->address +
                                                       decoding->layout->type_call) != 0)
        return "<callback>";
    if (family == FAMILY_FUNCTION)
        return "<function>";

    if (family == FAMILY_DICT && decoding->type->family == FAMILY_THREAD_LOCAL)
        return "<per thread>";
    if (string_ends_with(decoding->type->c_name, "iterator") &&
        (family == FAMILY_LIST || family == FAMILY_DICT || family == FAMILY_SET))
        return "<iterated>";
    return NULL;
}

static bool is_only_one_of_its_type(struct decoding *decoding, uint64_t target,
                                    const vec_u64 *extra)
{
    if (extra->count > MAX_NAMED_FIELDS)
        return false;
    size_t count = 0;
    vec_each (other, extra)
        count += object_type(&decoding->types, *other) == object_type(&decoding->types, target);
    return count == 1;
}

/* Two references with one label would have one path. */
static bool is_taken(struct decoding *decoding, const char *description)
{
    uint32_t label = decode_literal(decoding, description);
    size_t count = decoding->references.count;
    for (size_t i = count - MIN(count, MAX_NAMED_FIELDS); i < count; i++)
        if (decoding->references.items[i].label == label &&
            label_form_of(decoding->references.items[i].form) == LABEL_INTERNAL)
            return true;
    return false;
}

static void refer_by_field(struct decoding *decoding, uint64_t target, uint64_t offset,
                           const vec_u64 *extra)
{
    uint64_t getter = types_field_name(&decoding->catalog->types, decoding->type, offset);
    uint32_t name = labels_c_string(decoding->labels, getter);
    const char *description = name_by_contents(decoding, target);
    if (name != 0) {
        refer(decoding, target, EDGE_STRONG, LABEL_ATTRIBUTE, name);
    } else if (description != NULL && !is_taken(decoding, description)) {
        refer_named(decoding, target, EDGE_STRONG, description);
    } else if (description == NULL && is_only_one_of_its_type(decoding, target, extra)) {
        const char *type = string_after_last(object_type(&decoding->types, target)->c_name, '.');
        AUTO_TEXT safe = {0};
        text_append_escaped(&safe, type, strnlen(type, SNAPSHOT_MAX_NAME));
        refer(decoding, target, EDGE_STRONG, LABEL_INTERNAL,
              labels_text(decoding->labels, text_string(&safe)));
    } else {
        refer_named(decoding, target, EDGE_STRONG, "*ref");
    }
}

/* An lru_cache reports this once for each of its links, which have those references themselves. */
static bool is_link_class(struct decoding *decoding, uint64_t target)
{
    if (decoding->type->family != FAMILY_LRU_CACHE)
        return false;
    const struct type *class = type_cache_get(&decoding->types, target);
    return class != NULL && class->family == FAMILY_LRU_LINK;
}

void field_labels_refer(struct decoding *decoding, const vec_u64 *extra)
{
    bool is_sequence = decoding->type->family == FAMILY_DEQUE;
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
