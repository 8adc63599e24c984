/* Decoding one object: its references, with labels, and its size. What all objects have in common
 * is done here; each family of types adds the rest in a decoder of its own. */
#ifndef DUMPER_DECODE_DECODE_H
#define DUMPER_DECODE_DECODE_H

#include "common/graph/label.h"
#include "dumper/decode/catalog.h"
#include "dumper/decode/labels.h"

#define UNKNOWN_COUNT UINT64_MAX

struct reference {
    uint64_t target;
    uint32_t label;
    uint8_t form;
};

typedef VEC(struct reference) vec_reference;

/* One thread's means of decoding, and its results for the latest object. Objects are decoded twice:
 * first to find them all, when the decoders also fill the catalog, and then to label their
 * references. The second pass writes only to this and to its labels, so threads can share a
 * catalog; the ids that each gets are those of its own labels' tables. */
struct decoding {
    const struct python *python;
    const struct layout *layout;
    const struct catalog *catalog;
    /* In the first pass: the same catalog, and where to note the blocks that sizes count. */
    struct catalog *learning;
    struct address_set *owned;
    /* In the second pass. */
    struct labels *labels;

    uint64_t object;
    const struct type *type;
    vec_reference references; /* the targets are not checked */
    uint64_t size;            /* as __sizeof__ has it */
    uint64_t overhead;        /* what __sizeof__ leaves out */
    uint64_t apart;           /* the part of `size` that is in blocks of its own */
    uint64_t not_private;     /* the part of that, as image_count_not_private has it */
    uint64_t length;
    uint64_t spare;
    uint32_t detail;
    /* How many entries a container should have, if its table lacks them; or UNKNOWN_COUNT. Such a
     * container is unsettled: a thread is sorting it, or moving it to another table. Else 0. */
    uint64_t unsettled;

    struct type_cache types;
};

enum decoder_flag {
    DECODER_LEAF = 1,      /* refers to nothing */
    DECODER_OPEN = 2,      /* may have references that only replay finds */
    DECODER_UNSIZED = 4,   /* its size is for replay to find */
    DECODER_CONTAINER = 8, /* its length is a number of entries, as a list's is */
    /* These two say how the decoder is checked against each target. */
    DECODER_SIZED = 16, /* its size is just what __sizeof__ gives */
    DECODER_HIDES = 32, /* it finds references that tp_traverse leaves out */
};

struct decoder {
    const char *name; /* tp_name */
    enum type_family family;
    unsigned flags;
    void (*decode)(struct decoding *decoding);
};

/* The decoder for exactly this C type, or NULL. */
const struct decoder *decoder_find(const char *c_name);

/* For a type of which only the detail is read. It stays opaque, and is replayed like any other. */
struct describer {
    const char *name; /* tp_name */
    /* In the second pass: the object's detail, or 0 if it can't be sure of it. */
    uint32_t (*describe)(struct decoding *decoding);
};

/* The describer for exactly this C type, or NULL. */
const struct describer *describer_find(const char *c_name);

/* These start a decoding for the first pass, and for the second. All that they get is borrowed. */
void decoding_init_learning(struct decoding *decoding, struct catalog *catalog,
                            struct address_set *owned);
void decoding_init_labelling(struct decoding *decoding, const struct catalog *catalog,
                             struct labels *labels);
void decoding_free(struct decoding *decoding);
/* Clears the results, for references that belong to no object. */
void decoding_reset(struct decoding *decoding, uint64_t object, const struct type *type);
void decode_object(struct decoding *decoding, uint64_t object, const struct type *type);

/* The rest is for decoders. */

static inline uint64_t decode_field(const struct decoding *decoding, int64_t offset)
{
    return python_field(decoding->python, decoding->object, offset);
}

static inline void refer(struct decoding *decoding, uint64_t target, enum edge_kind kind,
                         enum label_form form, uint32_t label)
{
    if (target != 0)
        vec_push(&decoding->references, (struct reference){target, label, edge_form(kind, form)});
}

/* The id of a string literal, or 0 in the first pass. */
static inline uint32_t decode_literal(struct decoding *decoding, const char *literal)
{
    return decoding->labels != NULL ? labels_literal(decoding->labels, literal) : 0;
}

/* Refers to a target by a literal name: "<name>" is internal, "*name" is one of many, and any other
 * is an attribute. */
void refer_named(struct decoding *decoding, uint64_t target, enum edge_kind kind, const char *name);
/* The same for a field of the object, whose offset may be ABSENT. */
void refer_field(struct decoding *decoding, int64_t offset, enum edge_kind kind, const char *name);
/* Refers to a dict whose entries are the object's attributes. */
void refer_namespace(struct decoding *decoding, uint64_t dict, enum edge_kind kind);
/* Compares a container's own count of its entries with the length that was found. */
void decode_expect_length(struct decoding *decoding, uint64_t count);
/* Counts a block in the object's size, if there is room for one so large at that address. */
void decode_block(struct decoding *decoding, uint64_t address, uint64_t bytes);

#endif
