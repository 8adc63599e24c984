#include "dumper/discover/describe.h"

#include "dumper/cpython/dicts.h"
#include "dumper/cpython/scalars.h"
#include "dumper/cpython/type_object.h"

/* Before 3.11 only sys.hexversion tells the patch release. A program can set that to anything. */
static uint32_t read_version(struct types *types, uint64_t sys)
{
    const struct python *python = types->python;
    uint64_t object = dict_get(python, sys, "hexversion");
    uint64_t type = python_word(python, object + python->layout->object_type);
    uint64_t told;
    bool negative;
    bool is_told = types_learn(types, type) != NULL && int_read(python, object, &told, &negative);
    return is_told && told >> 16 == python->runtime->version >> 16 ? (uint32_t)told
                                                                   : python->runtime->version;
}

void describe_interpreter(struct types *types, const struct runtime_state *state,
                          struct facts *facts)
{
    const struct python *python = types->python;
    uint64_t sys = state_sys_dict(state, python);
    facts_set_text(facts, python_version, layout_version_name(read_version(types, sys)).text);
    facts_set_text(facts, layout, layout_version_name(python->layout->release).text);
    facts_set_text(facts, python_build,
                   python->layout->free_threaded                    ? "free-threaded"
                   : dict_get(python, sys, "gettotalrefcount") != 0 ? "debug"
                                                                    : "default");
}

static void describe_consistency(const struct collector *collector, bool has_holes,
                                 struct facts *facts)
{
    facts_set_text(facts, consistency,
                   collector->collecting ? "collecting"
                   : collector->torn     ? "torn"
                                         : "clean");
    if (!collector_is_whole(collector))
        facts_note_partial(facts,
                           "The process was copied %s, so its objects were completed from the "
                           "allocator's census; generations and garbage may be wrong.",
                           collector->collecting ? "inside a garbage collection"
                           : has_holes           ? "without some of the collector's lists"
                                                 : "while it changed the collector's lists");
}

void describe_collector(const struct python *python, const struct runtime_state *state,
                        const struct collector *collector, bool has_holes, struct facts *facts)
{
    struct collector_figures figures =
        collector_read_figures(python, state->interpreters.items[0].address);
    facts_set(facts, gc_threshold0, figures.thresholds[0]);
    facts_set(facts, gc_threshold1, figures.thresholds[1]);
    facts_set(facts, gc_threshold2, figures.thresholds[2]);
    facts_set(facts, gc_count0, figures.counts[0]);
    facts_set(facts, gc_count1, figures.counts[1]);
    facts_set(facts, gc_count2, figures.counts[2]);
    facts_set(facts, gc_collections0, figures.collections[0]);
    facts_set(facts, gc_collections1, figures.collections[1]);
    facts_set(facts, gc_collections2, figures.collections[2]);
    facts_set(facts, gc_epoch,
              figures.collections[0] + figures.collections[1] + figures.collections[2]);
    facts_set(facts, gc_enabled, figures.enabled);
    facts_set(facts, gc_garbage, figures.garbage);
    describe_consistency(collector, has_holes, facts);
}

static void describe_failures(const struct replay *replay, const struct replay_outcome *outcome,
                              struct facts *facts)
{
    facts_set(facts, replayed_objects, outcome->traversed);
    facts_set(facts, replay_failures, outcome->failed);
    if (replay->has_sizes)
        facts_set(facts, replay_size_failures, replay->size_failures);
    uint64_t failures = outcome->failed + replay->size_failures;
    if (failures > 0)
        facts_note_partial(
            facts,
            "Replay failed in %s calls, so those objects' references are guessed, or "
            "their sizes too small.",
            format_count((int64_t)failures).text);
}

void describe_replay(const struct replay *replay, bool was_wanted,
                     const struct replay_outcome *outcome, struct facts *facts, struct text *notes)
{
    AUTO_TEXT status = {0};
    if (replay->enabled)
        text_append(&status, "on");
    else if (!was_wanted)
        text_append(&status, "off");
    else
        text_printf(&status, "unavailable: %s", replay->why_not.cause);
    facts_set_text(facts, replay, text_string(&status));
    if (!replay->enabled)
        facts_note_partial(facts, "Replay is %s, so the references of C types are guessed.",
                           text_string(&status));
    describe_failures(replay, outcome, facts);
    if (replay->verify && replay->enabled) {
        facts_set(facts, verified_objects, outcome->verified);
        facts_set(facts, verify_differences, outcome->different);
        text_printf(notes, "verified %s objects against replay: %s differences\n",
                    format_count((int64_t)outcome->verified).text,
                    format_count((int64_t)outcome->different).text);
    }
    text_append(notes, text_string(&outcome->differences));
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

/* From 3.13 a class knows the line of its statement. */
static uint32_t first_line(const struct python *python, uint64_t type)
{
    uint64_t dict = python_word(python, type + python->layout->type_dict);
    uint64_t line;
    bool negative;
    return int_read(python, dict_get(python, dict, "__firstlineno__"), &line, &negative)
               ? (uint32_t)line
               : 0;
}

/* `files` gives the file of each module, by its name. */
static void describe_type(const struct inventory *inventory, const struct type *type,
                          const struct map *files, struct heap *heap)
{
    struct heap_type *row = &heap->types.items[type->index];
    AUTO_TEXT name = {0};
    AUTO_TEXT module = {0};
    type_object_name(inventory->python, type->address, SNAPSHOT_MAX_NAME, &name, &module);
    row->name = row->place.name = heap_string(heap, text_string(&name));
    row->module = heap_string(heap, text_string(&module));
    row->object = inventory_id(inventory, type->address);
    if (type->is_python && map_get(files, row->module) != NONE) {
        row->place.file = map_get(files, row->module);
        row->place.line = first_line(inventory->python, type->address);
    }
    if (row->object != NONE)
        heap->detail[row->object] = heap_add_detail(heap, row->place);
}

uint8_t *describe_types(const struct inventory *inventory, struct heap *heap)
{
    AUTO_MAP files = {0};
    for (uint32_t id = 0; id < heap->count; id++) {
        if (inventory_type(inventory, heap, id)->family == FAMILY_MODULE) {
            struct detail module = heap_detail(heap, heap->detail[id]);
            *map_entry(&files, module.name) = module.file;
        }
    }
    uint8_t *traits = NEW_ARRAY(NULL, uint8_t, heap->types.count);
    vec_each (type, &inventory->types->all) {
        describe_type(inventory, *type, &files, heap);
        traits[(*type)->index] = traits_of(*type);
    }
    return traits;
}
