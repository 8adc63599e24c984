#include "schema/writer.h"

#include <errno.h>

#include "common/compression.h"
#include "common/pool.h"
#include "schema/writer_large.h"

/* A part ends in a page that is half empty, and that is lost among the thousands of this many rows.
 */
#define ROWS_PER_PART (1U << 19)

struct part {
    struct large_table table;
    uint32_t index; /* among the table's parts */
    uint32_t count; /* of those */
};

struct large_load {
    struct large_source source;
    struct btree_file file;
    struct intern_table names; /* of the tables and indexes */
    vec_u32 roots;             /* by name */
    VEC(struct part) parts;
    struct btree_pages *leaves; /* by part */
};

static void large_load_free(struct large_load *load)
{
    large_source_free(&load->source);
    intern_free(&load->names);
    vec_free(&load->roots);
    vec_free(&load->parts);
}

static uint32_t root_of(const struct large_load *load, const struct large_table *table)
{
    return load->roots.items[intern_find(&load->names, table->name, strlen(table->name))];
}

static void add_parts(struct large_load *load, struct large_table table)
{
    uint32_t count =
        table.flags & LARGE_DIVISIBLE ? (uint32_t)(table.items / ROWS_PER_PART) + 1 : 1;
    for (uint32_t index = 0; index < count && table.items > 0; index++)
        vec_push(&load->parts, (struct part){table, index, count});
}

static void write_part(void *context, size_t index)
{
    struct large_load *load = context;
    const struct part *part = &load->parts.items[index];
    const struct large_table *table = &part->table;
    if (load->file.code != 0)
        return;
    struct btree tree;
    (part->index == 0 ? btree_start : btree_start_later_part)(&tree, &load->file,
                                                              table->flags & LARGE_INDEX);
    struct large_rows rows = {(uint32_t)(table->items * part->index / part->count),
                              (uint32_t)(table->items * (part->index + 1) / part->count)};
    table->write(&load->source, rows, &tree);
    if (part->count == 1)
        btree_finish(&tree, root_of(load, table));
    else
        load->leaves[index] = btree_finish_part(&tree);
}

static void sort_or_write_part(void *context, size_t index)
{
    struct large_load *load = context;
    if (index == 0)
        large_source_sort(&load->source);
    else
        write_part(load, index - 1);
}

/* Runs the tasks that write the parts, and makes trees of those. */
static void write_parts(struct large_load *load, size_t tasks, pool_task *task)
{
    AUTO_FREE struct btree_pages *leaves = NEW_ARRAY(NULL, struct btree_pages, load->parts.count);
    load->leaves = leaves;
    pool_run(load->source.heap->budget, BTREE_PART_BYTES, tasks, task, load);
    vec_each (part, &load->parts)
        if (part->index == 0 && part->count > 1)
            btree_join(&load->file, part->table.flags & LARGE_INDEX,
                       leaves + (part - load->parts.items), part->count,
                       root_of(load, &part->table));
    load->leaves = NULL;
    load->parts.count = 0;
}

static void load_tables(struct large_load *load)
{
    AUTO_VEC vec_large_table tables = {0};
    large_list_tables(&load->source, &tables);
    vec_each (table, &tables)
        add_parts(load, *table);
    write_parts(load, 1 + load->parts.count, sort_or_write_part);
    add_parts(load, large_sorted_table(&load->source));
    write_parts(load, load->parts.count, write_part);
}

static int note_root(void *argument, int count, char **values, char **names)
{
    (void)names;
    struct large_load *load = argument;
    if (count == 2 && intern_string(&load->names, values[0]) == load->roots.count)
        vec_push(&load->roots, (uint32_t)strtoul(values[1], NULL, 10));
    return 0;
}

static int make_database(sqlite3 **database, struct large_load *load)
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
    CLEANUP(large_load_free) struct large_load load = {0};
    large_source_open(&load.source, heap);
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
    load_tables(&load);
    code = btree_file_finish(&load.file);
    if (code == 0 && compressed)
        code = compression_pack(plain, output->fd);
    return code == 0 || output_failed(output, code, error);
}
