/* The standard library's containers, as far as their references need names that replay can't
 * give. */
#include "dumper/cpython/scalars.h"
#include "dumper/decode/decoders.h"

/* No header has these structs. Offsets count from the end of PyObject_HEAD. */
enum {
    LINK_PREVIOUS = 0,
    LINK_NEXT = 8,
    LINK_KEY = 24,
    LINK_RESULT = 32,
    LINK_SIZE = 40,
    HAMT_NODE_ITEMS = 16,
};

void decode_deque(struct decoding *decoding)
{
    decoding->length = object_length(decoding->python, decoding->object) & INT64_MAX;
}

/* The order of the fields after the link varies, but the cache is the first that is a dict. */
static uint64_t find_cache(const struct decoding *decoding)
{
    const struct layout *layout = decoding->layout;
    for (int64_t at = layout->object_size + LINK_SIZE; at < (int64_t)decoding->type->decoded_size;
         at += WORD) {
        uint64_t word = decode_field(decoding, at);
        if (python_word(decoding->python, word + layout->object_type) ==
            decoding->python->runtime->dict_type)
            return word;
    }
    return 0;
}

/* A bounded cache is the head of a ring of links. The collector knows nothing of links, and takes
 * their keys and results to be the cache's. */
void decode_lru_cache(struct decoding *decoding)
{
    const struct python *python = decoding->python;
    uint64_t head = decoding->layout->object_size;
    uint64_t cache = find_cache(decoding);
    uint64_t entries = dict_open(python, cache).keys.count;
    decoding->length = MIN(python_word(python, cache + decoding->layout->dict_used), entries);
    uint64_t link = decoding->object;
    /* A link can be in the ring before it is in the dict. */
    for (uint64_t i = 0; i <= entries; i++) {
        uint64_t next = python_word(python, link + head + LINK_NEXT);
        if (next == decoding->object || python_word(python, next + head + LINK_PREVIOUS) != link)
            break;
        link = next;
        refer_named(decoding, python_word(python, link + head + LINK_KEY), EDGE_STRONG, "*key");
        refer_named(decoding, python_word(python, link + head + LINK_RESULT), EDGE_STRONG,
                    "*result");
    }
    refer_named(decoding, cache, EDGE_STRONG, "<cache>");
}

void decode_context(struct decoding *decoding)
{
    refer_field(decoding, decoding->layout->context_variables, EDGE_STRONG, "<variables>");
    refer_field(decoding, decoding->layout->context_previous, EDGE_STRONG, "<previous>");
}

static uint32_t variable_name(struct decoding *decoding, uint64_t variable)
{
    const struct python *python = decoding->python;
    if (decoding->labels == NULL || !object_is(&decoding->types, variable, FAMILY_CONTEXT_VARIABLE))
        return 0;
    return labels_str(decoding->labels,
                      python_word(python, variable + decoding->layout->context_variable_name));
}

void decode_context_variable(struct decoding *decoding)
{
    refer_field(decoding, decoding->layout->context_variable_name, EDGE_STRONG, "name");
    refer_field(decoding, decoding->layout->context_variable_default, EDGE_STRONG, "<default>");
    if (decoding->labels != NULL)
        decoding->detail = labels_detail(
            decoding->labels, (struct detail){.name = variable_name(decoding, decoding->object)});
}

void decode_hamt(struct decoding *decoding)
{
    refer_field(decoding, decoding->layout->hamt_root, EDGE_STRONG, "<root>");
}

/* Pairs of a variable and its value, or of nothing and a further node. */
void decode_hamt_node(struct decoding *decoding)
{
    const struct python *python = decoding->python;
    uint64_t count = object_length(python, decoding->object);
    const uint8_t *items = python_array(
        python, decoding->object + decoding->layout->object_size + HAMT_NODE_ITEMS, count, WORD);
    for (uint64_t i = 0; items != NULL && i + 1 < count; i += 2) {
        uint64_t key = load_word(items + i * WORD);
        uint64_t value = load_word(items + (i + 1) * WORD);
        uint32_t name = variable_name(decoding, key);
        if (key == 0)
            refer_named(decoding, value, EDGE_STRONG, "*node");
        else
            refer(decoding, value, EDGE_STRONG, name != 0 ? LABEL_KEY : LABEL_DATA_KEY, name);
        refer_named(decoding, key, EDGE_STRONG, "*key");
    }
}
