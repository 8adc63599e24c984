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
/* A process that is growing fast takes some megabytes in this time. */
#define LONGEST_URGENT_WAIT 4e-3
/* Bytes a second: about as fast as smaps counts small pages. The process's calls of mmap wait for
 * that count, so it too must be within the limit on the pause, however little is copied. */
#define COUNTING_SPEED ((double)(100 * GIB))
#define PAUSE_TOLERANCE 10e-3

struct capture {
    const struct capture_request *request;
    struct capture_figures *figures;
    struct image *image;
    uint64_t allowance; /* how far the process may grow */
    struct selection selection;
    struct sampled sampled;
    vec_transfer transfers;
    struct store store;
    vec_range unreadable;
    bool take_any_moment;
    bool copied;
    bool saved; /* a moment's copy ended in time, and nothing has failed since */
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
    if (store->output != NULL)
        return output_failed(store->output, code, error);
    (void)error_system(error, code, "cannot copy process %d", process->pid);
    return error_remedy(error, "Set TMPDIR to a directory on another disk.");
}

/* Hands the store's files, and their share of the budget, over to the image. */
static void adopt_store(struct image *image, struct store *store, const vec_transfer *transfers)
{
    vec_each (transfer, transfers) {
        for (uint64_t at = transfer->start, length; at < transfer->end; at += length) {
            const struct store_part *part = store_part_at(store, at);
            length = MIN(transfer->end, part->end) - at;
            image_add_extent(image, (struct extent){transfer->address + (at - transfer->start),
                                                    length, part->offset + (at - part->start),
                                                    part->file.fd, transfer->protection});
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

static bool complete_image(struct capture *capture, struct error *error)
{
    const struct capture_request *request = capture->request;
    struct capture_figures *figures = capture->figures;
    struct image *image = capture->image;
    struct pages *pages = &capture->selection.pages;
    if (!add_clean_pages(capture, image, error))
        return false;
    adopt_store(image, &capture->store, &capture->transfers);
    phantoms_drop_guards(pages, &capture->unreadable, request->process->status.swap);
    figures->unreadable = ranges_length(&capture->unreadable);
    vec_append(&image->data, &pages->written);
    SWAP(image->written, pages->written);
    SWAP(image->swapped, pages->swapped);
    SWAP(image->bulk, capture->sampled.bulk);
    SWAP(image->sparse, capture->sampled.sparse);
    image->has_holes = omissions_total(&figures->omitted) > 0;
    image->is_past = request->moment != NULL;
    if (!image_map(image, error)) {
        image->bulk.count = 0; /* none of it can have been missed */
        return false;
    }
    phantoms_drop_zeros(image, &pages->doubtful, request->residency);
    return true;
}

static void find_bulk(struct capture *capture)
{
    const struct process *process = capture->request->process;
    /* Without a pagemap, nothing tells if a later read would make the process bigger. */
    if (capture->request->wanted != NULL && process->pagemap_fd >= 0)
        sampling_find(&process->source, &capture->selection.pages, capture->request->wanted,
                      &capture->sampled);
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
    find_bulk(capture);
    uint64_t expected =
        ranges_length(&capture->selection.pages.written) - ranges_length(&capture->sampled.bulk);
    /* What comes back from swap takes room that would have been ours, if we share a limit. */
    budget_charge(budget, capture->selection.growth);
    bool ok = store_reserve(&capture->store, expected + expected / 64 + MIB, error);
    budget_release(budget, capture->selection.growth);
    return ok;
}

static bool copy_selection(struct capture *capture, double deadline, struct error *error)
{
    const struct capture_request *request = capture->request;
    struct capture_figures *figures = capture->figures;
    const struct source *source = &request->process->source;
    figures->omitted = capture->selection.omitted;
    pagemap_find_exclusive(request->process, &capture->selection.pages, request->residency,
                           &capture->image->exclusive);
    AUTO_VEC vec_range chosen = {0};
    vec_append(&chosen, &capture->selection.pages.written);
    sampling_confirm(source, &chosen, &capture->sampled);
    ranges_subtract(&chosen, &capture->sampled.bulk);
    figures->bulk = ranges_length(&capture->sampled.bulk);
    figures->copied =
        copy_plan(&source->mappings, request->residency, &chosen, &capture->transfers);
    return store_reserve(&capture->store, figures->copied, error) &&
           copy_transfers(request->process, &capture->transfers, &capture->store, deadline,
                          &capture->unreadable, error);
}

static void count_stop(struct capture_figures *figures, double seconds)
{
    figures->stops++;
    figures->pause = MAX(figures->pause, seconds);
    figures->total_pause += seconds;
}

/* What is saved has the length of the pause so far. */
static bool catch_moment(struct capture *capture, const struct freeze *freeze, struct error *error)
{
    const struct capture_request *request = capture->request;
    request->moment->describe(request->context);
    find_bulk(capture);
    sampling_drop_doubtful(&capture->sampled);
    if (!copy_selection(capture, freeze->deadline, error) || clock_now() > freeze->deadline ||
        !complete_image(capture, error))
        return false;
    struct capture_figures before = *capture->figures;
    count_stop(capture->figures, clock_now() - (freeze->deadline - freeze->limit));
    capture->saved = request->moment->save(request->context, error);
    *capture->figures = before;
    return capture->saved;
}

static bool copy_while_frozen(const struct freeze *freeze, struct error *error)
{
    struct capture *capture = freeze->context;
    const struct capture_request *request = capture->request;
    if (!capture->take_any_moment && !request->is_good_moment(request->context))
        return true;
    capture->figures->time = clock_unix();
    if (!process_refresh(request->process, error) ||
        !selection_make(&capture->selection, request->process, capture->allowance, freeze, error))
        return false;
    capture->copied = true;
    vec_append(&capture->image->threads, &freeze->threads);
    return request->moment != NULL ? catch_moment(capture, freeze, error)
                                   : copy_selection(capture, freeze->deadline, error);
}

static bool stop_and_copy(struct capture *capture, struct error *error)
{
    const struct capture_request *request = capture->request;
    struct freeze freeze = {request->process, request->max_pause, copy_while_frozen,
                            .context = capture};
    double give_up = clock_now() + MAX_WAIT_SECONDS;
    bool ok = true;
    for (uint32_t stop = 1; ok && !capture->copied; stop++) {
        capture->take_any_moment = stop == MAX_STOPS || clock_now() > give_up;
        capture->allowance = limits_target_allowance(&freeze.process->limits);
        ok = request->proxy != NULL ? proxy_freeze(request->proxy, &freeze, error)
                                    : freeze_run(&freeze, error);
        count_stop(capture->figures, freeze.seconds);
        /* Ever longer, and never so short that the stops take much of the process's time. */
        double wait = MAX(stop * 200e-6, freeze.seconds * 4);
        if (ok && !capture->copied)
            clock_sleep(request->moment != NULL ? MIN(wait, LONGEST_URGENT_WAIT) : wait);
    }
    vec_free(&freeze.threads);
    return ok || capture->saved;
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
    struct capture capture = {request, figures, image, .store.budget = request->budget};
    *image = (struct image){.source = &request->process->source, .budget = request->budget};
    if (request->moment == NULL)
        return prepare(&capture, error) && stop_and_copy(&capture, error) &&
               complete_image(&capture, error);
    capture.store.prefers_disk = true;
    capture.store.output = request->moment->output;
    return stop_and_copy(&capture, error);
}
