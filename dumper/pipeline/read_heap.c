#include "dumper/pipeline/read_heap.h"

#include "dumper/accounting/claims.h"
#include "dumper/accounting/fragmentation.h"
#include "dumper/accounting/ledger.h"
#include "dumper/accounting/native.h"
#include "dumper/accounting/traces.h"
#include "dumper/cpython/dicts.h"
#include "dumper/cpython/scalars.h"
#include "dumper/discover/audit.h"
#include "dumper/discover/contents.h"
#include "dumper/discover/threads.h"
#include "dumper/discover/walk.h"

struct reader {
    struct python python;
    struct blocks blocks;
    struct replay replay;
    struct leftovers leftovers;
    const struct read_options *options;
};

static void enter_stage(const struct reader *reader, enum read_stage stage)
{
    if (reader->options->on_stage != NULL)
        reader->options->on_stage(reader->options->context, stage);
}

static uint8_t traits_of(const struct type *type)
{
    switch (type->family) {
    case FAMILY_STR:
    case FAMILY_BYTES:
        return TRAIT_TEXT;
    case FAMILY_TUPLE:
    case FAMILY_LIST:
    case FAMILY_DICT:
    case FAMILY_SET:
        return TRAIT_CONTAINER | (type->is_python ? 0 : TRAIT_ANONYMOUS);
    case FAMILY_CELL:
        return TRAIT_ANONYMOUS;
    case FAMILY_TYPE:
    case FAMILY_MODULE:
        return TRAIT_DEFINITION | TRAIT_SCOPE;
    case FAMILY_FUNCTION:
        return TRAIT_DEFINITION | TRAIT_SITED;
    case FAMILY_BUILTIN_FUNCTION:
        return TRAIT_DEFINITION;
    case FAMILY_CODE:
        return TRAIT_DEFINITION | TRAIT_SEALED;
    case FAMILY_FRAME:
    case FAMILY_GENERATOR:
        return TRAIT_SITED;
    default:
        return type->decoder->flags & DECODER_CONTAINER ? TRAIT_CONTAINER : 0;
    }
}

static void describe_type(struct python *python, const struct type *type, const struct map *files)
{
    struct heap *heap = python->heap;
    struct heap_type *row = &heap->types.items[type->index];
    types_name(python, type, &row->name, &row->module);
    row->object = python_id(python, type->address);
    row->traits = traits_of(type);
    row->place.name = row->name;
    uint64_t line;
    bool negative;
    if (type->is_python && map_get(files, row->module) != NONE) {
        row->place.file = map_get(files, row->module);
        if (int_read(python, dict_get(python, types_dict(python, type->address), "__firstlineno__"),
                     &line, &negative))
            row->place.line = (uint32_t)line;
    }
    if (row->object != NONE)
        heap->detail[row->object] = heap_add_detail(heap, row->place);
}

static void describe_types(struct python *python)
{
    struct heap *heap = python->heap;
    AUTO_MAP files = {0};
    for (uint32_t id = 0; id < heap->count; id++) {
        if (build_type_of(python, id)->family == FAMILY_MODULE) {
            struct detail module = heap_detail(heap, heap->detail[id]);
            *map_entry(&files, module.name) = module.file;
        }
    }
    for (size_t i = 0; i < heap->types.count; i++)
        describe_type(python, python->types.all.items[i], &files);
}

static void record_version(struct python *python)
{
    struct heap *heap = python->heap;
    uint64_t sys = python_word(python, python->state->interpreters.items[0].address +
                                           python->layout->interpreter_sysdict);
    uint64_t version = python->runtime->version;
    uint64_t told;
    bool negative;
    if (int_read(python, dict_get(python, sys, "hexversion"), &told, &negative) &&
        told >> 16 == version >> 16)
        version = told;
    facts_set_text(&heap->facts, python_version, layout_version_name((uint32_t)version).text);
    facts_set_text(&heap->facts, layout, layout_version_name(python->layout->release).text);
    facts_set_text(&heap->facts, python_build,
                   python->layout->free_threaded                    ? "free-threaded"
                   : dict_get(python, sys, "gettotalrefcount") != 0 ? "debug"
                                                                    : "default");
}

static void record_consistency(struct python *python)
{
    const struct state *state = python->state;
    facts_set_text(&python->heap->facts, consistency,
                   state->collecting ? "collecting"
                   : state->torn     ? "torn"
                                     : "clean");
    if (state->collecting || state->torn)
        facts_note_partial(&python->heap->facts,
                           "The process was copied %s, so its objects were completed from the "
                           "allocator's census; generations and garbage may be wrong.",
                           state->collecting          ? "inside a garbage collection"
                           : python->image->has_holes ? "without some of the collector's lists"
                                                      : "while it changed the collector's lists");
}

static void record_replay(const struct reader *reader, struct text *notes)
{
    struct heap *heap = reader->python.heap;
    AUTO_TEXT status = {0};
    if (reader->replay.enabled)
        text_append(&status, "on");
    else if (!reader->options->replay)
        text_append(&status, "off");
    else
        text_printf(&status, "unavailable: %s", reader->replay.why_not.cause);
    facts_set_text(&heap->facts, replay, text_string(&status));
    if (!reader->replay.enabled)
        facts_note_partial(&heap->facts, "Replay is %s, so the references of C types are guessed.",
                           text_string(&status));
    int64_t failures = heap->facts.replay_failures + heap->facts.replay_size_failures;
    if (failures > 0)
        facts_note_partial(
            &heap->facts,
            "Replay failed in %s calls, so those objects' references are guessed, or "
            "their sizes too small.",
            format_count(failures).text);
    if (heap->facts.known.verify_differences)
        text_printf(notes, "verified %s objects against replay: %s differences\n",
                    format_count(heap->facts.verified_objects).text,
                    format_count(heap->facts.verify_differences).text);
}

static void record_census(const struct reader *reader)
{
    struct allocator_usage usage = blocks_usage(&reader->blocks, ALLOCATOR_PYTHON);
    facts_set(&reader->python.heap->facts, pymalloc_blocks, usage.blocks);
    facts_set(&reader->python.heap->facts, pymalloc_bytes, usage.in_use);
}

static void account_for_memory(struct reader *reader)
{
    struct python *python = &reader->python;
    AUTO_VEC vec_residency residency = {0};
    residency_parse(reader->options->residency != NULL ? reader->options->residency : "",
                    &residency);
    native_attribute(python, &reader->blocks);
    struct traces_cost traces = traces_record(python, &reader->blocks);
    ledger_record(python, &reader->blocks, &residency, &traces);
    fragmentation_record(&reader->blocks, python->heap);
}

static bool read_objects(struct reader *reader, struct text *notes, struct error *error)
{
    struct python *python = &reader->python;
    enter_stage(reader, READ_FINDING);
    replay_init(&reader->replay, python, reader->options->replay, reader->options->verify);
    if (!walk_heap(python, &reader->blocks, &reader->replay, error))
        return false;
    replay_finish(&reader->replay);

    enter_stage(reader, READ_REFERENCES);
    AUTO_TEXT differences = {0};
    if (!build_graph(python, &reader->replay, &reader->leftovers, &differences, error))
        return false;
    record_replay(reader, notes);
    text_append(notes, text_string(&differences));
    replay_free(&reader->replay);
    describe_types(python);
    threads_record(python);

    enter_stage(reader, READ_AUDITING);
    audit_references(python, &reader->blocks, &reader->leftovers);
    claims_settle(python, &reader->blocks, &reader->leftovers);
    account_for_memory(reader);
    threads_record_tasks(python);
    if (python->value_length > 0)
        contents_store_values(python);
    return true;
}

bool read_heap(const struct image *image, const struct runtime *runtime, const struct state *state,
               const struct read_options *options, struct heap *heap, struct text *notes,
               struct error *error)
{
    AUTO_FREE struct reader *reader = NEW_ARRAY(NULL, struct reader, 1);
    reader->options = options;
    python_init(&reader->python, image, runtime, state, heap);
    reader->python.value_length = options->value_length;
    facts_set(&heap->facts, values, options->value_length);
    state_record_collector(state, image, runtime, heap);
    record_version(&reader->python);
    record_consistency(&reader->python);
    bool ok = read_objects(reader, notes, error);
    if (ok && !runtime->layout.free_threaded)
        record_census(reader);
    leftovers_free(&reader->leftovers);
    replay_free(&reader->replay);
    blocks_free(&reader->blocks);
    python_free(&reader->python);
    return ok;
}
