#include "dumper/capture/selection.h"

#include <math.h>
#include <sys/mman.h>

#include "common/format.h"
#include "dumper/process/peek.h"

/* Without a pagemap, the untouched pages that may be read come to this and a quarter of the rest.
 * That takes in an allocator's reserves and a list's spare room, and not a sparse array. */
#define UNTOUCHED_BYTES (16 * MIB)
/* Linux itself maps one page of zeros for them all, and so they cost only page tables. Then it is
 * the copy's size that sets the bound, which takes in the arena of a free-threaded build. */
#define CHEAP_UNTOUCHED_BYTES (2 * GIB)
#define WIDEST_GUARD MIB
/* Of a mapping that is too empty to read whole, so much is sounded, and a wrong guess costs at most
 * the second figure. No guess is made once a mapping has been left out. That one then comes first
 * in the next dump too, so the cost is paid only once. */
#define SOUNDING_REACH (2 * SOUNDING_UNIT)
#define SOUNDING_COST (3 * SOUNDING_UNIT)

/* A mapping, or the part of a stack that is in use. */
struct candidate {
    struct range range;
    uint64_t written;
    uint64_t untouched; /* or in swap */
    uint64_t growth;    /* the most that reading it could add */
    struct range gap;   /* a part that is known to be untouched, or nothing */
};

static int compare_density(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    return COMPARE((double)a->untouched * (double)b->written,
                   (double)b->untouched * (double)a->written);
}

/* Not any mapping with a stack pointer in it: a coroutine's stack may be in the middle of a heap.
 */
static bool is_stack(const struct mappings *mappings, const struct mapping *mapping)
{
    if (string_equal(mapping_name(mappings, mapping), "[stack]"))
        return true;
    const struct mapping *guard = mappings_find(mappings, mapping->start - 1);
    return guard != NULL && guard->protection == 0 && guard->end - guard->start <= WIDEST_GUARD;
}

/* gVisor calls some of a binary's code and constants anonymous, though nothing has written to them.
 * Reading those would bring in their neighbours, and the file has them all. */
static uint64_t skip_constants(const struct source *source, const struct mapping *mapping)
{
    const struct binary *binary = source_binary_at(source, mapping->start);
    if (binary == NULL || binary->fd < 0 || (mapping->protection & PROT_WRITE))
        return mapping->start;
    return MIN(MAX(ROUND_DOWN(binary->data, source->page_size), mapping->start), mapping->end);
}

static struct candidate describe(const struct blind_view *view, const struct mapping *mapping,
                                 uint64_t stack_pointer)
{
    struct range range = {mapping->start, mapping->end};
    const struct residency *counted = residency_find(view->residency, mapping->start);
    if (counted == NULL)
        return (struct candidate){range, range.end - range.start, 0,
                                  .growth = range.end - range.start};
    if (stack_pointer < mapping->end && is_stack(view->mappings, mapping))
        range.start = MAX(range.start, ROUND_DOWN(stack_pointer - ARCH_RED_ZONE, view->page_size));
    else if (view->sounder != NULL)
        range.start = skip_constants(view->sounder->source, mapping);
    uint64_t length = range.end - range.start;
    uint64_t absent = MAX(length - MIN(length, counted->resident), counted->swapped);
    bool is_cheap = view->has_zero_page && !mapping->has_file;
    return (struct candidate){
        range, MIN(counted->anonymous + counted->swapped, length), absent,
        .growth = is_cheap ? counted->swapped + absent / view->page_size * WORD : absent};
}

/* Leaves out a mapping's untouched pages, if they can be found with `spare` bytes of growth.
 * Returns the growth that a search may have caused in one that is still too empty. */
static uint64_t narrow(const struct blind_view *view, struct candidate *candidate, uint64_t spare,
                       bool may_guess)
{
    const struct mapping *mapping = mappings_find(view->mappings, candidate->range.start);
    bool fits = candidate->untouched <= spare;
    if (view->sounder == NULL || candidate->untouched == 0 || mapping->has_file ||
        candidate->written + candidate->untouched != mapping->end - mapping->start ||
        (!fits && (!may_guess || spare < SOUNDING_COST || candidate->written > SOUNDING_REACH)))
        return 0;
    struct range gap;
    if (!sounder_find_gap(view->sounder, candidate->range, candidate->written,
                          is_stack(view->mappings, mapping), fits ? UINT64_MAX : SOUNDING_REACH,
                          &gap))
        return fits ? 0 : SOUNDING_COST;
    candidate->gap = gap;
    candidate->untouched = candidate->growth = candidate->untouched - (gap.end - gap.start);
    return 0;
}

void selection_make_blindly(struct selection *selection, const struct blind_view *view,
                            uint64_t allowance)
{
    const vec_u64 *pointers = view->stack_pointers;
    AUTO_VEC VEC(struct candidate) candidates = {0};
    AUTO_VEC vec_range gaps = {0};
    uint64_t untouched_left = view->has_zero_page ? CHEAP_UNTOUCHED_BYTES : UNTOUCHED_BYTES;
    size_t next = 0;
    vec_each (mapping, &view->mappings->list) {
        while (next < pointers->count && pointers->items[next] < mapping->start)
            next++;
        struct candidate candidate =
            describe(view, mapping, next < pointers->count ? pointers->items[next] : UINT64_MAX);
        if (mapping_is_private_memory(view->mappings, mapping) && candidate.written > 0) {
            vec_push(&candidates, candidate);
            untouched_left += candidate.written / 4;
        }
    }
    vec_sort(&candidates, compare_density);
    vec_each (candidate, &candidates) {
        uint64_t lost = narrow(view, candidate, MIN(untouched_left, allowance - selection->growth),
                               selection->omitted.scattered == 0);
        untouched_left -= lost;
        selection->growth += lost;
        if (candidate->untouched > untouched_left ||
            selection->growth + candidate->growth > allowance) {
            selection->omitted.scattered += candidate->written;
        } else {
            untouched_left -= candidate->untouched;
            selection->growth += candidate->growth;
            vec_push(&selection->pages.written, candidate->range);
            if (candidate->gap.start < candidate->gap.end)
                vec_push(&gaps, candidate->gap);
        }
    }
    ranges_normalize(&selection->pages.written);
    ranges_normalize(&gaps);
    ranges_subtract(&selection->pages.written, &gaps);
}

static bool select_without_pagemap(struct selection *selection, const struct process *process,
                                   uint64_t allowance, const struct freeze *freeze,
                                   struct error *error)
{
    /* It may have forked since it was opened. */
    if (process->memory_fd < 0 && !peek_check_without_file(process, error))
        return false;
    AUTO_VEC vec_residency residency = {0};
    smaps_read(process, &residency);
    AUTO_VEC vec_u64 stack_pointers = {0};
    for (size_t i = 0; freeze != NULL && i < freeze->threads.count; i++)
        vec_push(&stack_pointers, arch_stack_pointer(&freeze->threads.items[i].registers));
    vec_sort(&stack_pointers, compare_u64);
    struct blind_view view = {&process->source.mappings, &residency, &stack_pointers,
                              process->source.page_size,
                              .has_zero_page = process->is_pagemap_denied};
    struct sounder sounder;
    if (freeze != NULL && sounder_open(&sounder, process, freeze->deadline))
        view.sounder = &sounder;
    selection_make_blindly(selection, &view, allowance);
    return true;
}

static bool explain_unreadable(const struct process *process, struct error *error)
{
    return process_is_alive(process)
               ? error_set(error, "cannot read /proc/%d/pagemap", process->pid)
               : process_is_gone(process, error);
}

bool selection_make(struct selection *selection, const struct process *process, uint64_t allowance,
                    const struct freeze *freeze, struct error *error)
{
    AUTO_VEC vec_range earlier = selection->pages.written;
    selection->pages.written = (vec_range){0};
    pages_free(&selection->pages);
    *selection = (struct selection){0};
    if (process->pagemap_fd < 0)
        return select_without_pagemap(selection, process, allowance, freeze, error);
    struct pagemap_query query = {true, freeze != NULL ? freeze->deadline : INFINITY,
                                  freeze != NULL ? &earlier : NULL};
    if (!pagemap_read(process, &query, &selection->pages))
        return clock_now() <= query.deadline && explain_unreadable(process, error);
    pages_find_moving(&selection->pages, process->status.swap);
    /* Where some are in swap, those that are moving can't be told apart. They cost nothing. */
    selection->growth = MIN(ranges_length(&selection->pages.swapped), process->status.swap);
    if (selection->growth > allowance) {
        ranges_subtract(&selection->pages.written, &selection->pages.swapped);
        selection->omitted.swapped = selection->growth;
        selection->growth = 0;
    }
    return true;
}

void omissions_describe(const struct omissions *omitted, struct text *text)
{
    if (omitted->swapped > 0)
        text_printf(text,
                    "%s of the process's memory is in swap and was left out, as reading it back "
                    "could have pushed the process over its limit.",
                    format_bytes((int64_t)omitted->swapped).text);
    if (omitted->scattered > 0)
        text_printf(text,
                    "%s%s of the process's memory was left out: without a pagemap, finding it "
                    "among untouched or swapped pages could have made the process bigger.",
                    omitted->swapped > 0 ? " " : "",
                    format_bytes((int64_t)omitted->scattered).text);
}
