/* Which addresses of an image are objects, and which blocks belong to those. */
#ifndef DUMPER_DISCOVER_INVENTORY_H
#define DUMPER_DISCOVER_INVENTORY_H

#include "dumper/decode/types.h"
#include "schema/heap.h"

struct inventory {
    const struct python *python;
    const struct image *image;
    const struct types *types;
    struct address_set objects;
    /* Blocks that an object owns and counts in its size, and so are not objects themselves. */
    struct address_set owned;
    /* Blocks that are some C object's data, though no size counts them. */
    struct address_set buffers;
};

/* Starts an empty one. `types` are those of the image, and both are borrowed. */
void inventory_init(struct inventory *inventory, const struct types *types,
                    const struct image *image);
void inventory_free(struct inventory *inventory);

/* The id of the object at an address, or NONE. Only for when all objects have been found. */
static inline uint32_t inventory_id(const struct inventory *inventory, uint64_t object)
{
    return address_set_place(&inventory->objects, object);
}

/* The type of an object of the heap that was built from the inventory. */
static inline const struct type *inventory_type(const struct inventory *inventory,
                                                const struct heap *heap, uint32_t id)
{
    return inventory->types->all.items[heap->type[id]];
}

#endif
