#include <math.h>
#include <string.h>

#include "analyzer/analysis/process/type_changes.h"
#include "analyzer/html/data.h"
#include "common/intern.h"

/* Of one type, in one order. */
enum {
    MOST_HOLDERS = 8
};

/* A holder's figures, in the order that types.js has them. */
enum figure {
    FIGURE_COUNT,
    FIGURE_SIZE,
    FIGURE_NATIVE,
    FIGURE_TOTAL,
    FIGURE_RETAINED,
    FIGURE_NATIVE_RETAINED,
    FIGURE_ADDED,
    FIGURE_GROWTH,
    FIGURES,
};

struct type_holder {
    uint32_t holder;
    int64_t figures[FIGURES];
    bool leads; /* in some figure */
};

typedef VEC(struct type_holder) vec_type_holders;

struct type_entry {
    struct total_row now;
    struct total_row before;
    double importance;
    vec_type_holders holders;
};

struct type_table {
    struct intern_table names;
    VEC(struct type_entry) rows; /* by the ids of their names, until they are sorted */
};

static void load_totals(struct type_table *table, struct snapshot *base, struct snapshot *last)
{
    AUTO_VEC vec_type_changes changes = type_changes_find(base, last);
    vec_each (change, &changes) {
        intern_string(&table->names, change->now.name);
        vec_push(&table->rows, (struct type_entry){.now = change->now, .before = change->before});
    }
}

static void find_holders(struct type_table *table, const struct holder_tree *tree)
{
    AUTO_FREE struct subtree *sums = subtrees_sum(tree);
    for (uint32_t i = 0; i < tree->holders.count; i++) {
        const char *type = tree->holders.items[i].type;
        uint32_t index = intern_find(&table->names, type, strlen(type));
        const struct measure *own = holder_latest(tree, i);
        struct measure change =
            tree->snapshot_count > 1 ? holder_change(tree, i) : (struct measure){0};
        struct type_holder holder = {
            i, .figures = {own->count, own->size, own->native, measure_weight(own), sums[i].size,
                           sums[i].native, change.count, measure_weight(&change)}};
        if (index < table->rows.count)
            vec_push(&table->rows.items[index].holders, holder);
    }
}

/* Marks those whose figure is furthest above zero, or with a negative sign below it. */
static void mark_leaders(vec_type_holders *holders, enum figure figure, int sign)
{
    struct type_holder *leaders[MOST_HOLDERS + 1];
    size_t count = 0;
    vec_each (holder, holders) {
        int64_t value = sign * holder->figures[figure];
        if (value <= 0)
            continue;
        size_t at = count;
        for (; at > 0 && sign * leaders[at - 1]->figures[figure] < value; at--)
            leaders[at] = leaders[at - 1];
        leaders[at] = holder;
        count = MIN(count + 1, MOST_HOLDERS);
    }
    for (size_t i = 0; i < count; i++)
        leaders[i]->leads = true;
}

/* Each is a list of its name, its id and its figures. */
static json_t *leaders_of(vec_type_holders *holders, const struct holder_tree *tree)
{
    for (enum figure figure = 0; figure < FIGURES; figure++) {
        mark_leaders(holders, figure, 1);
        mark_leaders(holders, figure, -1);
    }
    json_t *rows = json_array();
    vec_each (holder, holders) {
        if (!holder->leads)
            continue;
        const char *name = holder_path(tree, &tree->holders.items[holder->holder]);
        json_t *row = json_pack("[o I]", page_text(name), (json_int_t)holder->holder);
        for (enum figure figure = 0; figure < FIGURES; figure++)
            json_array_append_new(row, json_integer(holder->figures[figure]));
        json_array_append_new(rows, row);
    }
    return rows;
}

/* Whichever column the table is sorted by, the rows that were left out are not at its top. */
static double importance_of(const struct type_entry *row, double mean_size)
{
    double bytes = (double)MAX(row->now.retained + row->now.native_retained,
                               row->before.size + row->before.native);
    return fmax(bytes, (double)MAX(row->now.count, row->before.count) * mean_size);
}

static int compare_importance(const void *first, const void *second)
{
    const struct type_entry *a = first;
    const struct type_entry *b = second;
    return a->importance != b->importance ? COMPARE(b->importance, a->importance)
                                          : strcmp(a->now.name, b->now.name);
}

static json_t *row_of(struct type_entry *row, const struct holder_tree *tree)
{
    return json_pack(
        "{so sI sI sI sI sI sI sI so}", "name", page_text(row->now.name), "count",
        (json_int_t)row->now.count, "size", (json_int_t)row->now.size, "native",
        (json_int_t)row->now.native, "retained", (json_int_t)row->now.retained, "native_retained",
        (json_int_t)row->now.native_retained, "added",
        (json_int_t)(row->now.count - row->before.count), "growth",
        (json_int_t)(row->now.size + row->now.native - row->before.size - row->before.native),
        "holders", leaders_of(&row->holders, tree));
}

json_t *page_types(const struct holder_tree *tree, struct snapshot *base, size_t limit)
{
    struct type_table table = {0};
    load_totals(&table, base, tree->last);
    find_holders(&table, tree);
    double mean_size = (double)tree->last->facts.size / (double)MAX(1, tree->last->facts.objects);
    vec_each (row, &table.rows)
        row->importance = importance_of(row, mean_size);
    vec_sort(&table.rows, compare_importance);

    json_t *rows = json_array();
    for (size_t i = 0; i < MIN(limit, table.rows.count); i++)
        json_array_append_new(rows, row_of(&table.rows.items[i], tree));
    json_int_t omitted = (json_int_t)(table.rows.count - json_array_size(rows));
    intern_free(&table.names);
    vec_each (row, &table.rows)
        vec_free(&row->holders);
    vec_free(&table.rows);
    return json_pack("{so sI si}", "rows", rows, "omitted", omitted, "most_holders", MOST_HOLDERS);
}
