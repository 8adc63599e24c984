#include "dumper/derive/private.h"

/* With the holders below it. */
static uint64_t private_native(const struct holder *holder)
{
    return holder->native.bytes - holder->native.not_private;
}

void private_record(struct heap *heap)
{
    if (heap->not_private == NULL)
        return;
    const struct holders *holders = &heap->holders;
    uint64_t *bytes = heap->holder_private = NEW_ARRAY(heap->budget, uint64_t, holders->list.count);
    for (size_t id = 0; id < holders->list.count; id++) {
        const struct holder *holder = &holders->list.items[id];
        bytes[id] = holder->size + private_native(holder);
        if (holder->parent != NONE)
            bytes[holder->parent] -= private_native(holder);
    }
    for (uint32_t id = 0; id < heap->count; id++)
        if (heap->not_private[id] != 0)
            bytes[holders->of_node[id]] -= MIN(bytes[holders->of_node[id]], heap->not_private[id]);
}
