#include "dumper/discover/build.h"

#include <inttypes.h>

#include "common/pool.h"
#include "dumper/discover/contents.h"
#include "dumper/discover/merge.h"

#define MAX_DIFFERENCES_SHOWN 20
/* Free-threaded builds: bits of ob_gc_bits. */
#define BIT_TRACKED 1
#define BIT_FROZEN 8

_Static_assert(COLLECTOR_FROZEN == GENERATION_FROZEN, "generations are stored as they are");

struct builder {
    const struct inventory *inventory;
    const struct collector *collector;
    const struct replay *replay;
    struct decoding *decoding;
    struct heap *heap;
    struct build_output *output;
    struct merger merger;
    vec_u32 targets;
    vec_u32 labels;
    VEC(uint8_t) forms;
    vec_u32 copies; /* set by the other core */
    size_t next_replayed;
    int64_t frozen;
};

static void allocate_arrays(struct heap *heap, const struct inventory *inventory)
{
    while (heap->types.count < inventory->types->all.count)
        vec_push(&heap->types, (struct heap_type){0});
    heap->count = (uint32_t)inventory->objects.count;
    heap->address = NEW_ARRAY(heap->budget, uint64_t, heap->count);
    heap->type = NEW_ARRAY(heap->budget, uint32_t, heap->count);
    heap->size = NEW_ARRAY(heap->budget, uint64_t, heap->count);
    heap->refcount = NEW_ARRAY(heap->budget, uint32_t, heap->count);
    heap->flags = NEW_ARRAY(heap->budget, uint8_t, heap->count);
    heap->length = NEW_ARRAY(heap->budget, uint64_t, heap->count);
    heap->detail = NEW_ARRAY(heap->budget, uint32_t, heap->count);
    heap->graph.node_count = heap->count;
    heap->graph.first = NEW_ARRAY(heap->budget, uint32_t, (size_t)heap->count + 1);
}

static void compare(struct builder *builder, struct merge_result result)
{
    const struct type *type = builder->decoding->type;
    struct replay_outcome *outcome = &builder->output->replayed;
    outcome->verified++;
    if (result.missing + result.unvisited + result.wild == 0 ||
        outcome->different++ >= MAX_DIFFERENCES_SHOWN)
        return;
    text_printf(&outcome->differences, "  0x%" PRIx64 " ", builder->decoding->object);
    text_append_escaped(&outcome->differences, type->c_name,
                        strnlen(type->c_name, SNAPSHOT_MAX_NAME));
    text_printf(&outcome->differences,
                ": the decoder lacks %" PRIu64 " of its references, and has %" PRIu64 " more\n",
                result.missing + result.wild, result.unvisited);
}

static void apply_replay(struct builder *builder, uint32_t id)
{
    struct decoding *decoding = builder->decoding;
    const struct replay *replay = builder->replay;
    if (builder->next_replayed == replay->objects.count ||
        replay->objects.items[builder->next_replayed].object != decoding->object)
        return;
    const struct replayed *replayed = &replay->objects.items[builder->next_replayed++];
    bool failed = replayed->failed;
    builder->output->replayed.traversed += replayed->traversed || failed;
    if (replayed->traversed) {
        struct merge_result result = merge_replayed(&builder->merger, decoding, replayed);
        if (decoding->type->needs_replay)
            failed = result.wild > 0;
        else
            compare(builder, result);
    }
    builder->output->replayed.failed += failed;
    builder->heap->types.items[decoding->type->index].replay_failures += failed;
    if (replayed->size > decoding->size)
        vec_push(&builder->output->claims,
                 (struct size_claim){replayed->size - decoding->size, id});
}

static void add_edges(struct builder *builder, uint32_t id)
{
    size_t count = builder->targets.count;
    size_t most = count + builder->decoding->references.count;
    vec_reserve(&builder->targets, most);
    vec_reserve(&builder->labels, most);
    vec_reserve(&builder->forms, most);
    vec_each (reference, &builder->decoding->references) {
        uint32_t target = inventory_id(builder->inventory, reference->target);
        if (target == NONE)
            continue;
        if (edge_kind_of(reference->form) == EDGE_GUESSED) {
            vec_push(&builder->output->guesses,
                     (struct added_edge){.source = id, .target = target});
            continue;
        }
        builder->targets.items[count] = target;
        builder->labels.items[count] = reference->label;
        builder->forms.items[count++] = reference->form;
    }
    builder->targets.count = builder->labels.count = builder->forms.count = count;
    builder->heap->graph.first[id + 1] = (uint32_t)count;
}

/* One more than the generation, as far as the object's own header tells; the lists correct it. */
static uint8_t generation_flags(struct builder *builder, uint64_t object, const struct type *type)
{
    const struct python *python = builder->decoding->python;
    if (!(type->flags & TYPE_FLAG_GC))
        return 0;
    if (!python->layout->free_threaded)
        return !collector_is_whole(builder->collector) && !object_is_static(python, object) &&
               python_word(python, object - python->layout->gc_head_size) != 0;
    uint8_t bits = python_u8(python, object + python->layout->object_gc_bits);
    if (!(bits & BIT_TRACKED))
        return 0;
    builder->frozen += (bits & BIT_FROZEN) != 0;
    return bits & BIT_FROZEN ? GENERATION_FROZEN + 1 : 1;
}

static void add_object(struct builder *builder, uint32_t id, uint64_t object, bool is_static)
{
    struct heap *heap = builder->heap;
    struct decoding *decoding = builder->decoding;
    const struct type *type = object_type(&decoding->types, object);
    decode_object(decoding, object, type);
    apply_replay(builder, id);
    add_edges(builder, id);
    struct refcount refcount = object_refcount(builder->decoding->python, object);
    /* A class that is no heap type is never freed, even if C code allocated it. */
    if (type->family == FAMILY_TYPE)
        is_static |= !(decode_field(decoding, decoding->layout->type_flags) & TYPE_FLAG_HEAP);
    heap->address[id] = object;
    heap->type[id] = type->index;
    heap->size[id] = decoding->size + decoding->overhead;
    heap->refcount[id] = refcount.count;
    heap->flags[id] = generation_flags(builder, object, type) |
                      (refcount.immortal || is_static ? OBJECT_IMMORTAL : 0);
    heap->length[id] = decoding->length;
    /* Few objects have these, and pages that are never written take no memory. */
    if (decoding->detail != 0)
        heap->detail[id] = decoding->detail;
    if (decoding->unsettled != 0)
        vec_push(&builder->output->unsettled, id);
    if (decoding->spare != 0)
        builder->output->spare[id] = (uint32_t)MIN(decoding->spare, UINT32_MAX);
}

static void add_objects(void *argument)
{
    struct builder *builder = argument;
    const struct source *source = builder->inventory->image->source;
    const struct binary *binary = source->binaries.items;
    const struct binary *last = binary + source->binaries.count;
    struct address_cursor cursor = {.set = &builder->inventory->objects};
    uint32_t id = 0;
    for (uint64_t object; address_cursor_next(&cursor, &object); id++) {
        while (binary < last && binary->end <= object)
            binary++;
        add_object(builder, id, object,
                   binary < last && binary->start <= object && binary_has(binary, object));
        if (builder->targets.count > SNAPSHOT_MAX_REFERENCES)
            return;
    }
}

/* The other core's work. Faulting in the arrays takes about as long as filling them. */
static void assist(void *argument)
{
    struct builder *builder = argument;
    const struct heap *heap = builder->heap;
    void *arrays[] = {heap->address,  heap->type,   heap->size,
                      heap->refcount, heap->length, heap->graph.first};
    memory_fault_in(arrays, COUNT_OF(arrays));
    vec_u32 copies = {.budget = heap->budget};
    contents_find_copies(builder->inventory, &copies);
    builder->copies = copies;
}

static void record_generations(const struct builder *builder)
{
    struct heap *heap = builder->heap;
    vec_each (tracked, &builder->collector->tracked) {
        uint32_t id = inventory_id(builder->inventory, *tracked & ~(uint64_t)TRACKED_GENERATION);
        if (id != NONE)
            heap->flags[id] = (uint8_t)((heap->flags[id] & ~OBJECT_GENERATION) |
                                        ((*tracked & TRACKED_GENERATION) + 1));
    }
    /* A build has either the lists, or the bits in each object. */
    facts_set(&heap->facts, gc_frozen, builder->collector->frozen + builder->frozen);
}

bool build_graph(struct build_input input, struct decoding *decoding, struct heap *heap,
                 struct build_output *output, struct error *error)
{
    allocate_arrays(heap, input.inventory);
    *output = (struct build_output){.guesses.budget = heap->budget,
                                    .unsettled.budget = heap->budget,
                                    .claims.budget = heap->budget,
                                    .spare = NEW_ARRAY(heap->budget, uint32_t, heap->count)};
    struct builder builder = {input.inventory, input.collector, input.replay, decoding, heap,
                              .output = output};
    builder.targets.budget = builder.labels.budget = builder.forms.budget = heap->budget;
    merger_init(&builder.merger, input.inventory, &input.replay->visited);
    pool_run_pair(heap->budget, add_objects, assist, &builder);
    merger_free(&builder.merger);
    vec_free(&decoding->references); /* it has grown to the size of the largest container */
    heap->graph.target = builder.targets.items;
    heap->graph.label = builder.labels.items;
    heap->graph.form = builder.forms.items;
    vec_each (id, &builder.copies)
        output->spare[*id] = (uint32_t)MIN(heap->size[*id], UINT32_MAX);
    vec_free(&builder.copies);
    record_generations(&builder);
    return builder.targets.count <= SNAPSHOT_MAX_REFERENCES ||
           error_set(error, "the heap has more than %s references, which is the limit",
                     format_count(SNAPSHOT_MAX_REFERENCES).text);
}

void build_output_free(struct build_output *output)
{
    vec_free(&output->guesses);
    vec_free(&output->unsettled);
    vec_free(&output->claims);
    memory_free(output->spare);
    output->spare = NULL;
    text_free(&output->replayed.differences);
}
