#include "dumper/capture/capture.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/format.h"
#include "dumper/capture/pagemap.h"
#include "dumper/capture/store.h"

/* A finalizer can keep a collection going for ever, so the wait for a good moment ends. */
#define MAX_STOPS 150
#define MAX_WAIT_SECONDS 5.0
/* Each extent is a mapping of ours, and the kernel allows 65,530 by default. */
#define MAX_EXTENTS 20000
#define SMALL_GAP (4 * PAGE_BYTES)

struct capture {
    const struct capture_request *request;
    struct capture_report *report;
    struct store store;
    struct pages pages;
    vec_transfer transfers; /* exactly the written pages */
    vec_transfer extents;   /* the same, with small gaps between them included */
    bool take_any_moment;
    bool copied;
};

static void capture_free(struct capture *capture)
{
    store_close(&capture->store);
    pages_free(&capture->pages);
    vec_free(&capture->transfers);
    vec_free(&capture->extents);
}

/* A gap can be filled with zeros only if it is anonymous memory throughout. */
static bool can_bridge(const struct source *source, uint64_t start, uint64_t end, uint64_t limit)
{
    if (end - start > limit)
        return false;
    const struct mapping *mapping = mappings_find(&source->mappings, start);
    return mapping != NULL && end <= mapping->end &&
           mapping_is_private_memory(&source->mappings, mapping) &&
           (!mapping->has_file || source_binary_at(source, start) == NULL);
}

/* Places the written pages in the store, and returns the length that takes. */
static uint64_t plan(struct capture *capture)
{
    const struct process *process = capture->request->process;
    pagemap_read(process, true, &capture->pages);
    for (uint64_t gap = 0;; gap = MAX(SMALL_GAP, gap * 2)) {
        uint64_t offset = 0;
        uint64_t end = 0;
        capture->transfers.count = capture->extents.count = 0;
        vec_each (range, &capture->pages.written) {
            if (offset > 0 && gap > 0 && can_bridge(&process->source, end, range->start, gap))
                offset += range->start - end;
            else
                vec_push(&capture->extents, (struct transfer){range->start, 0, offset});
            vec_push(&capture->transfers,
                     (struct transfer){range->start, range->end - range->start, offset});
            offset += range->end - range->start;
            end = range->end;
            vec_last(&capture->extents)->length = end - vec_last(&capture->extents)->address;
        }
        if (capture->extents.count <= MAX_EXTENTS || gap > GIB)
            return offset;
    }
}

static bool check_result(enum store_result result, const struct freeze *freeze, struct error *error)
{
    switch (result) {
    case STORE_COPIED:
        return true;
    case STORE_LATE:
        return freeze_overran(freeze, "its memory was not all copied yet", error);
    case STORE_NO_PROCESS:
        return process_exited(freeze->process, error);
    default:
        (void)error_system(error, errno, "cannot copy process %d", freeze->process->pid);
        return error_remedy(error, "It may have outgrown the room set aside for it. Try again, or "
                                   "set TMPDIR to a bigger disk.");
    }
}

static bool copy_while_frozen(struct freeze *freeze, struct error *error)
{
    struct capture *capture = freeze->context;
    const struct capture_request *request = capture->request;
    if (!capture->take_any_moment && !request->is_good_moment(request->context))
        return true;
    if (!process_refresh(request->process, error))
        return false;
    capture->report->time = clock_unix();
    capture->report->copied = plan(capture);
    capture->report->unreadable = 0;
    enum store_result result = STORE_FAILED;
    if (store_extend(&capture->store, capture->report->copied))
        result = store_copy(&capture->store, request->process->reader, &capture->transfers,
                            freeze->deadline, &capture->report->unreadable);
    /* SIGKILL ends even a frozen process, and what was read while it died is not to be trusted. */
    if (result != STORE_NO_PROCESS && !process_is_alive(request->process))
        result = STORE_NO_PROCESS;
    capture->copied = true;
    return check_result(result, freeze, error);
}

static bool stop_and_copy(struct capture *capture, struct image *image, struct error *error)
{
    struct capture_report *report = capture->report;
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
        ok = freeze_run(&freeze, error);
        report->stops++;
        report->pause = MAX(report->pause, freeze.seconds);
        report->total_pause += freeze.seconds;
        /* Ever longer, and never so short that the stops take much of the process's time. */
        if (ok && !capture->copied)
            clock_sleep(MAX(stop * 200e-6, freeze.seconds * 4));
    }
    image->threads = freeze.threads;
    return ok;
}

/* Hands the store's file, and its share of the budget, over to the image. */
static void adopt_store(struct image *image, struct store *store, const vec_transfer *extents)
{
    vec_each (extent, extents) {
        const struct mapping *mapping = mappings_find(&image->source->mappings, extent->address);
        vec_push(&image->extents,
                 (struct extent){extent->address, extent->length, extent->offset, store->fd,
                                 mapping != NULL && (mapping->protection & PROT_EXEC) != 0});
    }
    vec_push(&image->owned_fds, store->fd);
    image->reserved += store->reserved;
    store->fd = -1;
    store->reserved = 0;
    store_close(store);
}

/* A library that has been deleted can only be read from the process, unless we are root. */
static bool add_clean_pages(struct capture *capture, struct image *image, struct error *error)
{
    struct process *process = capture->request->process;
    AUTO_VEC vec_range lacking = {0};
    if (process_is_alive(process))
        source_find_binaries(&process->source);
    image_add_binary_pages(image, &lacking);
    if (lacking.count == 0)
        return true;
    AUTO_VEC vec_transfer without_file = {0};
    uint64_t length = 0;
    vec_each (range, &lacking) {
        vec_push(&without_file, (struct transfer){range->start, range->end - range->start, length});
        length += range->end - range->start;
        if (mappings_find(&process->source.mappings, range->start)->protection & PROT_WRITE)
            vec_push(&image->data, *range);
    }
    CLEANUP(store_close) struct store store = STORE_CLOSED;
    if (!store_open(&store, length, image->budget, error))
        return false;
    uint64_t past_end_of_file = 0;
    if (store_copy(&store, process->reader, &without_file, clock_now() + 3600, &past_end_of_file) !=
        STORE_COPIED)
        return process_exited(process, error);
    adopt_store(image, &store, &without_file);
    return true;
}

bool capture_process(const struct capture_request *request, struct image *image,
                     struct capture_report *report, struct error *error)
{
    CLEANUP(capture_free)
    struct capture capture = {.request = request, .report = report, .store = STORE_CLOSED};
    *image = (struct image){.source = &request->process->source, .budget = request->budget};
    if (!process_refresh(request->process, error))
        return false;
    uint64_t expected = plan(&capture);
    if (!store_open(&capture.store, expected + expected / 64 + MIB, request->budget, error) ||
        !stop_and_copy(&capture, image, error) || !add_clean_pages(&capture, image, error))
        return false;
    adopt_store(image, &capture.store, &capture.extents);
    vec_each (range, &capture.pages.written)
        vec_push(&image->data, *range);
    image->written = capture.pages.written;
    image->swapped = capture.pages.swapped;
    capture.pages = (struct pages){0};
    return image_map(image, error);
}
