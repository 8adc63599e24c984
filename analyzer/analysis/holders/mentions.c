#include "analyzer/analysis/holders/mentions.h"

enum {
    MOST_OWNERS_FOLLOWED = 8,
    MOST_STEPS_OUTWARDS = 16,
};

struct chooser {
    const struct holder_tree *tree;
    mention_reader *read;
    struct mentions chosen;
};

/* Which of a holder's lines count. */
enum reach {
    REACH_ADDING,
    REACH_LEADING, /* and those that update it, or call a function that was chosen */
    REACH_STORING, /* and those that store to it */
    REACH_ALL,
};

static bool leads_to_writer(const struct mentions *chosen, const struct mention_row *row)
{
    for (size_t i = 0; i < chosen->count; i++)
        if (use_may_write(chosen->list[i].row.use) &&
            string_equal(chosen->list[i].row.place.name, row->method))
            return true;
    return false;
}

static bool is_within(const struct mentions *chosen, const struct mention_row *row,
                      enum reach reach)
{
    switch (row->use) {
    case USE_ADDS:
        return true;
    case USE_UPDATES:
        return reach >= REACH_LEADING;
    case USE_CALLS:
        return reach == REACH_ALL || (reach >= REACH_LEADING && leads_to_writer(chosen, row));
    case USE_STORES:
        return reach >= REACH_STORING;
    default:
        return reach == REACH_ALL;
    }
}

/* Keeps the list in order of use, and otherwise of arrival. A line is there once. */
static void insert(struct mentions *chosen, struct finding_mention mention)
{
    const struct detail_row *place = &mention.row.place;
    size_t at = 0;
    while (at < chosen->count && (chosen->list[at].row.place.line != place->line ||
                                  !string_equal(chosen->list[at].row.place.file, place->file)))
        at++;
    at = MIN(at, COUNT_OF(chosen->list) - 1);
    if (at == chosen->count)
        chosen->count++;
    else if (chosen->list[at].row.use <= mention.row.use)
        return;
    for (; at > 0 && chosen->list[at - 1].row.use > mention.row.use; at--)
        chosen->list[at] = chosen->list[at - 1];
    chosen->list[at] = mention;
}

/* Returns true if one of the lines that it took may write. */
static bool take(struct chooser *chooser, uint32_t holder, enum reach reach)
{
    AUTO_VEC vec_mention_rows rows = chooser->read(chooser->tree->last, holder);
    bool has_writer = false;
    vec_each (row, &rows) {
        if (is_within(&chooser->chosen, row, reach)) {
            insert(&chooser->chosen, (struct finding_mention){*row, holder});
            has_writer |= use_may_write(row->use);
        }
    }
    return has_writer;
}

/* The holder that a name goes on from. The dominator of a pool's queue is not the pool, if the
 * pool's threads have the queue too. */
static uint32_t outer_holder(const struct holder_tree *tree, const struct holder_node *holder)
{
    for (uint32_t i = 0; i < holder->owner_count; i++) {
        uint32_t route = holder_owner(tree, holder, i)->route;
        if (route != holder->route && routes_begins_with(tree->routes, holder->route, route))
            return tree->owners.items[holder->first_owner + i];
    }
    return holder->parent;
}

/* Appends the holders from one below the head up to that, and on to the variable that has it.
 * Returns the head's step. */
static size_t find_way(const struct holder_tree *tree, uint32_t from, uint32_t head, vec_u32 *way)
{
    for (; from != head; from = tree->holders.items[from].parent)
        vec_push(way, from);
    size_t head_step = way->count;
    for (uint32_t at = head; at != NONE && way->count < head_step + MOST_STEPS_OUTWARDS;) {
        const struct holder_node *holder = &tree->holders.items[at];
        vec_push(way, at);
        at = holder->flags & HOLDER_VARIABLE ? NONE : outer_holder(tree, holder);
    }
    return head_step;
}

/* A dict of ten settings is not the collection that made one of them grow, so it is the holder
 * below that must be many. A chain is no collection's. */
static bool is_growing_collection(const struct holder_tree *tree, const vec_u32 *way, size_t step)
{
    const struct measure *own = holder_latest(tree, way->items[step]);
    int64_t least = COLLECTION_ENTRIES * MAX(1, own->count);
    if (step == 0)
        return own->entries >= least && holder_change(tree, way->items[0]).entries != 0;
    uint32_t below = way->items[step - 1];
    return holder_latest(tree, below)->count >= least && holder_change(tree, below).count != 0 &&
           tree->holders.items[below].folded == 0;
}

static void follow_way(struct chooser *chooser, uint32_t from, uint32_t head)
{
    const struct holder_tree *tree = chooser->tree;
    AUTO_VEC vec_u32 way = {0};
    size_t head_step = find_way(tree, from, head, &way);
    size_t subject = 0;
    bool has_collection = false;
    for (size_t step = 0; step < way.count && step <= head_step; step++) {
        if (is_growing_collection(tree, &way, step)) {
            subject = step;
            has_collection = true;
        }
    }
    bool has_writer = false;
    for (size_t step = subject; step < way.count; step++) {
        const struct holder_node *holder = &tree->holders.items[way.items[step]];
        bool is_named = (has_collection && step == subject) || step == head_step;
        bool is_entry = (holder->flags & HOLDER_PLURAL) && step < head_step;
        /* A list of a few handlers is not what grew, if one of them did. */
        if (has_writer && !is_named && holder_latest(tree, way.items[step])->entries > 0)
            continue;
        enum reach least = has_collection ? REACH_LEADING : REACH_STORING;
        has_writer |= take(chooser, way.items[step],
                           is_named || (!has_writer && !is_entry) ? REACH_ALL : least);
    }
    /* `INDEX[key].append(row)` is all that fills a defaultdict, however short its lists are. */
    for (size_t step = subject; step-- > 0;)
        if (has_writer ? is_growing_collection(tree, &way, step)
                       : holder_change(tree, way.items[step]).entries != 0)
            take(chooser, way.items[step], REACH_ADDING);
}

/* What containers share grows by the lines that add to them. One object with a name of its own,
 * such as a queue that threads share, doesn't. This goes up to `last`, as a holder comes after its
 * parent. */
static void follow_owners(struct chooser *chooser, uint32_t from, uint32_t last)
{
    const struct holder_tree *tree = chooser->tree;
    for (uint32_t at = from; at != NONE && at >= last; at = tree->holders.items[at].parent) {
        const struct holder_node *holder = &tree->holders.items[at];
        uint32_t count = holder->flags & HOLDER_PLURAL ? holder->owner_count : 0;
        for (uint32_t i = 0; i < MIN(count, MOST_OWNERS_FOLLOWED); i++) {
            uint32_t owner = tree->owners.items[holder->first_owner + i];
            if (holder_change(tree, owner).entries != 0)
                follow_way(chooser, owner, owner);
        }
    }
}

static bool is_below(const struct holder_tree *tree, uint32_t holder, uint32_t above)
{
    while (holder != NONE && holder > above)
        holder = tree->holders.items[holder].parent;
    return holder == above;
}

static bool has_file(const struct mentions *chosen, const char *file)
{
    for (size_t i = 0; i < chosen->count; i++)
        if (string_equal(chosen->list[i].row.place.file, file))
            return true;
    return false;
}

/* A library's many writers must not crowd out the program's one line, as with a mock. */
static void keep_place_for_head(struct chooser *chooser, uint32_t head)
{
    struct mentions *chosen = &chooser->chosen;
    if (chosen->count < COUNT_OF(chosen->list))
        return;
    AUTO_VEC vec_mention_rows rows = chooser->read(chooser->tree->last, head);
    vec_each (row, &rows) {
        if (!has_file(chosen, row->place.file)) {
            chosen->count--;
            insert(chosen, (struct finding_mention){*row, head});
            return;
        }
    }
}

struct mentions mentions_choose(const struct holder_tree *tree, const struct finding *finding,
                                mention_reader *read)
{
    struct chooser chooser = {tree, read, .chosen.count = 0};
    follow_owners(&chooser, finding->head, finding->head);
    bool has_way = false;
    for (size_t i = 0; i < finding->part_count; i++) {
        const struct part *part = &finding->parts[i];
        if (!part->is_rest && is_below(tree, part->holder, finding->head)) {
            follow_way(&chooser, part->holder, finding->head);
            follow_owners(&chooser, part->holder, finding->head + 1);
            has_way = true;
        }
    }
    if (!has_way)
        follow_way(&chooser, finding->head, finding->head);
    keep_place_for_head(&chooser, finding->head);
    return chooser.chosen;
}
