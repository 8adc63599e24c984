#include "dumper/watch/lookout.h"

#include <math.h>

#include "common/format.h"
#include "dumper/cpython/type_object.h"

#define SEARCH_GAP 0.5
#define POLL_GAP 0.05
#define POLLS_AT_ONCE 256

/* Shares of one processor. The first search is not held back. */
static const struct allowance searches_at_first = {.share = 0.1, .burst = 0.2};
static const struct allowance polls_at_first = {.share = 0.1, .burst = 0.2};

static void add_given(struct lookout *lookout, uint64_t object, const uint8_t *header,
                      struct header_count counter, bool is_given)
{
    const uint64_t type = load_word(header + lookout->watcher->python.layout->object_type);
    struct prospect prospect = prospect_make(
        object, type, counter, header_count_value(counter, load_word(header + counter.offset)));
    prospect.is_given = is_given;
    vec_push(&lookout->prospects.list, prospect);
}

/* A free-threaded build counts the references of an object's own thread apart from the others. */
static void add_counts(struct lookout *lookout, uint64_t object, const uint8_t *header,
                       bool is_given)
{
    const struct layout *layout = lookout->watcher->python.layout;
    const uint8_t own = layout_count_offset(layout);
    add_given(lookout, object, header,
              (struct header_count){WATCHED_REFERENCES, own, sizeof(uint32_t), 0}, is_given);
    if (layout->free_threaded)
        add_given(lookout, object, header,
                  (struct header_count){WATCHED_REFERENCES, (uint8_t)layout->object_shared_count,
                                        WORD, SHARED_COUNT_SHIFT},
                  is_given);
}

static bool choose(struct lookout *lookout, uint64_t object, struct error *error)
{
    const struct python *python = &lookout->watcher->python;
    const pid_t pid = lookout->watcher->process->pid;
    uint8_t header[OBJECT_HEADER_BYTES];
    const uint64_t type =
        object % WORD == 0 ? watcher_read_header(lookout->watcher, object, header) : 0;
    if (!type_object_is_live(python, type)) {
        (void)error_set(error, "process %d has no object in memory at %s", pid,
                        format_address(object).text);
        return error_remedy(error, "Take an address that pyheapq shows for a recent snapshot of "
                                   "this very process, or leave out --object.");
    }
    struct header_count length;
    const bool has_length = container_find_length(python, type, &length);
    const bool is_immortal = object_refcount(python, object).immortal;
    if (has_length)
        add_given(lookout, object, header, length, true);
    if (!is_immortal)
        add_counts(lookout, object, header, !has_length);
    if (has_length || !is_immortal)
        return true;
    (void)error_set(error, "the object at %s is immortal: its reference count never changes",
                    format_address(object).text);
    return error_remedy(error, "Give a container, or leave out --object.");
}

bool lookout_open(struct lookout *lookout, struct watcher *watcher, uint64_t object,
                  struct error *error)
{
    *lookout = (struct lookout){watcher, .searches = searches_at_first, .polls = polls_at_first,
                                .next_search = object != 0 ? INFINITY : 0};
    return object == 0 || choose(lookout, object, error);
}

bool lookout_poll(const struct lookout *lookout, struct prospect *prospect)
{
    uint8_t header[OBJECT_HEADER_BYTES];
    const struct header_count counter = prospect->counter;
    prospect->is_gone = prospect->is_gone || watcher_read_header(lookout->watcher, prospect->object,
                                                                 header) != prospect->type;
    if (!prospect->is_gone)
        prospect_note(prospect, header_count_value(counter, load_word(header + counter.offset)));
    return !prospect->is_gone;
}

static void poll_some(struct lookout *lookout)
{
    const vec_prospect *list = &lookout->prospects.list;
    for (int i = 0; i < POLLS_AT_ONCE && lookout->polled < list->count; i++)
        lookout_poll(lookout, &list->items[lookout->polled++]);
    if (lookout->polled < list->count)
        return;
    lookout->polled = 0;
    lookout->next_poll = clock_now() + POLL_GAP;
}

static void search_some(struct lookout *lookout)
{
    if (!container_search_step(&lookout->search, lookout->watcher))
        return;
    prospects_merge(&lookout->prospects, &lookout->search.found);
    container_search_free(&lookout->search);
    lookout->has_searched = true;
    lookout->polled = 0;
    lookout->next_search = clock_now() + SEARCH_GAP;
}

bool lookout_step(struct lookout *lookout)
{
    const double now = clock_now();
    const double started = clock_processor();
    if (now >= MAX(lookout->next_poll, allowance_next(&lookout->polls))) {
        poll_some(lookout);
        allowance_spend(&lookout->polls, now, clock_processor() - started);
    } else if (now >= MAX(lookout->next_search, allowance_next(&lookout->searches))) {
        const bool is_free = !lookout->has_searched;
        search_some(lookout);
        allowance_spend(&lookout->searches, now, is_free ? 0 : clock_processor() - started);
    } else {
        return false;
    }
    return true;
}

void lookout_free(struct lookout *lookout)
{
    prospects_free(&lookout->prospects);
    container_search_free(&lookout->search);
}
