#include "dumper/pipeline/dump.h"

#include <sys/stat.h>

#include "common/pool.h"
#include "dumper/capture/core.h"
#include "dumper/pipeline/stages.h"
#include "dumper/process/descriptors.h"
#include "dumper/process/permission.h"
#include "dumper/process/processors.h"

static struct dump dump_start(const struct dump_request *request, const struct source *source,
                              uint64_t bytes)
{
    request->listener.start(request->listener.context, bytes);
    return (struct dump){request, clock_now(), .input = {source, .unload = image_free},
                         .output = OUTPUT_CLOSED};
}

static void dump_free(struct dump *dump)
{
    room_close(&dump->room);
    dump->request->listener.finish(dump->request->listener.context);
    input_free(&dump->input);
    output_close(&dump->output);
}

static bool open_output(struct dump *dump, const struct limits *limits, struct error *error)
{
    const struct dump_settings *settings = dump->request->settings;
    if (!output_open(&dump->output, dump->request->path, settings->force, error))
        return false;
    room_open(&dump->room, limits, settings->max_memory, &dump->output);
    unsigned usable = processors_count_usable(limits->root, settings->jobs);
    dump->room.budget.workers = MIN(usable, POOL_MOST_WORKERS);
    return true;
}

bool dump_prepare(const struct dump_settings *settings, struct process *process,
                  struct runtime *runtime, struct error *error)
{
    process_weigh(process);
    if (!descriptors_check(error) ||
        !room_check(&process->limits, &process->status, settings->capture_only, error))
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

static bool is_outside_collection(const void *context)
{
    const struct input *input = context;
    return !runtime_is_collecting(input->source, &input->runtime);
}

/* A later copy may come many seconds after the first, so each counts the pages for itself. */
static bool copy_process(struct input *input, struct budget *budget, struct error *error)
{
    struct capture_request request = *(const struct capture_request *)input->context;
    struct process *process = request.process;
    request.wanted = retake_begin(&input->retake);
    if (input->origin.figures.stops > 0 && !process_refresh(process, error))
        return false;
    struct process_status before = process->status;
    AUTO_VEC vec_residency residency = {.budget = budget};
    smaps_read(process, &residency);
    origin_describe_process(&input->origin, process, &residency);
    request.residency = &residency;
    request.budget = budget;
    bool ok = capture_process(&request, &input->image, &input->origin.figures, error);
    /* The first status is from before smaps was read, and the second from the pause. */
    input->origin.was_still = process->pagemap_fd >= 0 && process->status.faults == before.faults &&
                              process->status.mapped == before.mapped &&
                              process->status.rss_anonymous == before.rss_anonymous;
    return ok;
}

/* A process that ends just now, as one near its limit may, must not cost the copy that there is. */
static void copy_process_again(struct input *input, struct budget *budget)
{
    struct process *process = ((const struct capture_request *)input->context)->process;
    AUTO_VEC __typeof__(process->source.mappings.list) mappings = {0};
    vec_append(&mappings, &process->source.mappings.list);
    CLEANUP(image_free) struct image image = input->image;
    AUTO_ORIGIN origin = input->origin;
    input->image = (struct image){0};
    input->origin = (struct origin){.figures = origin.figures};
    struct error error;
    if (copy_process(input, budget, &error))
        return;
    retake_note_failure(&input->retake, &error);
    origin.figures.stops = input->origin.figures.stops;
    origin.figures.pause = input->origin.figures.pause;
    origin.figures.total_pause = input->origin.figures.total_pause;
    SWAP(process->source.mappings.list, mappings);
    SWAP(input->image, image);
    SWAP(input->origin, origin);
}

static bool load_process(struct input *input, struct budget *budget, struct error *error)
{
    if (!input->retake.is_due)
        return copy_process(input, budget, error);
    copy_process_again(input, budget);
    return true;
}

bool dump_process(const struct dump_request *request, struct process *process,
                  struct dump_result *result, struct error *error)
{
    const struct dump_settings *settings = request->settings;
    CLEANUP(dump_free)
    struct dump dump = dump_start(request, &process->source, process->status.rss);
    if (process->status.tracer != 0) /* no need to make room first */
        return permission_refused(process->reader, error);
    if (!dump_prepare(settings, process, &dump.input.runtime, error) ||
        !capture_check_pause(process, settings->max_pause, error) ||
        !open_output(&dump, &process->limits, error))
        return false;
    const struct capture_request capture = {process, .max_pause = settings->max_pause,
                                            .is_good_moment = is_outside_collection,
                                            .context = &dump.input};
    bool needs_all = settings->copy_all || settings->capture_only || settings->value_length > 0;
    dump.input.retake.process = needs_all ? NULL : process;
    dump.input.is_live = true;
    dump.input.load = load_process;
    dump.input.context = &capture;
    return stages_run(&dump, result, error);
}

/* Without Python's own file, a core looks like one of any other program. */
static bool locate_in_core(const struct core *core, struct input *input, struct error *error)
{
    core_list_lacking(core, path_is_named_python, &input->lacking);
    if (runtime_locate(&core->source, &input->runtime, error))
        return true;
    if (text_length(&input->lacking) == 0)
        return false;
    (void)error_set(error, "cannot read %s without the files that it had loaded: %s", core->path,
                    text_string(&input->lacking));
    return error_remedy(error, "Copy them from its machine or image into a directory, at the same "
                               "paths, and give that with --sysroot.");
}

static bool load_core(struct input *input, struct budget *budget, struct error *error)
{
    return core_load(input->context, budget, &input->image, &input->origin, error);
}

bool dump_core(const struct dump_request *request, const char *path, const char *sysroot,
               struct dump_result *result, struct error *error)
{
    AUTO_LIMITS limits;
    limits_open(&limits, "", 0);
    AUTO_CORE core = CORE_CLOSED;
    if (!room_check(&limits, NULL, request->settings->capture_only, error))
        return false;
    struct stat file = {0};
    stat(path, &file); /* core_open tells what is wrong with it */
    CLEANUP(dump_free) struct dump dump = dump_start(request, &core.source, (uint64_t)file.st_size);
    /* Unpacking a core takes time and room, so the output is checked and the guard started first.
     */
    if (!open_output(&dump, &limits, error) ||
        !core_open(&core, path, sysroot, &dump.room.budget, error) || !descriptors_check(error))
        return false;
    dump.room.input_bytes = core.format.file_size;
    dump.input.load = load_core;
    dump.input.context = &core;
    return locate_in_core(&core, &dump.input, error) && stages_run(&dump, result, error);
}

void dump_result_free(struct dump_result *result)
{
    text_free(&result->partial);
    text_free(&result->notes);
}
