#include "dumper/discover/build.h"

#include <inttypes.h>

#include "common/pool.h"
#include "dumper/discover/contents.h"
#include "dumper/discover/section.h"

#define MAX_DIFFERENCES_SHOWN 20
/* About what a section takes when all of it is pointers, while it is decoded and until it is
 * joined. */
#define SECTION_BYTES (4 * MIB)

_Static_assert(COLLECTOR_FROZEN == GENERATION_FROZEN, "generations are stored as they are");

struct builder {
    struct section_input input;
    struct heap *heap;
    struct build_output *output;
    vec_u32 targets;
    vec_u32 labels;
    VEC(uint8_t) forms;
    vec_u32 copies;
    uint64_t uncompared;
    uint64_t frozen;
    bool has_too_many; /* references */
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
    memory_use_sparsely(heap->detail);
    heap->graph.node_count = heap->count;
    heap->graph.first = NEW_ARRAY(heap->budget, uint32_t, (size_t)heap->count + 1);
}

static void note_difference(struct replay_outcome *outcome, const struct difference *difference)
{
    const struct merge_result *result = &difference->result;
    const char *name = difference->type->c_name;
    if (outcome->different++ >= MAX_DIFFERENCES_SHOWN)
        return;
    text_printf(&outcome->differences, "  0x%" PRIx64 " ", difference->object);
    text_append_escaped(&outcome->differences, name, strnlen(name, SNAPSHOT_MAX_NAME));
    text_printf(&outcome->differences,
                ": the decoder lacks %" PRIu64 " of its references, and has %" PRIu64 " more\n",
                result->missing + result->wild, result->unvisited);
}

/* Returns the heap's id for each of a section's strings. As sections are joined in order, those are
 * the ids that one worker would have given. */
static uint32_t *join_strings(struct heap *heap, const struct intern_table *strings)
{
    uint32_t *ids = NEW_ARRAY(heap->budget, uint32_t, intern_count(strings));
    for (uint32_t id = 0; id < intern_count(strings); id++)
        ids[id] =
            intern_bytes(&heap->strings, intern_text(strings, id), intern_length(strings, id));
    return ids;
}

static void join_details(struct heap *heap, const struct section_result *section,
                         const uint32_t *strings)
{
    AUTO_FREE uint32_t *ids = NEW_ARRAY(heap->budget, uint32_t, intern_count(&section->details));
    for (uint32_t id = 0; id < intern_count(&section->details); id++) {
        struct detail detail;
        intern_read(&section->details, id, &detail);
        ids[id] = heap_add_detail(
            heap, (struct detail){strings[detail.name], strings[detail.file], detail.line});
    }
    vec_each (object, &section->detailed)
        heap->detail[*object] = ids[heap->detail[*object]];
}

static void join_edges(struct builder *builder, struct section_result *section,
                       const uint32_t *strings)
{
    uint32_t before = (uint32_t)builder->targets.count;
    uint32_t *first = builder->heap->graph.first;
    for (uint32_t id = section->first; id < section->end; id++)
        first[id + 1] += before;
    for (size_t i = 0; i < section->labels.count; i++)
        if (!label_is_index(label_form_of(section->forms.items[i])))
            section->labels.items[i] = strings[section->labels.items[i]];
    /* One container can have most of a heap's references, so they are not all held twice at once.
     */
    vec_append(&builder->targets, &section->targets);
    vec_free(&section->targets);
    vec_append(&builder->labels, &section->labels);
    vec_free(&section->labels);
    vec_append(&builder->forms, &section->forms);
}

static void join_findings(struct builder *builder, const struct section_result *section)
{
    struct build_output *output = builder->output;
    vec_append(&output->guesses, &section->guesses);
    vec_append(&output->unsettled, &section->unsettled);
    vec_append(&output->claims, &section->claims);
    output->replayed.traversed += section->traversed;
    output->replayed.verified += section->verified;
    output->replayed.failed += section->failures.count;
    vec_each (type, &section->failures)
        builder->heap->types.items[*type].replay_failures++;
    vec_each (difference, &section->differences)
        note_difference(&output->replayed, difference);
    builder->frozen += section->frozen;
}

static void *decode_section(void *context, size_t index)
{
    const struct builder *builder = context;
    return section_decode(&builder->input, index);
}

static void join_section(void *context, void *result)
{
    struct builder *builder = context;
    struct section_result *section = result;
    builder->has_too_many |=
        builder->targets.count + section->targets.count > SNAPSHOT_MAX_REFERENCES;
    if (!builder->has_too_many) {
        AUTO_FREE uint32_t *strings = join_strings(builder->heap, &section->strings);
        join_details(builder->heap, section, strings);
        join_edges(builder, section, strings);
        join_findings(builder, section);
    }
    section_free(section);
}

static void find_copies(void *context)
{
    struct builder *builder = context;
    vec_u32 copies = {.budget = builder->heap->budget};
    builder->uncompared = contents_find_copies(builder->input.from.inventory, &copies);
    builder->copies = copies;
}

/* The list is freed first, as a dump takes most memory at the end of this pass. */
static void take_generations(struct build_input input, struct heap *heap)
{
    vec_each (tracked, &input.collector->tracked) {
        uint32_t id = inventory_id(input.inventory, *tracked & ~(uint64_t)TRACKED_GENERATION);
        if (id != NONE)
            heap->flags[id] = (uint8_t)((*tracked & TRACKED_GENERATION) + 1);
    }
    vec_free(&input.collector->tracked);
}

bool build_graph(struct build_input input, struct decoding *decoding, struct heap *heap,
                 struct build_output *output, struct error *error)
{
    allocate_arrays(heap, input.inventory);
    if (input.inventory->image->exclusive.count > 0) {
        heap->not_private = NEW_ARRAY(heap->budget, uint64_t, heap->count);
        memory_use_sparsely(heap->not_private);
    }
    take_generations(input, heap);
    *output = (struct build_output){.guesses.budget = heap->budget,
                                    .unsettled.budget = heap->budget,
                                    .claims.budget = heap->budget,
                                    .spare = NEW_ARRAY(heap->budget, uint32_t, heap->count)};
    struct builder builder = {
        {input, decoding->catalog, decoding->labels->value_length, heap, output->spare},
        heap,
        .output = output};
    builder.targets.budget = builder.labels.budget = builder.forms.budget = heap->budget;
    const struct pool_sequence sections = {address_section_count(input.inventory->image),
                                           SECTION_BYTES, decode_section, join_section,
                                           find_copies};
    pool_run_sequence(heap->budget, &sections, &builder);
    heap->graph.target = builder.targets.items;
    heap->graph.label = builder.labels.items;
    heap->graph.form = builder.forms.items;
    vec_each (id, &builder.copies)
        output->spare[*id] = (uint32_t)MIN(heap->size[*id], UINT32_MAX);
    vec_free(&builder.copies);
    if (builder.uncompared > 0)
        facts_set(&heap->facts, uncompared_bytes, builder.uncompared);
    /* A build has either the lists, or the bits in each object. */
    facts_set(&heap->facts, gc_frozen, input.collector->frozen + builder.frozen);
    return !builder.has_too_many ||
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
