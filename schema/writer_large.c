#include "schema/writer_large.h"

#include "common/graph/siblings.h"

#define NULL_IF(condition, value) ((condition) ? RECORD_NULL : (int64_t)(value))

static bool has_object(const struct large_source *source, uint32_t id)
{
    return source->excerpt.has_object == NULL || source->excerpt.has_object[id];
}

static bool has_edge(const struct large_source *source, uint32_t edge)
{
    return source->excerpt.has_edge == NULL || source->excerpt.has_edge[edge];
}

/* The first object from `id` on that is written, or `end`. */
static uint32_t next_object(const struct large_source *source, uint32_t id, uint32_t end)
{
    const bool *written = source->excerpt.has_object;
    if (written == NULL)
        return id;
    const bool *found = memchr(written + id, true, end - id);
    return found != NULL ? (uint32_t)(found - written) : end;
}

#define each_object(id, source, rows)                                                              \
    for (uint32_t id = next_object(source, (rows).start, (rows).end); id < (rows).end;             \
         id = next_object(source, id + 1, (rows).end))

/* The nodes that have these edges. */
static struct large_rows sources_of(const struct graph *graph, struct large_rows edges)
{
    return (struct large_rows){graph_source(graph, edges.start),
                               MIN(graph_source(graph, edges.end) + 1, graph->node_count)};
}

#define each_edge(edge, graph, id, rows)                                                           \
    for (uint32_t edge = MAX((graph)->first[id], (rows).start),                                    \
                  last = MIN((graph)->first[(id) + 1], (rows).end);                                \
         edge < last; edge++)

static void number_labels(struct large_source *source)
{
    const struct heap *heap = source->heap;
    uint32_t count = intern_count(&heap->strings);
    uint32_t *uses = source->label_ids = NEW_ARRAY(heap->budget, uint32_t, count);
    for (uint32_t edge = 0; edge < graph_edge_count(&heap->graph); edge++)
        if (has_edge(source, edge) && !label_is_index(label_form_of(heap->graph.form[edge])))
            uses[heap->graph.label[edge]]++;

    source->labels.budget = heap->budget;
    for (uint32_t string = 1; string < count; string++)
        if (uses[string] > 0)
            vec_push(&source->labels, (uint64_t)~uses[string] << 32 | string);
    vec_sort(&source->labels, compare_u64);
    source->label_ids[0] = 0;
    for (uint32_t i = 0; i < source->labels.count; i++)
        source->label_ids[(uint32_t)source->labels.items[i]] = i + 1;
}

static void write_objects(const struct large_source *source, struct large_rows rows,
                          struct btree *tree)
{
    const struct heap *heap = source->heap;
    each_object (id, source, rows) {
        uint32_t dominator = heap->dominators.parent[id];
        uint32_t parent = heap->paths.parent[id];
        const int64_t row[] = {
            RECORD_NULL,
            (int64_t)heap->address[id],
            heap->type[id],
            (int64_t)heap->size[id],
            (int64_t)heap->retained[id],
            NULL_IF(dominator == NONE, dominator),
            heap->holders.of_node[id] + 1,
            heap->refcount[id],
            heap->flags[id],
            NULL_IF(heap->length[id] == NO_LENGTH, heap->length[id]),
            parent == PATH_START ? -1 : NULL_IF(parent == dominator, parent),
            NULL_IF(heap->detail[id] == 0, heap->detail[id]),
        };
        btree_add_row(tree, id, row, COUNT_OF(row));
    }
}

static void write_address_index(const struct large_source *source, struct large_rows rows,
                                struct btree *tree)
{
    const struct heap *heap = source->heap;
    each_object (id, source, rows)
        btree_add_entry(tree, (const int64_t[]){(int64_t)heap->address[id], id}, 2);
}

static void write_dominator_index(const struct large_source *source, struct large_rows rows,
                                  struct btree *tree)
{
    const struct heap *heap = source->heap;
    for (uint32_t at = rows.start; at < rows.end; at++) {
        uint32_t id = source->by_dominator.items[at];
        uint32_t dominator = heap->dominators.parent[id];
        const int64_t entry[] = {NULL_IF(dominator == NONE, dominator), (int64_t)heap->retained[id],
                                 id};
        btree_add_entry(tree, entry, COUNT_OF(entry));
    }
}

static void write_edges(const struct large_source *source, struct large_rows rows,
                        struct btree *tree)
{
    const struct graph *graph = &source->heap->graph;
    const struct large_rows sources = sources_of(graph, rows);
    each_object (id, source, sources) {
        each_edge (edge, graph, id, rows) {
            if (!has_edge(source, edge))
                continue;
            uint32_t ord = edge - graph->first[id];
            bool is_index = label_is_index(label_form_of(graph->form[edge]));
            uint32_t label = is_index ? graph->label[edge] : source->label_ids[graph->label[edge]];
            const int64_t entry[] = {id, ord, graph->target[edge], graph->form[edge],
                                     NULL_IF(label == (is_index ? ord : 0), label)};
            btree_add_entry(tree, entry, COUNT_OF(entry));
        }
    }
}

static void write_edge_index(const struct large_source *source, struct large_rows rows,
                             struct btree *tree)
{
    const struct heap *heap = source->heap;
    const struct graph *reverse = &heap->reverse;
    const struct large_rows targets = sources_of(reverse, rows);
    each_object (id, source, targets) {
        each_edge (edge, reverse, id, rows) {
            uint32_t from = reverse->target[edge];
            if (has_edge(source, reverse->label[edge]))
                btree_add_entry(
                    tree,
                    (const int64_t[]){id, from, reverse->label[edge] - heap->graph.first[from]}, 3);
        }
    }
}

static void write_roots(const struct large_source *source, struct large_rows rows,
                        struct btree *tree)
{
    const struct heap *heap = source->heap;
    AUTO_VEC vec_u64 keys = {.budget = heap->budget};
    for (size_t i = rows.start; i < rows.end; i++)
        if (has_object(source, heap->roots.items[i].object))
            vec_push(&keys, (uint64_t)heap->roots.items[i].object << 32 | i);
    vec_sort(&keys, compare_u64);
    int64_t ord = 0;
    for (size_t i = 0; i < keys.count; i++) {
        const struct heap_root *root = &heap->roots.items[(uint32_t)keys.items[i]];
        ord = i > 0 && keys.items[i - 1] >> 32 == root->object ? ord + 1 : 0;
        btree_add_entry(
            tree, (const int64_t[]){root->object, ord, root->kind, root->route + 1, root->count},
            5);
    }
}

static void write_string(const struct heap *heap, struct btree *tree, int64_t rowid,
                         uint32_t string)
{
    btree_add_text(tree, rowid, heap_text(heap, string), intern_length(&heap->strings, string));
}

static void write_strings(const struct large_source *source, struct large_rows rows,
                          struct btree *tree)
{
    for (uint32_t i = rows.start; i < rows.end; i++)
        write_string(source->heap, tree, i + 1, (uint32_t)source->labels.items[i]);
}

static void write_values(const struct large_source *source, struct large_rows rows,
                         struct btree *tree)
{
    const struct heap *heap = source->heap;
    for (uint32_t i = rows.start; i < rows.end; i++) {
        const struct heap_value *row = &heap->values.items[i];
        if (!has_object(source, row->object))
            continue;
        if (row->value.kind == VALUE_TEXT)
            write_string(heap, tree, row->object, row->value.text);
        else if (row->value.kind == VALUE_REAL)
            btree_add_real(tree, row->object, row->value.real);
        else
            btree_add_row(tree, row->object, (const int64_t[]){RECORD_NULL, row->value.integer}, 2);
    }
}

static void write_native(const struct large_source *source, struct large_rows rows,
                         struct btree *tree)
{
    const struct heap *heap = source->heap;
    each_object (id, source, rows)
        if (heap->native_retained[id] != 0)
            btree_add_row(tree, id,
                          (const int64_t[]){RECORD_NULL, (int64_t)heap->native[id],
                                            (int64_t)heap->native_retained[id]},
                          3);
}

static void write_shares(const struct large_source *source, struct large_rows rows,
                         struct btree *tree)
{
    const struct heap *heap = source->heap;
    for (uint32_t id = rows.start; id < rows.end; id++) {
        const struct share *share = &heap->shares.list.items[id];
        btree_add_row(tree, id,
                      (const int64_t[]){RECORD_NULL, (int64_t)share->native.bytes,
                                        share->dominator != NONE ? share->dominator : RECORD_NULL,
                                        heap->type[share->example]},
                      4);
    }
}

/* A share's users are in order, the objects first. As keys, the shares are negative. */
static void write_share_users(const struct large_source *source, struct large_rows rows,
                              struct btree *tree)
{
    const struct heap *heap = source->heap;
    for (uint32_t id = rows.start; id < rows.end; id++) {
        const struct share *share = &heap->shares.list.items[id];
        const uint32_t *users = heap->shares.users.items + share->first_user;
        uint32_t objects = share->user_count;
        for (; objects > 0 && users[objects - 1] >= heap->count; objects--)
            btree_add_entry(
                tree, (const int64_t[]){id, -1 - (int64_t)(users[objects - 1] - heap->count)}, 2);
        for (uint32_t i = 0; i < objects; i++)
            btree_add_entry(tree, (const int64_t[]){id, users[i]}, 2);
    }
}

static void write_traces(const struct large_source *source, struct large_rows rows,
                         struct btree *tree)
{
    const struct heap *heap = source->heap;
    each_object (id, source, rows)
        if (heap->trace[id] != 0)
            btree_add_row(tree, id, (const int64_t[]){RECORD_NULL, heap->trace[id] - 1}, 2);
}

static void write_holder_traces(const struct large_source *source, struct large_rows rows,
                                struct btree *tree)
{
    const struct heap *heap = source->heap;
    AUTO_MAP by_pair = {0};
    AUTO_VEC VEC(struct traced { int64_t columns[4]; }) sums = {.budget = heap->budget};
    for (uint32_t id = rows.start; id < rows.end; id++) {
        if (heap->trace[id] == 0)
            continue;
        uint32_t holder = heap->holders.of_node[id];
        uint32_t *index = map_entry(&by_pair, (uint64_t)heap->trace[id] << 32 | holder);
        if (*index >= sums.count) {
            *index = (uint32_t)sums.count;
            vec_push(&sums, (struct traced){{heap->trace[id] - 1, holder + 1}});
        }
        sums.items[*index].columns[2]++;
        sums.items[*index].columns[3] += (int64_t)heap->size[id];
    }
    for (size_t i = 0; i < sums.count; i++)
        btree_add_row(tree, (int64_t)i, sums.items[i].columns, COUNT_OF(sums.items[i].columns));
}

void large_source_open(struct large_source *source, const struct heap *heap)
{
    *source = (struct large_source){heap, .by_dominator.budget = heap->budget};
    if (heap->facts.brief)
        source->excerpt = excerpt_choose(heap);
    number_labels(source);
}

void large_source_sort(struct large_source *source)
{
    const struct heap *heap = source->heap;
    siblings_sort(&(struct siblings_input){heap->count, heap->dominators.parent, heap->retained,
                                           source->excerpt.has_object},
                  &source->by_dominator);
}

void large_source_free(struct large_source *source)
{
    excerpt_free(&source->excerpt);
    vec_free(&source->labels);
    memory_free(source->label_ids);
    vec_free(&source->by_dominator);
}

void large_list_tables(const struct large_source *source, vec_large_table *tables)
{
    const struct heap *heap = source->heap;
    bool is_full = !heap->facts.brief;
    unsigned dense = is_full ? LARGE_DIVISIBLE : 0;
    size_t edges = graph_edge_count(&heap->graph);
    size_t traced = heap->trace != NULL ? heap->count : 0;
    size_t shares = is_full ? heap->shares.list.count : 0;
    const struct large_table all[] = {
        {"root", LARGE_INDEX, heap->roots.count, write_roots},
        {"object_trace", 0, traced, write_traces},
        {"holder_trace", 0, is_full || heap->facts.known.sampled_births ? 0 : traced,
         write_holder_traces},
        {"object_native", 0, heap->native != NULL ? heap->count : 0, write_native},
        {"share", 0, shares, write_shares},
        {"share_user", LARGE_INDEX, shares, write_share_users},
        {"string", LARGE_DIVISIBLE, source->labels.count, write_strings},
        {"object_value", dense, heap->values.count, write_values},
        {"object", dense, heap->count, write_objects},
        {"edge", LARGE_INDEX | dense, edges, write_edges},
        {"edge_by_dst", LARGE_INDEX | dense, edges, write_edge_index},
        {"object_by_address", LARGE_INDEX | dense, heap->count, write_address_index},
    };
    for (size_t i = 0; i < COUNT_OF(all); i++)
        vec_push(tables, all[i]);
}

struct large_table large_sorted_table(const struct large_source *source)
{
    return (struct large_table){"object_by_dominator", LARGE_INDEX | LARGE_DIVISIBLE,
                                source->by_dominator.count, write_dominator_index};
}
