#include "dumper/decode/decode.h"

#include "dumper/decode/decoders.h"

static void decoding_init(struct decoding *decoding, const struct catalog *catalog)
{
    *decoding = (struct decoding){
        .python = catalog->python,
        .layout = catalog->python->layout,
        .catalog = catalog,
        .references.budget = catalog->image->budget,
        .types = {.python = catalog->python, .types = &catalog->types},
    };
}

void decoding_init_learning(struct decoding *decoding, struct catalog *catalog,
                            struct address_set *owned)
{
    decoding_init(decoding, catalog);
    decoding->learning = catalog;
    decoding->owned = owned;
    decoding->types.learning = &catalog->types;
}

void decoding_init_labelling(struct decoding *decoding, const struct catalog *catalog,
                             struct labels *labels)
{
    decoding_init(decoding, catalog);
    decoding->labels = labels;
}

void decoding_free(struct decoding *decoding)
{
    vec_free(&decoding->references);
}

void refer_named(struct decoding *decoding, uint64_t target, enum edge_kind kind, const char *name)
{
    enum label_form form = *name == '<'   ? LABEL_INTERNAL
                           : *name == '*' ? LABEL_EACH
                                          : LABEL_ATTRIBUTE;
    if (target != 0)
        refer(decoding, target, kind, form, decode_literal(decoding, name));
}

void refer_field(struct decoding *decoding, int64_t offset, enum edge_kind kind, const char *name)
{
    refer_named(decoding, decode_field(decoding, offset), kind, name);
}

void refer_namespace(struct decoding *decoding, uint64_t dict, enum edge_kind kind)
{
    if (dict == 0)
        return;
    if (decoding->learning != NULL)
        address_set_add(&decoding->learning->special, dict);
    refer(decoding, dict, kind, LABEL_NAMESPACE, decode_literal(decoding, "__dict__"));
}

void decode_expect_length(struct decoding *decoding, uint64_t count)
{
    /* Adding or removing an entry takes several stores. */
    if (count > decoding->length + 1)
        decoding->unsettled = count;
}

void decode_block(struct decoding *decoding, uint64_t address, uint64_t bytes)
{
    if (address == 0 || python_bytes(decoding->python, address, bytes) == NULL)
        return;
    decoding->size += bytes;
    decoding->apart += bytes;
    if (decoding->learning != NULL)
        address_set_add(decoding->owned, address);
    else if (decoding->python->space.image != NULL)
        decoding->not_private +=
            image_count_not_private(decoding->python->space.image, address, bytes);
}

/* For most types with items, ob_size counts them. The others' decoders set the size anew. */
static void measure(struct decoding *decoding)
{
    const struct type *type = decoding->type;
    decoding->size = type->basic_size;
    decoding->overhead = type->header_size;
    if (type->item_size == 0)
        return;
    uint64_t count = object_length(decoding->python, decoding->object);
    if (python_array(decoding->python, decoding->object, count, type->item_size) != NULL)
        decoding->size += count * type->item_size;
    /* The generic allocator adds an item, as a sentinel, and rounds up. */
    if (type->is_python)
        decoding->overhead += ROUND_UP(decoding->size + type->item_size, WORD) - decoding->size;
}

static void refer_member(struct decoding *decoding, const struct member *member)
{
    struct slot_label label = {LABEL_ATTRIBUTE, 0};
    if (decoding->labels != NULL && member->is_slot)
        label = labels_slot(decoding->labels, member->name);
    else if (decoding->labels != NULL)
        label.string = labels_c_string(decoding->labels, member->name);
    refer(decoding, decode_field(decoding, member->offset),
          member->is_slot ? EDGE_STRONG : EDGE_HIDDEN, label.form, label.string);
}

static void decode_members(struct decoding *decoding)
{
    const struct type *type = decoding->type;
    /* The members of a struct sequence are its items, and then some that the tuple hides. */
    uint64_t covered = 0;
    if (type->family == FAMILY_TUPLE && type->members.count > 0)
        covered = decoding->layout->tuple_items + decoding->length * WORD;
    vec_each (member, &type->members)
        if (member->offset >= covered)
            refer_member(decoding, member);
}

void decoding_reset(struct decoding *decoding, uint64_t object, const struct type *type)
{
    decoding->object = object;
    decoding->type = type;
    decoding->references.count = 0;
    decoding->length = NO_LENGTH;
    decoding->apart = decoding->not_private = 0;
    decoding->spare = 0;
    decoding->detail = 0;
    decoding->unsettled = 0;
}

void decode_object(struct decoding *decoding, uint64_t object, const struct type *type)
{
    decoding_reset(decoding, object, type);
    measure(decoding);
    if (type->decoder->decode != NULL)
        type->decoder->decode(decoding);
    if (type->is_leaf)
        return;
    if (type->describer != NULL && decoding->labels != NULL)
        decoding->detail = type->describer->describe(decoding);
    decode_members(decoding);
    if (type->family != FAMILY_TYPE && (type->dict_offset != 0 || type->header_size != 0))
        decode_attributes(decoding);
    if (type->flags & TYPE_FLAG_HEAP)
        refer_named(decoding, type->address, type->is_python ? EDGE_STRONG : EDGE_HIDDEN,
                    "__class__");
}
