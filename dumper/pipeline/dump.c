#include "dumper/pipeline/dump.h"

#include <sys/stat.h>

#include "dumper/capture/core.h"
#include "dumper/cli/progress.h"
#include "dumper/derive/derive.h"
#include "dumper/pipeline/read_heap.h"
#include "dumper/pipeline/room.h"
#include "dumper/process/descriptors.h"
#include "dumper/process/permission.h"
#include "schema/writer.h"

/* About one copy in a few hundred catches a thread between two stores to a list. */
#define MAX_COPIES 3
#define FILE_BYTES_PER_OBJECT ((uint64_t)60)
#define FILE_BYTES_PER_REFERENCE ((uint64_t)30)

struct dump {
    const struct options *options;
    const struct source *source;
    struct output output;
    struct room room;
    struct runtime runtime;
    struct origin origin;
    struct image image;
    struct state state;
    struct heap heap;
    struct progress progress;
};

static void release_image(struct dump *dump)
{
    state_free(&dump->state);
    image_free(&dump->image);
}

static void dump_free(struct dump *dump)
{
    room_close(&dump->room);
    progress_finish(&dump->progress);
    release_image(dump);
    heap_free(&dump->heap);
    origin_free(&dump->origin);
    output_close(&dump->output);
}

static bool is_outside_collection(const void *context)
{
    const struct dump *dump = context;
    return !runtime_is_collecting(dump->source, &dump->runtime);
}

/* A page that was not read looks like zeros, so whatever seemed wrong with the heap, this is. */
static bool explain_omissions(const struct dump *dump, struct error *error)
{
    const struct omissions *omitted = &dump->origin.figures.omitted;
    AUTO_TEXT sentences = {0};
    omissions_describe(omitted, &sentences);
    (void)error_set(error, "too little of %s could be read. %s", dump->source->name,
                    text_string(&sentences));
    return error_remedy(error, omitted->swapped > 0
                                   ? "Raise its memory limit for a while, and try again."
                                   : "Dump it where its pagemap can be read, as root on the host. "
                                     "If it is near its memory limit, raise that for a while.");
}

static bool read_state(struct dump *dump, struct error *error)
{
    bool ok = state_read(&dump->state, &dump->image, &dump->runtime, error);
    if (!dump->image.has_holes)
        return ok;
    return (ok && state_has_modules(&dump->state, &dump->image, &dump->runtime)) ||
           explain_omissions(dump, error);
}

static bool copy_process(struct dump *dump, struct process *process, struct error *error)
{
    AUTO_VEC vec_residency residency = {.budget = &dump->room.budget};
    const struct capture_request request = {
        process, &residency, &dump->room.budget, dump->options->max_pause, is_outside_collection,
        dump};
    smaps_read(process, &residency);
    origin_describe_process(&dump->origin, process, &residency);
    for (int copies = 1;; copies++) {
        if (!capture_process(&request, &dump->image, &dump->origin.figures, error) ||
            !read_state(dump, error))
            return false;
        if (!dump->state.torn || dump->state.collecting || dump->image.has_holes ||
            copies == MAX_COPIES)
            return true;
        release_image(dump);
    }
}

static void record_origin(struct dump *dump, const char *source)
{
    struct heap *heap = &dump->heap;
    const struct origin *origin = &dump->origin;
    const struct capture_figures *figures = &origin->figures;
    facts_set(&heap->facts, format, SNAPSHOT_FORMAT);
    facts_set_text(&heap->facts, pyheapdump_version, PYHEAP_VERSION);
    facts_set_text(&heap->facts, source, source);
    facts_set(&heap->facts, time, figures->time);
    facts_set(&heap->facts, pid, origin->pid);
    const struct text *command = dump->options->value_length > 0 ? &origin->command : &origin->name;
    if (text_length(&origin->key) > 0)
        facts_set_text(&heap->facts, process_key, text_string(&origin->key));
    if (text_length(&origin->executable) > 0)
        facts_set_text(&heap->facts, executable, text_string(&origin->executable));
    if (text_length(command) > 0)
        facts_set_text(&heap->facts, command, text_string(command));
    if (origin->rss != 0) {
        facts_set(&heap->facts, rss, origin->rss);
        facts_set(&heap->facts, swap, origin->swap);
    }
    if (figures->stops != 0) {
        facts_set(&heap->facts, pause_seconds, figures->pause);
        facts_set(&heap->facts, total_pause_seconds, figures->total_pause);
        facts_set(&heap->facts, stops, figures->stops);
        facts_set(&heap->facts, copied_bytes, figures->copied);
        facts_set(&heap->facts, unreadable_bytes, figures->unreadable);
        facts_set(&heap->facts, omitted_bytes, (int64_t)omissions_total(&figures->omitted));
    }
    AUTO_TEXT omissions = {0};
    omissions_describe(&figures->omitted, &omissions);
    if (text_length(&omissions) > 0)
        facts_note_partial(&heap->facts, "%s", text_string(&omissions));
    if (figures->unreadable != 0)
        facts_note_partial(&heap->facts, "%s of the process's memory could not be read.",
                           format_bytes((int64_t)figures->unreadable).text);
}

static void on_stage(void *context, enum read_stage stage)
{
    progress_enter(context, STAGE_FINDING + (int)stage);
}

static bool commit(struct dump *dump, struct dump_result *result, struct error *error)
{
    room_close(&dump->room); /* from here on it could only call a finished dump failed */
    if (!output_commit(&dump->output, error))
        return false;
    struct stat status = {0};
    fstat(dump->output.fd, &status);
    result->pid = dump->origin.pid;
    result->file_size = (uint64_t)status.st_size;
    result->pause = dump->options->core == NULL ? dump->origin.figures.pause : 0;
    result->seconds = clock_now() - dump->progress.start;
    if (dump->options->verbose && dump->room.budget.spilled > 0)
        text_printf(&result->notes, "%s of working data went to disk, for want of memory\n",
                    format_bytes((int64_t)dump->room.budget.spilled).text);
    return true;
}

static void describe_heap(const struct heap *heap, struct dump_result *result)
{
    result->objects = heap->count;
    result->size = (uint64_t)heap->facts.size;
    text_append(&result->partial, heap->facts.partial);
}

static bool write_core(struct dump *dump, struct dump_result *result, struct error *error)
{
    progress_enter(&dump->progress, STAGE_WRITING);
    result->size = dump->origin.figures.copied;
    omissions_describe(&dump->origin.figures.omitted, &result->partial);
    return room_check_output(&dump->room, &dump->output, ranges_length(&dump->image.stored),
                             error) &&
           core_write(&dump->image, &dump->origin, &dump->output, error) &&
           commit(dump, result, error);
}

/* Everything after the copy. */
static bool decode_and_write(struct dump *dump, struct dump_result *result, struct error *error)
{
    const struct options *options = dump->options;
    const struct read_options reading = {
        options->value_length, options->replay,
        options->verify,       on_stage,
        &dump->progress,       text_string(&dump->origin.residency)};
    if (!read_heap(&dump->image, &dump->runtime, &dump->state, &reading, &dump->heap,
                   &result->notes, error))
        return false;
    release_image(dump);
    progress_enter(&dump->progress, STAGE_DERIVING);
    derive_all(&dump->heap);
    progress_enter(&dump->progress, STAGE_WRITING);
    describe_heap(&dump->heap, result);
    uint64_t estimate = dump->heap.count * FILE_BYTES_PER_OBJECT +
                        graph_edge_count(&dump->heap.graph) * FILE_BYTES_PER_REFERENCE;
    return room_check_output(&dump->room, &dump->output, estimate, error) &&
           snapshot_write(&dump->heap, &dump->output, error) && commit(dump, result, error);
}

bool dump_prepare(const struct options *options, struct process *process, struct runtime *runtime,
                  struct error *error)
{
    process_weigh(process);
    if (!descriptors_check(error) ||
        !room_check(&process->limits, &process->status, options, error))
        return false;
    process->missed_swapped_page = false;
    if (runtime_locate(&process->source, runtime, error))
        return true;
    if (!process_is_alive(process))
        return process_is_gone(process, error);
    if (!process->missed_swapped_page)
        return false;
    (void)error_set(error,
                    "process %d has %s in swap, and is too near its memory limit to have any of "
                    "that read back",
                    process->pid, format_bytes((int64_t)process->status.swap).text);
    return error_remedy(error, "Raise its limit for a while, and try again.");
}

bool dump_process(const struct options *options, struct process *process, const char *path,
                  struct dump_result *result, struct error *error)
{
    CLEANUP(dump_free)
    struct dump dump = {.options = options, .source = &process->source, .output = OUTPUT_CLOSED};
    progress_start(&dump.progress, options, process->status.rss);
    if (process->status.tracer != 0) /* no need to make room first */
        return permission_refused(process->reader, error);
    if (!dump_prepare(options, process, &dump.runtime, error) ||
        !capture_check_pause(process, options->max_pause, error) ||
        !output_open(&dump.output, path, options->force, error))
        return false;
    room_open(&dump.room, &process->limits, options, &dump.output, 0);
    if (!copy_process(&dump, process, error))
        return false;
    if (options->capture_only)
        return write_core(&dump, result, error);
    heap_init(&dump.heap, &dump.room.budget);
    record_origin(&dump, "process");
    return decode_and_write(&dump, result, error);
}

/* Without Python's own file, a core looks like one of any other program. */
static bool locate_in_core(struct dump *dump, const struct text *lacking, struct error *error)
{
    if (runtime_locate(dump->source, &dump->runtime, error))
        return true;
    if (text_length(lacking) == 0)
        return false;
    (void)error_set(error, "cannot read %s without the files that it had loaded: %s",
                    dump->options->core, text_string(lacking));
    return error_remedy(error, "Copy them from its machine or image into a directory, at the same "
                               "paths, and give that with --sysroot.");
}

bool dump_core(const struct options *options, struct dump_result *result, struct error *error)
{
    AUTO_LIMITS limits;
    limits_open(&limits, "", 0);
    AUTO_CORE core = CORE_CLOSED;
    if (!room_check(&limits, NULL, options, error) ||
        !core_open(&core, options->core, options->sysroot, error) || !descriptors_check(error))
        return false;
    AUTO_TEXT lacking = {0};
    core_list_lacking(&core, path_is_named_python, &lacking);
    CLEANUP(dump_free)
    struct dump dump = {.options = options, .source = &core.source, .output = OUTPUT_CLOSED};
    progress_start(&dump.progress, options, core.format.file_size);
    if (!locate_in_core(&dump, &lacking, error) ||
        !output_open(&dump.output, options->output, options->force, error))
        return false;
    room_open(&dump.room, &limits, options, &dump.output, core.format.file_size);
    if (!core_load(&core, &dump.room.budget, &dump.image, &dump.origin, error) ||
        !read_state(&dump, error))
        return false;
    heap_init(&dump.heap, &dump.room.budget);
    record_origin(&dump, "core");
    if (text_length(&lacking) > 0)
        facts_note_partial(&dump.heap.facts, "The types of some libraries can't be read: %s.",
                           text_string(&lacking));
    return decode_and_write(&dump, result, error);
}

void dump_result_free(struct dump_result *result)
{
    text_free(&result->partial);
    text_free(&result->notes);
}
