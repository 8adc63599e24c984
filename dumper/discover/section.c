#include "dumper/discover/section.h"

/* Free-threaded builds: bits of ob_gc_bits. */
#define BIT_TRACKED 1
#define BIT_FROZEN 8

struct builder {
    const struct section_input *input;
    struct section_result *section;
    struct decoding *decoding;
    struct merger merger;
    size_t next_replayed;
};

static void compare(struct builder *builder, struct merge_result result)
{
    const struct decoding *decoding = builder->decoding;
    builder->section->verified++;
    if (result.missing + result.unvisited + result.wild > 0)
        vec_push(&builder->section->differences,
                 (struct difference){decoding->object, decoding->type, result});
}

static void apply_replay(struct builder *builder, uint32_t id)
{
    struct decoding *decoding = builder->decoding;
    const struct replay *replay = builder->input->from.replay;
    if (builder->next_replayed == replay->objects.count ||
        replay->objects.items[builder->next_replayed].object != decoding->object)
        return;
    const struct replayed *replayed = &replay->objects.items[builder->next_replayed++];
    bool failed = replayed->failed;
    builder->section->traversed += replayed->traversed || failed;
    if (replayed->traversed) {
        struct merge_result result = merge_replayed(&builder->merger, decoding, replayed);
        if (decoding->type->needs_replay)
            failed = result.wild > 0;
        else
            compare(builder, result);
    }
    if (failed)
        vec_push(&builder->section->failures, decoding->type->index);
    if (replayed->size > decoding->size)
        vec_push(&builder->section->claims,
                 (struct size_claim){replayed->size - decoding->size, id});
}

static void add_edges(struct builder *builder, uint32_t id)
{
    struct section_result *section = builder->section;
    size_t count = section->targets.count;
    size_t most = count + builder->decoding->references.count;
    vec_reserve(&section->targets, most);
    vec_reserve(&section->labels, most);
    vec_reserve(&section->forms, most);
    vec_each (reference, &builder->decoding->references) {
        uint32_t target = inventory_id(builder->input->from.inventory, reference->target);
        if (target == NONE)
            continue;
        if (edge_kind_of(reference->form) == EDGE_GUESSED) {
            vec_push(&section->guesses, (struct added_edge){.source = id, .target = target});
            continue;
        }
        section->targets.items[count] = target;
        section->labels.items[count] = reference->label;
        section->forms.items[count++] = reference->form;
    }
    section->targets.count = section->labels.count = section->forms.count = count;
    builder->input->heap->graph.first[id + 1] = (uint32_t)count;
}

/* One more than the generation, as far as the object's own header tells. */
static uint8_t generation_flags(struct builder *builder, uint64_t object, const struct type *type)
{
    const struct python *python = builder->decoding->python;
    if (!(type->flags & TYPE_FLAG_GC))
        return 0;
    if (!python->layout->free_threaded)
        return !collector_is_whole(builder->input->from.collector) &&
               !object_is_static(python, object) &&
               python_word(python, object - python->layout->gc_head_size) != 0;
    uint8_t bits = python_u8(python, object + python->layout->object_gc_bits);
    if (!(bits & BIT_TRACKED))
        return 0;
    builder->section->frozen += (bits & BIT_FROZEN) != 0;
    return bits & BIT_FROZEN ? GENERATION_FROZEN + 1 : 1;
}

static void add_object(struct builder *builder, uint32_t id, uint64_t object, bool is_static)
{
    const struct heap *heap = builder->input->heap;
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
    uint8_t listed = heap->flags[id];
    heap->flags[id] = (listed != 0 ? listed : generation_flags(builder, object, type)) |
                      (refcount.immortal || is_static ? OBJECT_IMMORTAL : 0);
    heap->length[id] = decoding->length;
    /* Few objects have these, and pages that are never written take no memory. */
    if (decoding->detail != 0) {
        heap->detail[id] = decoding->detail;
        vec_push(&builder->section->detailed, id);
    }
    uint64_t not_private =
        decoding->not_private +
        image_count_not_private(builder->input->from.inventory->image, object - type->header_size,
                                heap->size[id] - MIN(heap->size[id], decoding->apart));
    if (not_private != 0)
        heap->not_private[id] = not_private;
    if (decoding->unsettled != 0)
        vec_push(&builder->section->unsettled, id);
    if (decoding->spare != 0)
        builder->input->spare[id] = (uint32_t)MIN(decoding->spare, UINT32_MAX);
}

/* How many of the replayed objects are below the address. */
static size_t count_replayed_before(const struct replay *replay, uint64_t address)
{
    size_t low = 0;
    for (size_t high = replay->objects.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (replay->objects.items[middle].object < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_objects(struct builder *builder, size_t index)
{
    const struct build_input *from = &builder->input->from;
    struct section_result *section = builder->section;
    const struct source *source = from->inventory->image->source;
    const struct binary *binary = source->binaries.items;
    const struct binary *last = binary + source->binaries.count;
    struct address_cursor cursor = address_cursor_in(&from->inventory->objects, index);
    for (uint64_t object;
         section->targets.count <= SNAPSHOT_MAX_REFERENCES && address_cursor_next(&cursor, &object);
         section->end++) {
        if (section->end == 0) {
            section->first = section->end = inventory_id(from->inventory, object);
            builder->next_replayed = count_replayed_before(from->replay, object);
        }
        while (binary < last && binary->end <= object)
            binary++;
        add_object(builder, section->end, object,
                   binary < last && binary->start <= object && binary_has(binary, object));
    }
}

struct section_result *section_decode(const struct section_input *input, size_t index)
{
    struct budget *budget = input->heap->budget;
    struct section_result *section = NEW_ARRAY(budget, struct section_result, 1);
    *section = (struct section_result){.targets.budget = budget,
                                       .labels.budget = budget,
                                       .forms.budget = budget,
                                       .detailed.budget = budget,
                                       .failures.budget = budget,
                                       .differences.budget = budget,
                                       .guesses.budget = budget,
                                       .unsettled.budget = budget,
                                       .claims.budget = budget};
    intern_init(&section->strings, budget);
    intern_init(&section->details, budget);
    struct labels *labels = labels_new(&input->catalog->names, &section->strings, &section->details,
                                       input->value_length);
    struct decoding decoding;
    decoding_init_labelling(&decoding, input->catalog, labels);
    struct builder builder = {input, section, .decoding = &decoding};
    merger_init(&builder.merger, input->from.inventory, &input->from.replay->visited);
    add_objects(&builder, index);
    merger_free(&builder.merger);
    decoding_free(&decoding);
    labels_free(labels);
    return section;
}

void section_free(struct section_result *section)
{
    intern_free(&section->strings);
    intern_free(&section->details);
    vec_free(&section->targets);
    vec_free(&section->labels);
    vec_free(&section->forms);
    vec_free(&section->detailed);
    vec_free(&section->failures);
    vec_free(&section->differences);
    vec_free(&section->guesses);
    vec_free(&section->unsettled);
    vec_free(&section->claims);
    memory_free(section);
}
