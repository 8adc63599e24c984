/* Adding up each owner's pieces, into the heap. */
#include "dumper/native/libraries.h"
#include "dumper/native/native.h"

struct charger {
    const struct native *native;
    struct heap *heap;
    struct native_bytes *of_object; /* by node, from the first object's */
    uint64_t *claimed;              /* likewise: what is left of its claim */
};

/* Of so many of its resident bytes. */
static uint64_t count_not_private(const struct charger *charger, const struct piece *piece,
                                  uint64_t bytes)
{
    uint64_t length = piece->end - piece->start;
    uint64_t counted =
        image_count_not_private(charger->native->registry.image, piece->start, length);
    return counted == 0 ? 0 : bytes - MIN(bytes, length - counted);
}

static void add(const struct charger *charger, struct native_bytes *sum, const struct piece *piece,
                uint64_t bytes)
{
    uint64_t estimated = piece->kind == PIECE_ESTIMATE ? bytes : 0;
    native_add(sum,
               (struct native_bytes){bytes, estimated, count_not_private(charger, piece, bytes)});
    charger->heap->facts.estimated_bytes += (int64_t)estimated;
}

static void read_claims(struct charger *charger, const vec_size_claim *claims)
{
    const struct pointers *pointers = &charger->native->pointers;
    size_t next = 0;
    for (uint32_t node = pointers->first_object; node < pointers->graph.node_count; node++) {
        uint32_t id = pointers_origin(pointers, node).id;
        while (next < claims->count && claims->items[next].object < id)
            next++;
        if (next < claims->count && claims->items[next].object == id)
            charger->claimed[node - pointers->first_object] = claims->items[next].bytes;
    }
}

/* Returns the resident bytes that the claim leaves. If it covers most of a block, the rest is the
 * allocator's rounding, and the ledger counts all of it among the objects. */
static uint64_t settle_claim(struct charger *charger, uint32_t owner, const struct piece *piece)
{
    const struct pointers *pointers = &charger->native->pointers;
    uint64_t *claimed = &charger->claimed[owner - pointers->first_object];
    uint64_t length = piece->end - piece->start;
    uint64_t taken = piece->kind <= PIECE_ESTIMATE ? MIN(*claimed, length) : 0;
    *claimed -= taken;
    charger->heap->size[pointers_origin(pointers, owner).id] += taken;
    charger->of_object[owner - pointers->first_object].not_private +=
        count_not_private(charger, piece, taken);
    if (taken <= length / 4 * 3 || piece->kind != PIECE_BLOCK)
        return piece->resident - MIN(piece->resident, taken);
    address_set_add(&charger->native->inventory->owned, piece->start);
    return 0;
}

static void charge_object(struct charger *charger, uint32_t owner, const struct piece *piece)
{
    const struct pointers *pointers = &charger->native->pointers;
    struct heap *heap = charger->heap;
    if (owner >= pointers->graph.node_count)
        add(charger, &heap->shares.list.items[owner - pointers->graph.node_count].native, piece,
            piece->resident);
    else
        add(charger, &charger->of_object[owner - pointers->first_object], piece,
            settle_claim(charger, owner, piece));
    if (piece->kind == PIECE_STACK)
        heap->facts.native_stacks += (int64_t)piece->resident;
    else if (piece->kind > PIECE_STACK)
        heap->facts.native_files += (int64_t)piece->resident;
}

/* The pages of a file that no object has mapped are not in use: the kernel can drop them. */
static void charge_piece(struct charger *charger, uint32_t node, uint32_t library)
{
    const struct pointers *pointers = &charger->native->pointers;
    const struct piece *piece = &charger->native->registry.pieces.items[node];
    uint32_t owner = charger->native->ownership.owner[node];
    struct heap *heap = charger->heap;
    struct facts *facts = &heap->facts;
    if (owner != NONE && owner >= pointers->first_object) {
        charge_object(charger, owner, piece);
    } else if (piece->kind == PIECE_FILE) {
        return;
    } else if (owner != NONE && pointers_origin(pointers, owner).kind == ORIGIN_THREAD) {
        add(charger, &heap->threads.items[pointers_origin(pointers, owner).id].native, piece,
            piece->resident);
        facts->native_stacks += (int64_t)piece->resident;
    } else if (library != NONE) {
        add(charger, &heap->libraries.items[library].native, piece, piece->resident);
        facts->library_bytes += (int64_t)piece->resident;
    } else {
        add(charger, &heap->unknown, piece, piece->resident);
    }
}

static void add_shares(const struct native *native, struct heap *heap)
{
    const struct ownership *ownership = &native->ownership;
    uint32_t first = native->pointers.graph.node_count;
    for (uint32_t share = first; share - first < intern_count(&ownership->shares); share++) {
        size_t count = ownership_user_count(ownership, share);
        vec_push(&heap->shares.list, (struct share){.first_user = heap->shares.users.count,
                                                    .user_count = (uint32_t)count});
        for (size_t i = 0; i < count; i++) {
            uint32_t user = ownership_user(ownership, share, i);
            vec_push(&heap->shares.users, user >= first
                                              ? heap->count + (user - first)
                                              : pointers_origin(&native->pointers, user).id);
        }
    }
}

static void add_libraries(const struct source *source, struct heap *heap)
{
    vec_each (binary, &source->binaries) {
        AUTO_TEXT path = {0};
        text_append_escaped(&path, binary->path, strnlen(binary->path, PAGE_BYTES));
        vec_push(&heap->libraries,
                 (struct heap_library){.path = heap_string(heap, text_string(&path))});
    }
}

void native_charge(const struct native *native, const vec_size_claim *claims, struct heap *heap)
{
    const struct pointers *pointers = &native->pointers;
    uint32_t objects = pointers->graph.node_count - pointers->first_object;
    AUTO_FREE struct native_bytes *of_object =
        NEW_ARRAY(heap->budget, struct native_bytes, objects);
    AUTO_FREE uint64_t *claimed = NEW_ARRAY(heap->budget, uint64_t, objects);
    struct charger charger = {native, heap, of_object, claimed};
    read_claims(&charger, claims);
    add_shares(native, heap);
    add_libraries(native->registry.image->source, heap);
    facts_set(&heap->facts, native_files, 0);
    facts_set(&heap->facts, native_stacks, 0);
    facts_set(&heap->facts, library_bytes, 0);
    facts_set(&heap->facts, estimated_bytes, 0);
    AUTO_FREE uint32_t *library = libraries_find(native, heap);
    for (uint32_t piece = 0; piece < pointers->first_root; piece++)
        charge_piece(&charger, piece, library[piece]);

    heap->native = NEW_ARRAY(heap->budget, uint64_t, heap->count);
    memory_use_sparsely(heap->native);
    for (uint32_t i = 0; i < objects; i++) {
        uint32_t id = pointers_origin(pointers, pointers->first_object + i).id;
        heap->native[id] = of_object[i].bytes;
        if (of_object[i].not_private != 0)
            heap->not_private[id] += of_object[i].not_private;
        heap->flags[id] |= native_is_estimated(of_object[i]) ? OBJECT_ESTIMATED : 0;
    }
}
