#include "dumper/pipeline/live.h"

#include "dumper/capture/core.h"

/* A moment is no longer waited for when RSS has moved by one part in this many: the collection may
 * be freeing the peak. */
#define DRIFT 32

static bool is_outside_collection(const void *context)
{
    const struct input *input = &((const struct live *)context)->dump->input;
    return !runtime_is_collecting(input->source, &input->runtime);
}

static bool is_outside_collection_or_passing(const void *context)
{
    const struct live *live = context;
    struct process_status now;
    return is_outside_collection(live) ||
           !process_read_status("/proc", live->process->reader, &now) ||
           MAX(now.rss, live->first_rss) - MIN(now.rss, live->first_rss) > live->first_rss / DRIFT;
}

static void describe(const void *context)
{
    struct live *live = (struct live *)context;
    smaps_read(live->process, &live->residency);
    origin_describe_process(&live->dump->input.origin, live->process, &live->residency,
                            live->dump->request->trigger);
}

static bool capture(struct live *live, const vec_range *wanted, const struct capture_moment *moment,
                    struct error *error)
{
    struct dump *dump = live->dump;
    const struct capture_request request = {
        .process = live->process,
        .residency = &live->residency,
        .budget = &dump->room.budget,
        .max_pause = dump->request->settings->max_pause,
        .is_good_moment = moment != NULL ? is_outside_collection_or_passing : is_outside_collection,
        .context = live,
        .wanted = wanted,
        .proxy = dump->request->proxy,
        .moment = moment,
    };
    bool ok = capture_process(&request, &dump->input.image, &dump->input.origin.figures, error);
    vec_free(&live->residency);
    return ok;
}

/* A later copy may come many seconds after the first, so each counts the pages for itself. */
static bool copy_process(struct live *live, struct error *error)
{
    struct origin *origin = &live->dump->input.origin;
    struct process *process = live->process;
    const vec_range *wanted = retake_begin(&live->dump->input.retake);
    if (origin->figures.stops > 0 && !process_refresh(process, error))
        return false;
    struct process_status before = process->status;
    describe(live);
    bool ok = capture(live, wanted, NULL, error);
    /* The first status is from before smaps was read, and the second from the pause. */
    origin->was_still = process->pagemap_fd >= 0 && process->status.faults == before.faults &&
                        process->status.mapped == before.mapped &&
                        process->status.rss_anonymous == before.rss_anonymous;
    return ok;
}

/* A process that ends just now, as one near its limit may, must not cost the copy that there is. */
static void copy_process_again(struct live *live)
{
    struct input *input = &live->dump->input;
    struct process *process = live->process;
    AUTO_VEC __typeof__(process->source.mappings.list) mappings = {0};
    vec_append(&mappings, &process->source.mappings.list);
    CLEANUP(image_free) struct image image = input->image;
    AUTO_ORIGIN origin = input->origin;
    input->image = (struct image){0};
    input->origin = (struct origin){.figures = origin.figures};
    struct error error;
    if (copy_process(live, &error))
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
    (void)budget;
    if (input->retake.is_too_late)
        return true;
    if (!input->retake.is_due)
        return copy_process(input->context, error);
    copy_process_again(input->context);
    return true;
}

void live_init(struct live *live, struct dump *dump, struct process *process)
{
    const struct dump_settings *settings = dump->request->settings;
    *live = (struct live){
        dump, process, {.budget = &dump->room.budget}, .first_rss = process->status.rss};
    bool needs_all = settings->copy_all || settings->capture_only || settings->value_length > 0;
    dump->input.retake.process = needs_all ? NULL : process;
    dump->input.is_live = true;
    dump->input.load = load_process;
    dump->input.context = live;
}

static bool save(const void *context, struct error *error)
{
    const struct live *live = context;
    struct dump *dump = live->dump;
    struct input *input = &dump->input;
    input->origin.was_still = live->process->pagemap_fd >= 0;
    if (dump->request->settings->capture_only &&
        (!core_write(&input->image, &input->origin, &dump->output, error) ||
         !output_name(&dump->output, error)))
        return false;
    if (live->on_disk)
        dump->request->keeper->secure(dump->request->keeper->context);
    return true;
}

bool live_catch(struct live *live, bool on_disk, struct error *error)
{
    struct dump *dump = live->dump;
    live->on_disk = on_disk;
    dump->input.retake.is_too_late = true;
    const struct capture_moment moment = {
        describe, save, dump->request->settings->capture_only ? &dump->output : NULL};
    return capture(live, retake_begin(&dump->input.retake), &moment, error);
}
