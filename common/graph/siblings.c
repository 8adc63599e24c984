#include "common/graph/siblings.h"

/* Most nodes dominate only a few, which qsort is slow for. */
#define MOST_INSERTED 16
/* The items of a huge container mostly retain less than this, and are sorted by counting. Siblings
 * share no bytes, so few can retain more. */
#define COUNTED_SIZES 4096

static int compare_retained(const void *left, const void *right, void *sizes)
{
    const uint64_t *retained = sizes;
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return retained[a] != retained[b] ? COMPARE(retained[a], retained[b]) : COMPARE(a, b);
}

static void sort_by_inserting(uint32_t *nodes, size_t count, const uint64_t *retained)
{
    for (size_t i = 1; i < count; i++) {
        uint32_t node = nodes[i];
        size_t at = i;
        for (; at > 0 && retained[nodes[at - 1]] > retained[node]; at--)
            nodes[at] = nodes[at - 1];
        nodes[at] = node;
    }
}

/* Returns how many are in their places. Those that retain too much to be counted follow them. */
static size_t sort_by_counting(uint32_t *nodes, size_t count, const uint64_t *retained,
                               struct budget *budget)
{
    uint32_t next[COUNTED_SIZES + 2] = {0};
    AUTO_FREE uint32_t *unsorted = NEW_ARRAY(budget, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        unsorted[i] = nodes[i];
        next[MIN(retained[nodes[i]], COUNTED_SIZES) + 1]++;
    }
    for (size_t size = 1; size <= COUNTED_SIZES; size++)
        next[size] += next[size - 1];
    for (size_t i = 0; i < count; i++)
        nodes[next[MIN(retained[unsorted[i]], COUNTED_SIZES)]++] = unsorted[i];
    return next[COUNTED_SIZES - 1];
}

/* The nodes start in their own order. */
static void sort_by_retained(uint32_t *nodes, size_t count, const uint64_t *retained,
                             struct budget *budget)
{
    if (count <= MOST_INSERTED) {
        sort_by_inserting(nodes, count, retained);
        return;
    }
    size_t done = count > COUNTED_SIZES / 16 ? sort_by_counting(nodes, count, retained, budget) : 0;
    qsort_r(nodes + done, count - done, sizeof *nodes, compare_retained, (void *)retained);
}

void siblings_sort(const struct siblings_input *input, vec_u32 *nodes)
{
    /* Group 0 has the nodes without a dominator, as NONE + 1 wraps round. */
    AUTO_FREE uint32_t *ends = NEW_ARRAY(nodes->budget, uint32_t, (size_t)input->node_count + 2);
    for (uint32_t node = 0; node < input->node_count; node++)
        if (input->wanted == NULL || input->wanted[node])
            ends[input->dominator[node] + 2]++;
    for (uint32_t group = 1; group <= input->node_count + 1; group++)
        ends[group] += ends[group - 1];
    nodes->count = ends[input->node_count + 1];
    vec_reserve(nodes, nodes->count);
    for (uint32_t node = 0; node < input->node_count; node++)
        if (input->wanted == NULL || input->wanted[node])
            nodes->items[ends[input->dominator[node] + 1]++] = node;
    for (uint32_t group = 0, at = 0; group <= input->node_count; at = ends[group++])
        if (ends[group] - at > 1)
            sort_by_retained(nodes->items + at, ends[group] - at, input->retained, nodes->budget);
}
