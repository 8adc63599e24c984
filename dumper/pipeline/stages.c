#include "dumper/pipeline/stages.h"

#include <sys/stat.h>

#include "common/pool.h"
#include "dumper/accounting/claims.h"
#include "dumper/accounting/fragmentation.h"
#include "dumper/accounting/ledger.h"
#include "dumper/capture/core.h"
#include "dumper/check/check.h"
#include "dumper/derive/derive.h"
#include "dumper/derive/private.h"
#include "dumper/derive/waste.h"
#include "dumper/discover/audit.h"
#include "dumper/discover/contents.h"
#include "dumper/discover/describe.h"
#include "dumper/discover/suspicion.h"
#include "dumper/discover/threads.h"
#include "dumper/discover/walk.h"
#include "dumper/image/bulk.h"
#include "dumper/mentions/resolve.h"
#include "dumper/native/native.h"
#include "schema/writer.h"

/* About one copy in a few hundred catches a thread between two stores to a list. */
#define MAX_COPIES 3
#define FILE_BYTES_PER_OBJECT ((uint64_t)60)
#define FILE_BYTES_PER_HOLDER ((uint64_t)300)
#define FILE_BYTES_PER_REFERENCE ((uint64_t)30)

/* What each stage hands on to the later ones. Only this file sees all of it. */
struct products {
    struct dump *dump;
    const struct dump_settings *settings;
    struct dump_result *result;

    /* These refer to the image, and are released with it. */
    struct python python;
    struct runtime_state state;
    struct collector collector;
    struct catalog catalog;
    struct inventory inventory;
    struct blocks blocks;
    struct replay replay;
    struct labels *labels;
    struct decoding decoding;

    struct heap heap;
    struct build_output built;
    uint8_t *traits;
    vec_pin pins;
    struct program program;
};

static void release_readers(struct products *made)
{
    decoding_free(&made->decoding);
    labels_free(made->labels);
    made->labels = NULL;
    replay_free(&made->replay);
    blocks_free(&made->blocks);
    inventory_free(&made->inventory);
    catalog_free(&made->catalog);
    collector_free(&made->collector);
    state_free(&made->state);
}

static void release_image(struct products *made)
{
    release_readers(made);
    made->dump->input.unload(&made->dump->input.image);
}

static void products_free(struct products *made)
{
    release_readers(made);
    heap_free(&made->heap);
    build_output_free(&made->built);
    memory_free(made->traits);
    vec_free(&made->pins);
    program_free(&made->program);
}

static void enter(const struct products *made, enum stage stage)
{
    const struct dump_listener *listener = &made->dump->request->listener;
    listener->enter(listener->context, stage);
}

/* False if the stages so far have missed bulk data, and must start again from another copy. */
static bool has_enough(struct products *made)
{
    struct input *input = &made->dump->input;
    return !retake_check(&input->retake, &input->image);
}

static bool read_state(struct products *made, struct error *error)
{
    const struct input *input = &made->dump->input;
    made->python = python_in(space_over_image(&input->image), &input->runtime);
    bool ok = state_read(&made->state, &made->python, error);
    if (input->image.has_holes && !(ok && state_has_modules(&made->state, &made->python)))
        return input_explain_holes(input, error);
    if (ok)
        collector_read(&made->collector, &made->python, &input->image, &made->state);
    return ok;
}

static bool copy_memory(struct products *made, struct error *error)
{
    struct input *input = &made->dump->input;
    for (int copies = 1;; copies++) {
        if (!input->load(input, &made->dump->room.budget, error) || !read_state(made, error) ||
            !has_enough(made))
            return false;
        /* A collection or holes would tear the next copy as well. */
        bool was_unlucky =
            made->collector.torn && !made->collector.collecting && !input->image.has_holes;
        if (!was_unlucky || !input->is_live || input->retake.is_too_late ||
            retake_is_hindered(&input->retake) || copies == MAX_COPIES)
            return true;
        release_image(made);
    }
}

static void start_heap(struct products *made)
{
    const struct input *input = &made->dump->input;
    struct facts *facts = &made->heap.facts;
    heap_init(&made->heap, &made->dump->room.budget);
    catalog_init(&made->catalog, &made->python, &input->image, &made->state);
    facts_set(facts, values, made->settings->value_length);
    if (made->settings->brief)
        facts_set(facts, brief, 1);
    input_describe(input, made->settings->value_length > 0, facts);
    describe_interpreter(&made->catalog.types, &made->state, facts);
    describe_collector(&made->python, &made->state, &made->collector, input->image.has_holes,
                       facts);
}

/* The walk finds the same objects either way. */
static void ask_who_owns_values(struct products *made)
{
    uint64_t dict = made->catalog.dict_of_instance;
    uint64_t visited;
    if (dict != 0 && replay_count_references(&made->replay, dict, &visited))
        made->dump->input.runtime.layout.instance_owns_values = visited == 0;
}

static bool find_objects(struct products *made, struct error *error)
{
    enter(made, STAGE_FINDING);
    const struct image *image = &made->dump->input.image;
    inventory_init(&made->inventory, &made->catalog.types, image);
    replay_init(&made->replay, &made->catalog.types, image);
    if (made->settings->replay)
        replay_enable(&made->replay, &made->state, made->settings->verify);
    struct walk_output output = {&made->inventory, &made->catalog, &made->blocks, &made->replay,
                                 &made->heap.facts};
    if (!walk_heap(&made->state, &made->collector, output, error))
        return false;
    ask_who_owns_values(made);
    replay_ask_sizes(&made->replay);
    replay_name_fields(&made->replay, &made->inventory.objects, &made->catalog.types);
    if (suspicion_check_bulk(&made->inventory, &made->blocks) > 0)
        retake_note_unchecked(&made->dump->input.retake);
    return has_enough(made);
}

/* Not for an image with holes, which would explain any difference. */
static void check_assumptions(struct products *made)
{
    AUTO_TEXT misfits = {0};
    check_landmarks(&made->catalog.types, &made->state, &misfits);
    check_samples(&made->inventory, &made->heap, &made->decoding, &made->replay, &misfits);
    check_values(&made->inventory, &made->blocks, &made->heap, &misfits);
    check_note_misfits(&made->python, &misfits, &made->heap.facts);
    check_blocks(&made->inventory, &made->blocks, &made->heap);
    check_lists(&made->inventory, &made->collector, &made->heap);
}

static bool read_references(struct products *made, struct error *error)
{
    enter(made, STAGE_READING);
    struct heap *heap = &made->heap;
    made->labels = labels_new(&made->catalog.names, &heap->strings, &heap->details,
                              made->settings->value_length);
    decoding_init_labelling(&made->decoding, &made->catalog, made->labels);
    struct build_input input = {&made->inventory, &made->collector, &made->replay};
    if (!build_graph(input, &made->decoding, heap, &made->built, error))
        return false;
    if (!made->dump->input.image.has_holes)
        check_assumptions(made);
    describe_replay(&made->replay, made->settings->replay, &made->built.replayed, &heap->facts,
                    &made->result->notes);
    replay_free(&made->replay);
    made->traits = describe_types(&made->inventory, heap);
    threads_record(&made->inventory, &made->state, made->labels, heap);
    return true;
}

/* References run through C memory too, so the audit ends only when that has its owners. */
static bool account_for_counts_and_bytes(struct products *made)
{
    enter(made, STAGE_AUDITING);
    const struct input *input = &made->dump->input;
    struct inventory *inventory = &made->inventory;
    struct heap *heap = &made->heap;
    struct audit *audit =
        audit_start((struct audit_input){inventory, &made->state, &made->blocks, &made->built},
                    &made->decoding, heap);
    vec_free(&made->built.guesses);
    claims_settle_trusted(inventory, &made->blocks, &made->state, &made->built.claims, heap);
    struct traces_cost traces = traces_record(inventory, &made->blocks, made->labels, heap);
    AUTO_VEC vec_residency residency = {0};
    residency_parse(text_string(&input->origin.residency), &residency);

    /* What follows guesses at pointers, and bulk data has been seen to have none. */
    bool had_enough = has_enough(made);
    CLEANUP(native_free) struct native native;
    native_find(&native, inventory,
                &(struct survey_input){inventory, &made->blocks, heap, &residency, &traces.blocks},
                &made->state, audit);
    address_set_free(&traces.blocks);
    native_guess_references(&native, heap, audit);
    audit_finish(audit);
    if (!input->image.has_holes)
        check_counts(&heap->facts);
    native_charge(&native, &made->built.claims, heap);
    vec_free(&made->built.claims);

    ledger_record(inventory, &native.registry, &made->blocks, &residency, input->origin.was_still,
                  &traces, heap);
    fragmentation_record(&made->blocks, heap, &made->pins);
    bulk_forget_missed(&input->image);
    return had_enough;
}

static void read_tasks_and_values(struct products *made)
{
    threads_record_tasks(&made->inventory, made->labels, &made->heap);
    if (made->settings->value_length > 0)
        contents_store_values(&made->inventory, made->settings->value_length, &made->heap);
}

static void derive_holders(struct products *made)
{
    enter(made, STAGE_DERIVING);
    derive_from_graph(&made->heap, made->traits);
    waste_record(&made->heap, made->traits, made->built.spare);
    private_record(&made->heap);
    fragmentation_record_survivors(&made->pins, &made->heap);
    resolve_mentions(&made->program, &made->heap);
    program_free(&made->program);
    if (made->dump->request->observations != NULL)
        observations_join(made->dump->request->observations, &made->heap);
}

static bool commit(struct dump *dump, struct dump_result *result, struct error *error)
{
    room_close(&dump->room); /* from here on it could only call a finished dump failed */
    if (!output_commit(&dump->output, error))
        return false;
    struct stat status = {0};
    fstat(dump->output.fd, &status);
    result->pid = dump->input.origin.pid;
    result->file_size = (uint64_t)status.st_size;
    result->spilled = dump->room.budget.spilled;
    result->workers = dump->room.budget.workers;
    if (dump->input.is_live) {
        const struct capture_figures *figures = &dump->input.origin.figures;
        result->copied = figures->copied;
        result->bulk = figures->bulk;
        result->stops = (unsigned)figures->stops;
        result->pause = figures->pause;
    }
    result->seconds = clock_now() - dump->start;
    return true;
}

bool stages_commit_core(struct dump *dump, struct dump_result *result, struct error *error)
{
    const struct capture_figures *figures = &dump->input.origin.figures;
    result->size = figures->copied;
    omissions_describe(&figures->omitted, &result->partial);
    return commit(dump, result, error);
}

static bool write_core(struct products *made, struct error *error)
{
    enter(made, STAGE_WRITING);
    struct dump *dump = made->dump;
    const struct input *input = &dump->input;
    return room_check_output(&dump->room, &dump->output, ranges_length(&input->image.stored),
                             error) &&
           core_write(&input->image, &input->origin, &dump->output, error) &&
           stages_commit_core(dump, made->result, error);
}

/* The user is told what the finished snapshot says of itself. */
static bool write_snapshot(struct products *made, struct error *error)
{
    enter(made, STAGE_WRITING);
    struct dump *dump = made->dump;
    const struct heap *heap = &made->heap;
    made->result->objects = heap->count;
    made->result->size = (uint64_t)heap->facts.size;
    text_append(&made->result->partial, heap->facts.partial);
    uint64_t estimate = heap->facts.brief
                            ? heap->holders.list.count * FILE_BYTES_PER_HOLDER
                            : heap->count * FILE_BYTES_PER_OBJECT +
                                  graph_edge_count(&heap->graph) * FILE_BYTES_PER_REFERENCE;
    return room_check_output(&dump->room, &dump->output, estimate, error) &&
           snapshot_write(heap, &dump->output, error) && commit(dump, made->result, error);
}

static bool decode_and_write(struct products *made, struct error *error)
{
    start_heap(made);
    if (!find_objects(made, error) || !read_references(made, error) ||
        !account_for_counts_and_bytes(made))
        return false;
    read_tasks_and_values(made);
    program_read(&made->program, &made->inventory, &made->heap);
    if (!has_enough(made))
        return false;
    retake_describe(&made->dump->input.retake, &made->heap.facts);
    release_image(made);
    derive_holders(made);
    return write_snapshot(made, error);
}

struct lowered_stages {
    bool (*run)(struct products *made, struct error *error);
    struct products *made;
    struct error *error;
    bool ok;
};

static void call_stages(void *context)
{
    struct lowered_stages *stages = context;
    stages->ok = stages->run(stages->made, stages->error);
}

/* For stages that the target doesn't wait for. They must neither stop nor copy it. */
static bool run_lowered(bool (*run)(struct products *, struct error *), struct products *made,
                        struct error *error)
{
    struct lowered_stages stages = {run, made, error, false};
    pool_run_lowered(call_stages, &stages);
    return stages.ok;
}

/* A stage can also fail for want of bulk data, and its error then counts for nothing. */
bool stages_run(struct dump *dump, struct dump_result *result, struct error *error)
{
    const struct dump_settings *settings = dump->request->settings;
    for (;;) {
        CLEANUP(products_free) struct products made = {dump, settings, .result = result};
        enter(&made, STAGE_COPYING);
        if (copy_memory(&made, error) &&
            run_lowered(settings->capture_only ? write_core : decode_and_write, &made, error))
            return true;
        if (has_enough(&made))
            return false;
        text_truncate(&result->notes, 0);
    }
}
