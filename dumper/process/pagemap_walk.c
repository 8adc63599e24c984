/* Finding the written pages before Linux 6.7, from the pagemap's entry for each page. */
#include "dumper/process/pagemap.h"

#include "common/format.h"

/* There is an entry to read for each page, used or not, and a terabyte that is
 * merely reserved takes most of a second. smaps skips what is unused, but costs as much for each
 * resident byte, and for each mapping, as the entries for this much address space. */
#define SMAPS_COST_OF_BYTE 8
#define SMAPS_COST_OF_MAPPING (8 * MIB)
#define LEAST_VAST_MAPPING GIB
/* How far from its earlier pages a vast mapping is searched for new ones, at first. */
#define NEIGHBOURHOOD (8 * MIB)
/* With fewer pages of zeros than this and a thirty-second of RSS, copying them is quicker than
 * asking smaps which they are. */
#define NEGLIGIBLE_ZEROS (4 * MIB)

/* A mapping that has pages which are not exclusive. */
struct suspect {
    struct range range;
    uint64_t own; /* the bytes of those that are */
};

struct search {
    const struct process *process;
    const struct pagemap_query *query;
    struct pages *pages;
    VEC(struct suspect) suspects;
    vec_residency counts; /* read only where that pays */
    uint64_t found;       /* bytes, in the current mapping */
    uint64_t exclusive;
};

static void search_free(struct search *search)
{
    vec_free(&search->suspects);
    vec_free(&search->counts);
}

static bool walk(struct search *search, struct range range)
{
    enum page_state states[PAGEMAP_MOST_STATES];
    const uint64_t page = search->process->source.page_size;
    for (uint64_t at = range.start; at < range.end;) {
        size_t count = MIN(COUNT_OF(states), (range.end - at) / page);
        if (!pagemap_read_states(search->process, at, count, states) ||
            clock_now() > search->query->deadline)
            return false;
        for (size_t i = 0; i < count; i++, at += page) {
            if (states[i] == PAGE_ABSENT || states[i] == PAGE_GUARD || states[i] == PAGE_FILE)
                continue;
            pages_add(search->pages, at, at + page, states[i] == PAGE_SWAPPED);
            if (states[i] == PAGE_SHARED)
                ranges_append(&search->pages->doubtful, at, at + page);
            search->found += page;
            search->exclusive += states[i] == PAGE_EXCLUSIVE ? page : 0;
        }
    }
    return true;
}

static void forget_from(vec_range *ranges, uint64_t address)
{
    while (ranges->count > 0 && vec_last(ranges)->start >= address)
        ranges->count--;
    if (ranges->count > 0)
        vec_last(ranges)->end = MIN(vec_last(ranges)->end, address);
}

/* Looks near the pages that the mapping had before. If that finds as many as the kernel counts in
 * it, there are no others. The count of exclusive ones keeps the page of zeros, which the kernel
 * leaves out, from standing in for a page that was missed. */
static bool walk_vast(struct search *search, const struct residency *counted)
{
    uint64_t done = counted->start;
    vec_each (range, search->query->earlier) {
        struct range near = {MAX(ROUND_DOWN(range->start, NEIGHBOURHOOD), done),
                             MIN(ROUND_UP(range->end + 1, NEIGHBOURHOOD), counted->end)};
        if (near.start < near.end && !walk(search, near))
            return false;
        done = MAX(done, near.end);
    }
    if (search->found == counted->anonymous + counted->swapped &&
        search->exclusive + counted->shared == counted->resident)
        return true;
    forget_from(&search->pages->written, counted->start);
    forget_from(&search->pages->swapped, counted->start);
    forget_from(&search->pages->doubtful, counted->start);
    search->found = search->exclusive = 0;
    return walk(search, (struct range){counted->start, counted->end});
}

static bool is_vast(const struct mappings *mappings, const struct mapping *mapping)
{
    return mapping->end - mapping->start >= LEAST_VAST_MAPPING && !mapping->has_file &&
           mapping_is_private_memory(mappings, mapping);
}

static bool is_smaps_cheaper(const struct process *process)
{
    const struct mappings *mappings = &process->source.mappings;
    uint64_t vast = 0;
    vec_each (mapping, &mappings->list)
        vast += is_vast(mappings, mapping) ? mapping->end - mapping->start : 0;
    return vast >
           process->status.rss * SMAPS_COST_OF_BYTE + mappings->list.count * SMAPS_COST_OF_MAPPING;
}

/* What smaps says of just this mapping, or NULL. */
static const struct residency *counts_of(const struct search *search, struct range mapping)
{
    const struct residency *counted = residency_find(&search->counts, mapping.start);
    return counted != NULL && counted->start == mapping.start && counted->end == mapping.end
               ? counted
               : NULL;
}

/* A page that has only been read is the kernel's one page of zeros, and its entry is like that of
 * one which is shared with a parent. In a mapping whose exclusive pages are all that smaps counts,
 * the others are zeros. */
static void drop_zero_pages(struct search *search)
{
    bool is_estimate = search->query->earlier == NULL;
    if (search->counts.count == 0)
        smaps_read(search->process, &search->counts);
    AUTO_VEC vec_range zeros = {0};
    vec_each (suspect, &search->suspects) {
        const struct residency *counted = counts_of(search, suspect->range);
        if (counted != NULL && counted->shared == 0 &&
            (is_estimate || suspect->own == counted->anonymous))
            vec_push(&zeros, suspect->range);
    }
    ranges_intersect(&zeros, &search->pages->doubtful);
    ranges_subtract(&search->pages->written, &zeros);
    ranges_subtract(&search->pages->doubtful, &zeros);
}

bool pagemap_walk(const struct process *process, const struct pagemap_query *query,
                  struct pages *pages)
{
    CLEANUP(search_free) struct search search = {process, query, .pages = pages};
    const struct mappings *mappings = &process->source.mappings;
    bool may_count = query->earlier != NULL && is_smaps_cheaper(process);
    if (may_count)
        smaps_read(process, &search.counts);
    vec_each (mapping, &mappings->list) {
        if (!mapping_is_private_memory(mappings, mapping))
            continue;
        struct range range = {mapping->start, mapping->end};
        const struct residency *counted =
            may_count && is_vast(mappings, mapping) ? counts_of(&search, range) : NULL;
        search.found = search.exclusive = 0;
        if (!(counted != NULL ? walk_vast(&search, counted) : walk(&search, range)))
            return false;
        if (search.found > search.exclusive && !mapping->has_file)
            vec_push(&search.suspects, (struct suspect){range, search.exclusive});
    }
    const struct process_status *status = &process->status;
    if (ranges_length(&pages->written) >
        status->rss_anonymous + status->swap + NEGLIGIBLE_ZEROS + status->rss / 32)
        drop_zero_pages(&search);
    return true;
}
