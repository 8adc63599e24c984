#include <math.h>
#include <string.h>

#include "analyzer/analysis/process/type_changes.h"
#include "analyzer/html/data.h"
#include "common/intern.h"

enum {
    MOST_HOLDERS = 8
};

struct type_entry {
    struct total_row now;
    struct total_row before;
    double importance;
    uint32_t holders[MOST_HOLDERS]; /* the biggest first */
    size_t holder_count;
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

static void offer_holder(struct type_entry *row, const struct holder_tree *tree, uint32_t holder)
{
    int64_t weight = measure_weight(holder_latest(tree, holder));
    size_t at = row->holder_count;
    for (; at > 0 && measure_weight(holder_latest(tree, row->holders[at - 1])) < weight; at--)
        if (at < MOST_HOLDERS)
            row->holders[at] = row->holders[at - 1];
    if (at < MOST_HOLDERS)
        row->holders[at] = holder;
    row->holder_count = MIN(row->holder_count + 1, MOST_HOLDERS);
}

static void find_holders(struct type_table *table, const struct holder_tree *tree)
{
    for (uint32_t i = 0; i < tree->holders.count; i++) {
        const char *type = tree->holders.items[i].type;
        uint32_t index = intern_find(&table->names, type, strlen(type));
        if (index < table->rows.count && measure_weight(holder_latest(tree, i)) > 0)
            offer_holder(&table->rows.items[index], tree, i);
    }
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

static json_t *row_of(const struct type_entry *row, const struct holder_tree *tree)
{
    json_t *holders = json_array();
    for (size_t i = 0; i < row->holder_count; i++) {
        const struct measure *own = holder_latest(tree, row->holders[i]);
        struct measure change = holder_change(tree, row->holders[i]);
        json_array_append_new(
            holders, json_pack("{so sI sI sI sI sI}", "name",
                               page_text(holder_path(tree, &tree->holders.items[row->holders[i]])),
                               "count", (json_int_t)own->count, "size", (json_int_t)own->size,
                               "native", (json_int_t)own->native, "added", (json_int_t)change.count,
                               "growth", (json_int_t)measure_weight(&change)));
    }
    return json_pack(
        "{so sI sI sI sI sI sI sI so}", "name", page_text(row->now.name), "count",
        (json_int_t)row->now.count, "size", (json_int_t)row->now.size, "native",
        (json_int_t)row->now.native, "retained", (json_int_t)row->now.retained, "native_retained",
        (json_int_t)row->now.native_retained, "added",
        (json_int_t)(row->now.count - row->before.count), "growth",
        (json_int_t)(row->now.size + row->now.native - row->before.size - row->before.native),
        "holders", holders);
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
    vec_free(&table.rows);
    return json_pack("{so sI}", "rows", rows, "omitted", omitted);
}
