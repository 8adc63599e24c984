#include "schema/writer.h"

#include <errno.h>

#include "common/compression.h"
#include "common/pool.h"
#include "schema/btree.h"
#include "schema/excerpt.h"

#define NULL_IF(condition, value) ((condition) ? BTREE_NULL : (int64_t)(value))

struct bulk_source {
    const struct heap *heap;
    struct excerpt excerpt; /* of a brief snapshot; otherwise it has no arrays */
    /* The strings that are labels, the commonest first: their ids in the file count from 1 in that
     * order, so that most take one byte. The other strings are in the rows that use them. */
    vec_u64 labels;      /* a string in the low half */
    uint32_t *label_ids; /* by string */
};

static bool has_object(const struct bulk_source *source, uint32_t id)
{
    return source->excerpt.has_object == NULL || source->excerpt.has_object[id];
}

static bool has_edge(const struct bulk_source *source, uint32_t edge)
{
    return source->excerpt.has_edge == NULL || source->excerpt.has_edge[edge];
}

/* The first object from `id` on that is written, or the heap's count. */
static uint32_t next_object(const struct bulk_source *source, uint32_t id)
{
    while (id < source->heap->count && !has_object(source, id))
        id++;
    return id;
}

#define each_object(id, source)                                                                    \
    for (uint32_t id = next_object(source, 0); id < (source)->heap->count;                         \
         id = next_object(source, id + 1))

static void number_labels(struct bulk_source *source)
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

static void write_objects(const struct bulk_source *source, struct btree *tree)
{
    const struct heap *heap = source->heap;
    each_object (id, source) {
        uint32_t dominator = heap->dominators.parent[id];
        uint32_t parent = heap->paths.parent[id];
        const int64_t row[] = {
            BTREE_NULL,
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

static void write_address_index(const struct bulk_source *source, struct btree *tree)
{
    const struct heap *heap = source->heap;
    each_object (id, source)
        btree_add_entry(tree, (const int64_t[]){(int64_t)heap->address[id], id}, 2);
}

static int compare_retained(const void *left, const void *right, void *sizes)
{
    const uint64_t *retained = sizes;
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return retained[a] != retained[b] ? COMPARE(retained[a], retained[b]) : COMPARE(a, b);
}

/* Most objects dominate only a few, which qsort is slow for. */
static void sort_by_retained(uint32_t *ids, size_t count, uint64_t *retained)
{
    if (count > 16) {
        qsort_r(ids, count, sizeof *ids, compare_retained, retained);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        uint32_t id = ids[i];
        size_t at = i;
        for (; at > 0 && retained[ids[at - 1]] > retained[id]; at--)
            ids[at] = ids[at - 1];
        ids[at] = id;
    }
}

static void write_dominator_index(const struct bulk_source *source, struct btree *tree)
{
    const struct heap *heap = source->heap;
    /* Group 0 has the objects without a dominator, as NONE + 1 wraps round. */
    AUTO_FREE uint32_t *ends = NEW_ARRAY(heap->budget, uint32_t, (size_t)heap->count + 2);
    AUTO_FREE uint32_t *ids = NEW_ARRAY(heap->budget, uint32_t, heap->count);
    each_object (id, source)
        ends[heap->dominators.parent[id] + 2]++;
    for (uint32_t group = 1; group <= heap->count; group++)
        ends[group] += ends[group - 1];
    each_object (id, source)
        ids[ends[heap->dominators.parent[id] + 1]++] = id;
    for (uint32_t group = 0, at = 0; group <= heap->count; group++) {
        sort_by_retained(ids + at, ends[group] - at, heap->retained);
        for (; at < ends[group]; at++)
            btree_add_entry(tree,
                            (const int64_t[]){NULL_IF(group == 0, group - 1),
                                              (int64_t)heap->retained[ids[at]], ids[at]},
                            3);
    }
}

static void write_edges(const struct bulk_source *source, struct btree *tree)
{
    const struct heap *heap = source->heap;
    const struct graph *graph = &heap->graph;
    each_object (id, source) {
        for (uint32_t edge = graph->first[id]; edge < graph->first[id + 1]; edge++) {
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

static void write_edge_index(const struct bulk_source *source, struct btree *tree)
{
    const struct heap *heap = source->heap;
    const struct graph *reverse = &heap->reverse;
    each_object (id, source) {
        for (uint32_t edge = reverse->first[id]; edge < reverse->first[id + 1]; edge++) {
            uint32_t from = reverse->target[edge];
            if (has_edge(source, reverse->label[edge]))
                btree_add_entry(
                    tree,
                    (const int64_t[]){id, from, reverse->label[edge] - heap->graph.first[from]}, 3);
        }
    }
}

static void write_roots(const struct bulk_source *source, struct btree *tree)
{
    const struct heap *heap = source->heap;
    AUTO_VEC vec_u64 keys = {.budget = heap->budget};
    for (size_t i = 0; i < heap->roots.count; i++)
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

static void write_strings(const struct bulk_source *source, struct btree *tree)
{
    for (uint32_t i = 0; i < source->labels.count; i++)
        write_string(source->heap, tree, i + 1, (uint32_t)source->labels.items[i]);
}

static void write_values(const struct bulk_source *source, struct btree *tree)
{
    const struct heap *heap = source->heap;
    vec_each (row, &heap->values) {
        if (!has_object(source, row->object))
            continue;
        if (row->value.kind == VALUE_TEXT)
            write_string(heap, tree, row->object, row->value.text);
        else if (row->value.kind == VALUE_REAL)
            btree_add_real(tree, row->object, row->value.real);
        else
            btree_add_row(tree, row->object, (const int64_t[]){BTREE_NULL, row->value.integer}, 2);
    }
}

static void write_native(const struct bulk_source *source, struct btree *tree)
{
    const struct heap *heap = source->heap;
    each_object (id, source)
        if (heap->native != NULL && heap->native_retained[id] != 0)
            btree_add_row(tree, id,
                          (const int64_t[]){BTREE_NULL, (int64_t)heap->native[id],
                                            (int64_t)heap->native_retained[id]},
                          3);
}

static void write_shares(const struct bulk_source *source, struct btree *tree)
{
    const struct heap *heap = source->heap;
    for (uint32_t id = 0; id < heap->shares.list.count && !heap->facts.brief; id++) {
        const struct share *share = &heap->shares.list.items[id];
        btree_add_row(tree, id,
                      (const int64_t[]){BTREE_NULL, (int64_t)share->native.bytes,
                                        share->dominator != NONE ? share->dominator : BTREE_NULL,
                                        heap->type[share->example]},
                      4);
    }
}

/* A share's users are in order, the objects first. As keys, the shares are negative. */
static void write_share_users(const struct bulk_source *source, struct btree *tree)
{
    const struct heap *heap = source->heap;
    for (uint32_t id = 0; id < heap->shares.list.count && !heap->facts.brief; id++) {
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

static void write_traces(const struct bulk_source *source, struct btree *tree)
{
    const struct heap *heap = source->heap;
    each_object (id, source)
        if (heap->trace != NULL && heap->trace[id] != 0)
            btree_add_row(tree, id, (const int64_t[]){BTREE_NULL, heap->trace[id] - 1}, 2);
}

static void write_holder_traces(const struct bulk_source *source, struct btree *tree)
{
    const struct heap *heap = source->heap;
    if (!heap->facts.brief || heap->trace == NULL)
        return;
    AUTO_MAP by_pair = {0};
    AUTO_VEC VEC(struct traced { int64_t columns[4]; }) rows = {.budget = heap->budget};
    for (uint32_t id = 0; id < heap->count; id++) {
        if (heap->trace[id] == 0)
            continue;
        uint32_t holder = heap->holders.of_node[id];
        uint32_t *index = map_entry(&by_pair, (uint64_t)heap->trace[id] << 32 | holder);
        if (*index >= rows.count) {
            *index = (uint32_t)rows.count;
            vec_push(&rows, (struct traced){{heap->trace[id] - 1, holder + 1}});
        }
        rows.items[*index].columns[2]++;
        rows.items[*index].columns[3] += (int64_t)heap->size[id];
    }
    for (size_t i = 0; i < rows.count; i++)
        btree_add_row(tree, (int64_t)i, rows.items[i].columns, COUNT_OF(rows.items[i].columns));
}

/* The slowest first, so that the two threads finish together. */
static const struct bulk_table {
    const char *name;
    bool is_index;
    void (*write)(const struct bulk_source *source, struct btree *tree);
} bulk_tables[] = {
    {"object", false, write_objects},
    {"object_by_dominator", true, write_dominator_index},
    {"edge", true, write_edges},
    {"edge_by_dst", true, write_edge_index},
    {"object_value", false, write_values},
    {"object_by_address", true, write_address_index},
    {"object_trace", false, write_traces},
    {"root", true, write_roots},
    {"string", false, write_strings},
    {"object_native", false, write_native},
    {"share", false, write_shares},
    {"share_user", true, write_share_users},
    {"holder_trace", false, write_holder_traces},
};

struct bulk_load {
    struct bulk_source source;
    struct btree_file file;
    uint32_t roots[COUNT_OF(bulk_tables)];
    _Atomic size_t next;
};

static void load_tables(void *argument)
{
    struct bulk_load *load = argument;
    for (size_t i; load->file.code == 0 && (i = load->next++) < COUNT_OF(bulk_tables);) {
        struct btree tree;
        btree_start(&tree, &load->file, load->roots[i], bulk_tables[i].is_index);
        bulk_tables[i].write(&load->source, &tree);
        btree_finish(&tree);
    }
}

static int note_root(void *argument, int count, char **values, char **names)
{
    (void)names;
    struct bulk_load *load = argument;
    for (size_t i = 0; count == 2 && i < COUNT_OF(bulk_tables); i++)
        if (string_equal(values[0], bulk_tables[i].name))
            load->roots[i] = (uint32_t)strtoul(values[1], NULL, 10);
    return 0;
}

static int make_database(sqlite3 **database, struct bulk_load *load)
{
    AUTO_TEXT sql = {0};
    text_printf(&sql,
                "PRAGMA page_size = %d; PRAGMA auto_vacuum = NONE; PRAGMA journal_mode = OFF;"
                "PRAGMA application_id = %d; PRAGMA user_version = %d; BEGIN; %s"
                "SELECT name, rootpage FROM sqlite_master;",
                BTREE_PAGE_BYTES, SNAPSHOT_APPLICATION_ID, SNAPSHOT_FORMAT, format2_sql);
    int code = sqlite3_open(":memory:", database);
    if (code == SQLITE_OK)
        code = sqlite3_exec(*database, text_string(&sql), note_root, load, NULL);
    if (code == SQLITE_OK)
        code = snapshot_insert_small_tables(load->source.heap, *database);
    return code == SQLITE_OK ? sqlite3_exec(*database, "COMMIT", NULL, NULL, NULL) : code;
}

bool snapshot_write(const struct heap *heap, const struct output *output, struct error *error)
{
    bool compressed = compression_is_wanted(output->path);
    AUTO_FD plain = compressed ? file_open_unnamed(text_string(&output->directory)) : -1;
    if (compressed && plain < 0)
        return output_failed(output, errno, error);
    struct bulk_load load = {.source.heap = heap};
    sqlite3 *database = NULL;
    sqlite3_int64 length = 0;
    int code = make_database(&database, &load);
    void *bytes = code == SQLITE_OK ? sqlite3_serialize(database, "main", &length, 0) : NULL;
    sqlite3_close(database);
    if (bytes == NULL)
        return error_set(error, "cannot make the snapshot's tables: %s",
                         sqlite3_errstr(code != SQLITE_OK ? code : SQLITE_NOMEM));
    btree_file_start(&load.file, compressed ? plain : output->fd, bytes, (uint64_t)length);
    sqlite3_free(bytes);
    if (heap->facts.brief)
        load.source.excerpt = excerpt_choose(heap);
    number_labels(&load.source);
    pool_run_pair(heap->budget, load_tables, load_tables, &load);
    vec_free(&load.source.labels);
    memory_free(load.source.label_ids);
    excerpt_free(&load.source.excerpt);
    code = btree_file_finish(&load.file);
    if (code == 0 && compressed)
        code = compression_pack(plain, output->fd);
    return code == 0 || output_failed(output, code, error);
}
