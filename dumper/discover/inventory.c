#include "dumper/discover/inventory.h"

void inventory_init(struct inventory *inventory, const struct types *types,
                    const struct image *image)
{
    *inventory = (struct inventory){.python = types->python, .image = image, .types = types};
    address_set_init(&inventory->objects, image);
    address_set_init(&inventory->owned, image);
    address_set_init(&inventory->buffers, image);
}

void inventory_free(struct inventory *inventory)
{
    address_set_free(&inventory->objects);
    address_set_free(&inventory->owned);
    address_set_free(&inventory->buffers);
}
