#include "analyzer/analysis/holders/writers.h"

enum {
    /* Two lines cancel out if they differ by no more than this part, and a few that were under way.
     */
    CANCELLED_SHARE = 20,
    UNDER_WAY = 2,
    /* A container that keeps less than this part of what is added to it may only be wobbling. */
    KEPT_SHARE = 10,
    MOST_OWNERS_FOLLOWED = 8,
};

static int compare_lines(const struct writer_row *a, const struct writer_row *b)
{
    const int order = strcmp(a->place.file, b->place.file);
    return order != 0                       ? order
           : a->place.line != b->place.line ? COMPARE(a->place.line, b->place.line)
                                            : strcmp(a->place.name, b->place.name);
}

static int compare_stacks(const void *a, const void *b)
{
    return COMPARE(((const struct writer_row *)a)->stack, ((const struct writer_row *)b)->stack);
}

static int compare_lines_and_sizes(const void *first, const void *second)
{
    const struct writer_row *a = first;
    const struct writer_row *b = second;
    return compare_lines(a, b) != 0         ? compare_lines(a, b)
           : llabs(a->net) != llabs(b->net) ? COMPARE(llabs(b->net), llabs(a->net))
                                            : compare_stacks(a, b);
}

static int compare_nets(const void *first, const void *second)
{
    const struct writer_row *a = first;
    const struct writer_row *b = second;
    return a->net != b->net ? COMPARE(b->net, a->net) : compare_lines_and_sizes(a, b);
}

static void join_neighbours(vec_writer_rows *writers, bool by_stack)
{
    size_t count = 0;
    vec_each (row, writers) {
        struct writer_row *last = &writers->items[count - (count > 0)];
        if (count > 0 && (by_stack ? compare_stacks(last, row) : compare_lines(last, row)) == 0) {
            last->writes += row->writes;
            last->net += row->net;
            last->other_stacks += !by_stack;
        } else {
            writers->items[count++] = *row;
        }
    }
    writers->count = count;
}

void writers_join(vec_writer_rows *writers, bool by_stack)
{
    vec_sort(writers, compare_stacks);
    join_neighbours(writers, true);
    if (!by_stack) {
        vec_sort(writers, compare_lines_and_sizes);
        join_neighbours(writers, false);
    }
    vec_sort(writers, compare_nets);
}

static int64_t slack_of(int64_t net)
{
    return net / CANCELLED_SHARE + UNDER_WAY;
}

/* The adder without which all the others would come to nothing, or NULL. */
static const struct writer_row *find_sole_cause(const vec_writer_rows *writers)
{
    int64_t total = 0;
    vec_each (row, writers)
        total += row->net;
    const struct writer_row *nearest = NULL;
    vec_each (row, writers)
        if (row->net > 0 && llabs(row->net - total) <= slack_of(row->net) &&
            (nearest == NULL || llabs(row->net - total) < llabs(nearest->net - total)))
            nearest = row;
    return nearest;
}

/* The adders come first and the removers last, so the two ends meet. */
static const struct writer_row *find_least_undone(const vec_writer_rows *writers)
{
    const struct writer_row *best = NULL;
    int64_t most = INT64_MIN;
    size_t remover = writers->count;
    for (size_t i = 0; i < writers->count && writers->items[i].net > 0; i++) {
        int64_t left = writers->items[i].net;
        const int64_t slack = slack_of(left);
        while (-writers->items[remover - 1].net > left + slack)
            remover--;
        const int64_t removed = -writers->items[remover - 1].net;
        if (removed > 0 && removed >= left - slack) {
            left -= removed;
            remover--;
        }
        if (left > most) {
            best = &writers->items[i];
            most = left;
        }
    }
    return best;
}

const struct writer_row *writers_choose(const vec_writer_rows *writers)
{
    const struct writer_row *sole = find_sole_cause(writers);
    return sole != NULL ? sole : find_least_undone(writers);
}

static int compare_changes(const void *first, const void *second)
{
    const struct watched_row *a = &((const struct watched_group *)first)->first;
    const struct watched_row *b = &((const struct watched_group *)second)->first;
    return a->change != b->change ? COMPARE(b->change, a->change) : COMPARE(a->id, b->id);
}

static struct watched_group *group_for(vec_watched_groups *groups, struct map *group_of,
                                       const struct watched_row *row, bool is_gathered)
{
    const uint64_t key = (uint64_t)(is_gathered ? row->object : row->holder) << 32 |
                         (uint64_t)is_gathered << 8 | row->measure;
    uint32_t *index = map_entry(group_of, key);
    if (*index >= groups->count) {
        *index = (uint32_t)groups->count;
        vec_push(groups, (struct watched_group){*row, is_gathered, .objects = 1});
        return vec_last(groups);
    }
    struct watched_group *group = &groups->items[*index];
    group->objects += row->object != group->first.object;
    group->first.change += row->change;
    group->first.seconds = MAX(group->first.seconds, row->seconds);
    return group;
}

vec_watched_groups watched_groups_load(const struct holder_tree *tree, bool by_stack)
{
    vec_watched_groups groups = {0};
    AUTO_MAP group_of = {0};
    AUTO_VEC vec_watched_rows rows = snapshot_watched(tree->last);
    vec_each (row, &rows) {
        AUTO_VEC vec_writer_rows writers = {0};
        snapshot_writers(tree->last, row->id, &writers);
        if (row->holder >= tree->holders.count) {
            snapshot_damaged(tree->last, "a holder's id is out of range");
        } else if (writers.count > 0) {
            const bool is_gathered = (tree->holders.items[row->holder].flags & HOLDER_OTHER) != 0;
            struct watched_group *group = group_for(&groups, &group_of, row, is_gathered);
            vec_append(&group->writers, &writers);
        }
    }
    vec_each (group, &groups) {
        writers_join(&group->writers, by_stack);
        vec_each (writer, &group->writers) {
            group->net += writer->net;
            group->added += MAX(writer->net, 0);
        }
    }
    vec_sort(&groups, compare_changes);
    return groups;
}

void watched_groups_free(vec_watched_groups *groups)
{
    vec_each (group, groups)
        vec_free(&group->writers);
    vec_free(groups);
}

/* Appends a holder and those above it, as far as `head` and then as far as the collection that has
 * them for entries. */
static void list_outwards(const struct holder_tree *tree, uint32_t from, uint32_t head,
                          vec_u32 *way)
{
    for (uint32_t at = from; at != NONE; at = tree->holders.items[at].parent) {
        vec_push(way, at);
        if (at <= head && !(tree->holders.items[at].flags & HOLDER_PLURAL))
            return;
    }
}

/* The holders that could have grown a part, the likeliest last. */
static void list_suspects(const struct holder_tree *tree, uint32_t part, uint32_t head,
                          vec_u32 *suspects)
{
    AUTO_VEC vec_u32 way = {0};
    list_outwards(tree, part, head, &way);
    vec_each (at, &way) {
        const struct holder_node *holder = &tree->holders.items[*at];
        const uint32_t owners = holder->flags & HOLDER_PLURAL ? holder->owner_count : 0;
        vec_push(suspects, *at);
        for (uint32_t i = MIN(owners, MOST_OWNERS_FOLLOWED); i-- > 0;)
            list_outwards(tree, tree->owners.items[holder->first_owner + i], NONE, suspects);
    }
}

static bool has_grown(const struct watched_group *group, bool clearly)
{
    return !group->is_gathered && group->first.change > 0 && group->added > 0 &&
           (!clearly || group->net > group->added / KEPT_SHARE);
}

static const struct watched_group *find_on_way(const vec_watched_groups *groups,
                                               const vec_u32 *suspects, bool clearly)
{
    for (size_t i = suspects->count; i-- > 0;)
        vec_each (group, groups)
            if (group->first.holder == suspects->items[i] && has_grown(group, clearly))
                return group;
    return NULL;
}

/* A container need not be on the way: a lru_cache's links have its results, and its dict the links.
 */
struct writer_row finding_writer(const struct findings *findings, const struct finding *finding)
{
    AUTO_WATCHED_GROUPS groups = watched_groups_load(findings->tree, true);
    const struct watched_group *found = NULL;
    for (size_t i = 0; i < MAX(finding->part_count, 1) && found == NULL && groups.count > 0; i++) {
        AUTO_VEC vec_u32 suspects = {0};
        list_suspects(findings->tree,
                      finding->part_count > 0 ? finding->parts[i].holder : finding->head,
                      finding->head, &suspects);
        found = find_on_way(&groups, &suspects, true);
        found = found != NULL ? found : find_on_way(&groups, &suspects, false);
    }
    vec_each (group, &groups)
        if (found == NULL && findings->finding_of[group->first.holder] == finding->number &&
            has_grown(group, true))
            found = group;
    const struct writer_row *writer = found != NULL ? writers_choose(&found->writers) : NULL;
    return writer != NULL ? *writer : (struct writer_row){.place = NO_DETAIL};
}

/* A container's own table was not made while it was watched. A light part, such as a dict's keys,
 * may come from anywhere. */
struct sampled_trace finding_sampled_trace(const struct findings *findings,
                                           const struct finding *finding)
{
    const struct holder_tree *tree = findings->tree;
    struct sampled_trace found = {NO_TRACE, 0};
    int64_t heaviest = 0;
    for (size_t i = 0; i < finding->part_count && found.samples == 0; i++) {
        const struct part *part = &finding->parts[i];
        if (part->is_rest || part->weight < heaviest / 2)
            break;
        for (uint32_t at = part->holder;
             at != NONE && findings->finding_of[at] == finding->number && found.samples == 0;
             at = tree->holders.items[at].parent)
            found = snapshot_sampled_trace(tree->last, at);
        if (tree->holders.items[part->holder].flags & HOLDER_PLURAL)
            heaviest = MAX(heaviest, part->weight);
    }
    return found;
}
