#include "dumper/capture/capture.h"

#include <errno.h>
#include <math.h>
#include <sys/mman.h>

#include "common/format.h"
#include "dumper/capture/copy.h"
#include "dumper/capture/phantoms.h"
#include "dumper/capture/sampling.h"

/* A finalizer can keep a collection going for ever, so the wait for a good moment ends. */
#define MAX_STOPS 150
#define MAX_WAIT_SECONDS 5.0
/* Bytes a second: about as fast as smaps counts small pages. The process's calls of mmap wait for
 * that count, so it too must be within the limit on the pause, however little is copied. */
#define COUNTING_SPEED ((double)(100 * GIB))
#define PAUSE_TOLERANCE 10e-3

struct capture {
    const struct capture_request *request;
    struct capture_figures *figures;
    uint64_t allowance; /* how far the process may grow */
    struct selection selection;
    struct sampled sampled;
    vec_transfer transfers;
    struct store store;
    vec_range unreadable;
    bool take_any_moment;
    bool copied;
};

static void capture_free(struct capture *capture)
{
    store_close(&capture->store);
    pages_free(&capture->selection.pages);
    sampled_free(&capture->sampled);
    vec_free(&capture->transfers);
    vec_free(&capture->unreadable);
}

static bool copy_transfers(const struct process *process, const vec_transfer *transfers,
                           const struct store *store, double deadline, vec_range *unreadable,
                           struct error *error)
{
    enum copy_result result = copy_run(process, transfers, store, deadline, unreadable);
    int code = errno;
    if (result == COPY_LATE)
        return false; /* freeze_run sets the error */
    /* SIGKILL ends even a frozen process, and what was read while it died is not to be trusted. */
    if (result == COPY_NO_PROCESS || !process_is_alive(process))
        return process_is_gone(process, error);
    if (result == COPY_DONE)
        return true;
    (void)error_system(error, code, "cannot copy process %d", process->pid);
    return error_remedy(error, "Set TMPDIR to a directory on another disk.");
}

static bool copy_while_frozen(const struct freeze *freeze, struct error *error)
{
    struct capture *capture = freeze->context;
    const struct capture_request *request = capture->request;
    struct capture_figures *figures = capture->figures;
    if (!capture->take_any_moment && !request->is_good_moment(request->context))
        return true;
    figures->time = clock_unix();
    if (!process_refresh(request->process, error) ||
        !selection_make(&capture->selection, request->process, capture->allowance, freeze, error))
        return false;
    capture->copied = true;
    figures->omitted = capture->selection.omitted;
    const struct source *source = &request->process->source;
    AUTO_VEC vec_range chosen = {0};
    vec_each (range, &capture->selection.pages.written)
        vec_push(&chosen, *range);
    sampling_confirm(source, &chosen, &capture->sampled);
    ranges_subtract(&chosen, &capture->sampled.bulk);
    figures->bulk = ranges_length(&capture->sampled.bulk);
    figures->copied =
        copy_plan(&source->mappings, request->residency, &chosen, &capture->transfers);
    return store_reserve(&capture->store, figures->copied, error) &&
           copy_transfers(request->process, &capture->transfers, &capture->store, freeze->deadline,
                          &capture->unreadable, error);
}

static bool stop_and_copy(struct capture *capture, struct image *image, struct error *error)
{
    struct capture_figures *figures = capture->figures;
    struct freeze freeze = {
        .process = capture->request->process,
        .limit = capture->request->max_pause,
        .while_frozen = copy_while_frozen,
        .context = capture,
    };
    double give_up = clock_now() + MAX_WAIT_SECONDS;
    bool ok = true;
    for (uint32_t stop = 1; ok && !capture->copied; stop++) {
        capture->take_any_moment = stop == MAX_STOPS || clock_now() > give_up;
        capture->allowance = limits_target_allowance(&freeze.process->limits);
        ok = freeze_run(&freeze, error);
        figures->stops++;
        figures->pause = MAX(figures->pause, freeze.seconds);
        figures->total_pause += freeze.seconds;
        /* Ever longer, and never so short that the stops take much of the process's time. */
        if (ok && !capture->copied)
            clock_sleep(MAX(stop * 200e-6, freeze.seconds * 4));
    }
    image->threads = freeze.threads;
    return ok;
}

/* Hands the store's files, and their share of the budget, over to the image. */
static void adopt_store(struct image *image, struct store *store, const vec_transfer *transfers)
{
    vec_each (transfer, transfers) {
        for (uint64_t at = transfer->start, length; at < transfer->end; at += length) {
            const struct store_part *part = store_part_at(store, at);
            length = MIN(transfer->end, part->end) - at;
            image_add_extent(image, (struct extent){transfer->address + (at - transfer->start),
                                                    length, at - part->start, part->file.fd,
                                                    transfer->protection});
        }
    }
    vec_each (part, &store->parts) {
        vec_push(&image->files, part->file);
        part->file = BUDGET_FILE_CLOSED;
    }
    store_close(store);
}

/* A library that has been deleted can only be read from the process, unless we are root. */
static bool add_clean_pages(struct capture *capture, struct image *image, struct error *error)
{
    struct process *process = capture->request->process;
    const struct mappings *mappings = &process->source.mappings;
    AUTO_VEC vec_range lacking = {0};
    if (process_is_alive(process))
        source_find_binaries(&process->source);
    image_add_binary_pages(image, &lacking);
    if (lacking.count == 0)
        return true;
    vec_each (range, &lacking)
        if (mappings_find(mappings, range->start)->protection & PROT_WRITE)
            vec_push(&image->data, *range);
    ranges_subtract(&lacking, &capture->selection.pages.written);
    ranges_subtract(&lacking, &capture->selection.pages.swapped);
    AUTO_VEC vec_transfer transfers = {0};
    CLEANUP(store_close) struct store store = {.budget = image->budget};
    AUTO_VEC vec_range past_end_of_file = {0};
    if (!store_reserve(&store, copy_plan(mappings, &(vec_residency){0}, &lacking, &transfers),
                       error) ||
        !copy_transfers(process, &transfers, &store, INFINITY, &past_end_of_file, error))
        return false;
    adopt_store(image, &store, &transfers);
    return true;
}

/* All that can be done while the process runs: above all, making room for its pages. */
static bool prepare(struct capture *capture, struct error *error)
{
    struct process *process = capture->request->process;
    struct budget *budget = capture->request->budget;
    if (!process_refresh(process, error) ||
        !selection_make(&capture->selection, process, limits_target_allowance(&process->limits),
                        NULL, error))
        return false;
    const struct pages *pages = &capture->selection.pages;
    /* Without a pagemap, nothing tells if a later read would make the process bigger. */
    if (capture->request->wanted != NULL && process->pagemap_fd >= 0)
        sampling_find(&process->source, pages, capture->request->wanted, &capture->sampled);
    uint64_t expected = ranges_length(&pages->written) - ranges_length(&capture->sampled.bulk);
    /* What comes back from swap takes room that would have been ours, if we share a limit. */
    budget_charge(budget, capture->selection.growth);
    bool ok = store_reserve(&capture->store, expected + expected / 64 + MIB, error);
    budget_release(budget, capture->selection.growth);
    return ok;
}

bool capture_check_pause(const struct process *process, double max_pause, struct error *error)
{
    uint64_t bytes = process->status.rss_anonymous;
    double most = (max_pause + PAUSE_TOLERANCE) * COUNTING_SPEED;
    if ((double)bytes <= most || (double)bytes - (double)pagemap_count_huge(process) <= most)
        return true;
    (void)error_set(error,
                    "process %d has %s to go through, which no pause within the limit of %s is "
                    "long enough for",
                    process->pid, format_bytes((int64_t)bytes).text,
                    format_duration(max_pause).text);
    return error_remedy(error, "Try again with a longer limit, such as --max-pause %.0fs.",
                        ceil((double)bytes / (double)GIB));
}

bool capture_process(const struct capture_request *request, struct image *image,
                     struct capture_figures *figures, struct error *error)
{
    CLEANUP(capture_free)
    struct capture capture = {request, figures, .store.budget = request->budget};
    *image = (struct image){.source = &request->process->source, .budget = request->budget};
    if (!prepare(&capture, error) || !stop_and_copy(&capture, image, error) ||
        !add_clean_pages(&capture, image, error))
        return false;
    adopt_store(image, &capture.store, &capture.transfers);
    struct pages *pages = &capture.selection.pages;
    phantoms_drop_guards(pages, &capture.unreadable, request->process->status.swap);
    figures->unreadable = ranges_length(&capture.unreadable);
    vec_each (range, &pages->written)
        vec_push(&image->data, *range);
    image->written = pages->written;
    image->swapped = pages->swapped;
    image->has_holes = omissions_total(&figures->omitted) > 0;
    image->bulk = capture.sampled.bulk;
    image->sparse = capture.sampled.sparse;
    pages->written = pages->swapped = (vec_range){0};
    capture.sampled.bulk = capture.sampled.sparse = (vec_range){0};
    if (!image_map(image, error)) {
        image->bulk.count = 0; /* none of it can have been missed */
        return false;
    }
    phantoms_drop_zeros(image, &pages->doubtful, request->residency);
    return true;
}
