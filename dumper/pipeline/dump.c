#include "dumper/pipeline/dump.h"

#include <sys/stat.h>

#include "common/pool.h"
#include "dumper/capture/core.h"
#include "dumper/pipeline/live.h"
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

/* A copy on disk takes next to no memory, and the guard could only lose it. */
static bool catch_and_keep(struct dump *dump, struct live *live, struct dump_result *result,
                           struct error *error)
{
    const struct dump_keeper *keeper = dump->request->keeper;
    const struct process *process = live->process;
    const bool capture_only = dump->request->settings->capture_only;
    const bool on_disk = capture_only ? file_is_on_disk(text_string(&dump->output.directory))
                                      : budget_has_disk(&dump->room.budget);
    if (capture_only && !room_check_output(&dump->room, &dump->output, process->status.rss, error))
        return false;
    if (on_disk)
        room_close(&dump->room);
    if (!live_catch(live, on_disk, error))
        return false;
    bool at_rest = on_disk && !capture_only;
    keeper->keep(keeper->context, &process->status, dump->input.origin.figures.total_pause,
                 at_rest);
    if (capture_only)
        return stages_commit_core(dump, result, error);
    if (!at_rest)
        return stages_run(dump, result, error);
    if (!room_check(&process->limits, &process->status, false, error))
        memory_give_up(error);
    room_reopen(&dump->room);
    return stages_run(dump, result, error);
}

bool dump_process(const struct dump_request *request, struct process *process,
                  struct dump_result *result, struct error *error)
{
    const struct dump_settings *settings = request->settings;
    CLEANUP(dump_free)
    struct dump dump = dump_start(request, &process->source, process->status.rss);
    if (process->status.tracer != 0 && request->proxy == NULL) /* no need to make room first */
        return permission_refused(process->reader, error);
    struct dump_settings at_first = *settings;
    at_first.capture_only |= request->keeper != NULL; /* decoding can wait for room */
    if (!dump_prepare(&at_first, process, &dump.input.runtime, error) ||
        !capture_check_pause(process, settings->max_pause, error) ||
        !open_output(&dump, &process->limits, error))
        return false;
    struct live live;
    live_init(&live, &dump, process);
    return request->keeper != NULL ? catch_and_keep(&dump, &live, result, error)
                                   : stages_run(&dump, result, error);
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
