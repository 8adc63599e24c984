#include <stdarg.h>
#include <string.h>

#include "schema/writer.h"

struct inserter {
    const struct heap *heap;
    sqlite3 *database;
    sqlite3_stmt *statement;
    const char *table;
    int code;
};

static void prepare(struct inserter *inserter, const char *table, size_t columns)
{
    AUTO_TEXT sql = {0};
    text_printf(&sql, "INSERT OR IGNORE INTO %s VALUES (?", table);
    for (size_t i = 1; i < columns; i++)
        text_append(&sql, ", ?");
    text_append(&sql, ")");
    sqlite3_finalize(inserter->statement);
    inserter->table = table;
    inserter->code =
        sqlite3_prepare_v2(inserter->database, text_string(&sql), -1, &inserter->statement, NULL);
}

/* Binds one of the uint32_t arguments of `insert`. */
static void bind_small(const struct inserter *inserter, int column, char letter, uint32_t number)
{
    if (number == (letter == 'o' || letter == 'h' ? NONE : 0) && letter != 'u')
        sqlite3_bind_null(inserter->statement, column);
    else if (letter == 's')
        sqlite3_bind_text(inserter->statement, column, heap_text(inserter->heap, number), -1,
                          SQLITE_STATIC);
    else
        sqlite3_bind_int64(inserter->statement, column, (int64_t)number + (letter == 'h'));
}

/* Each letter says what the next argument is:
 *   q  uint64_t              t  a C string            r  a double
 *   u  uint32_t              z  the same, with 0 for NULL
 *   o  an index, or NONE     h  the same for a holder or route, whose ids count from 1
 *   s  one of the heap's strings, with 0 for NULL */
static void insert(struct inserter *inserter, const char *table, const char *letters, ...)
{
    if (inserter->code == SQLITE_OK && inserter->table != table)
        prepare(inserter, table, strlen(letters));
    if (inserter->code != SQLITE_OK)
        return;
    sqlite3_stmt *statement = inserter->statement;
    va_list arguments;
    va_start(arguments, letters);
    for (int column = 1; letters[column - 1] != '\0'; column++) {
        char letter = letters[column - 1];
        if (letter == 'q')
            sqlite3_bind_int64(statement, column, (int64_t)va_arg(arguments, uint64_t));
        else if (letter == 't')
            sqlite3_bind_text(statement, column, va_arg(arguments, const char *), -1,
                              SQLITE_STATIC);
        else if (letter == 'r')
            sqlite3_bind_double(statement, column, va_arg(arguments, double));
        else
            bind_small(inserter, column, letter, va_arg(arguments, uint32_t));
    }
    va_end(arguments);
    sqlite3_step(statement);
    inserter->code = sqlite3_reset(statement);
}

static void insert_facts(struct inserter *inserter)
{
    struct fact_slot slot;
    for (size_t i = 0; facts_slot(&inserter->heap->facts, i, &slot); i++) {
        if (!*slot.known)
            continue;
        if (slot.kind == FACT_INTEGER)
            insert(inserter, "fact", "tq", slot.key, (uint64_t)*slot.integer);
        else if (slot.kind == FACT_REAL)
            insert(inserter, "fact", "tr", slot.key, *slot.real);
        else
            insert(inserter, "fact", "tt", slot.key, *slot.text);
    }
}

static void insert_types(struct inserter *inserter)
{
    const struct heap *heap = inserter->heap;
    for (uint32_t id = 0; id < heap->types.count; id++) {
        const struct heap_type *type = &heap->types.items[id];
        insert(inserter, "type", "uttoqqqqszq", id, heap_text(heap, type->name),
               heap_text(heap, type->module), type->object, type->tally.count, type->tally.size,
               type->tally.retained, type->tally.native, type->place.file, type->place.line,
               type->replay_failures);
    }
    vec_each (total, &heap->totals)
        insert(inserter, "total", "ttqqqqq", total->grouping, heap_text(heap, total->name),
               total->tally.count, total->tally.size, total->tally.retained, total->tally.native,
               total->tally.native_retained);
}

static void insert_routes(struct inserter *inserter)
{
    const struct routes *routes = &inserter->heap->routes;
    for (uint32_t id = 0; id < routes->list.count; id++) {
        const struct route *route = routes_get(routes, id);
        AUTO_TEXT path = {0};
        routes_append(&path, routes, id);
        insert(inserter, "route", "hhutt", id, route->parent, (uint32_t)route->hop.kind,
               route->hop.text, text_string(&path));
    }
}

static void insert_holders(struct inserter *inserter)
{
    const struct heap *heap = inserter->heap;
    const struct holders *holders = &heap->holders;
    for (uint32_t id = 0; id < holders->list.count; id++) {
        const struct holder *holder = &holders->list.items[id];
        uint32_t above = holder->parent != NONE ? holders->list.items[holder->parent].route : NONE;
        AUTO_TEXT path = {0};
        routes_append(&path, &heap->routes, holder->route);
        const char *name =
            text_string(&path) + routes_shared_length(&heap->routes, holder->route, above);
        struct detail place = heap_detail(heap, holder->place);
        insert(inserter, "holder", "hhthoqqqqqqouozhsz", id, holder->parent, name, holder->route,
               holder->type, holder->count, holder->size, holder->retained, holder->native.bytes,
               holder->entries, holder->folded, holder->form, holder->flags, holder->example,
               holder->detail, holder->referent, place.file, place.line);
    }
    vec_each (owner, &holders->owners)
        insert(inserter, "holder_owner", "hh", owner->holder, owner->owner);
    for (uint32_t id = 0; heap->holder_private != NULL && id < holders->list.count; id++)
        insert(inserter, "holder_private", "hq", id, heap->holder_private[id]);
    vec_each (library, &heap->libraries)
        if (library->holder != NONE)
            insert(inserter, "holder_library", "hs", library->holder, library->path);
    for (uint32_t id = 0; id < heap->threads.count; id++)
        insert(inserter, "holder_thread", "huq", heap->threads.items[id].holder, id,
               heap->threads.items[id].native.bytes);
    vec_each (waste, &heap->waste)
        insert(inserter, "waste", "thuqqu", waste->kind, waste->holder, waste->type, waste->count,
               waste->wasted, waste->example);
    vec_each (row, &heap->mentions)
        insert(inserter, "mention", "huuusu", row->holder, row->rank, row->detail,
               (uint32_t)row->use, row->method, (uint32_t)row->guessed);
}

static void insert_threads(struct inserter *inserter)
{
    const struct heap *heap = inserter->heap;
    for (uint32_t id = 0; id < heap->threads.count; id++) {
        const struct heap_thread *thread = &heap->threads.items[id];
        insert(inserter, "thread", "uqqzsu", id, (uint64_t)thread->interpreter, thread->ident,
               (uint32_t)thread->native_id, thread->name, (uint32_t)thread->has_gil);
    }
    for (uint32_t id = 0; id < heap->frames.count; id++) {
        const struct heap_frame *frame = &heap->frames.items[id];
        insert(inserter, "frame", "uuuz", id, frame->thread, frame->depth, frame->detail);
    }
    vec_each (local, &heap->locals)
        insert(inserter, "frame_local", "usu", local->frame, local->name, local->object);
    vec_each (task, &heap->tasks)
        insert(inserter, "task", "uszz", task->object, task->name, task->coroutine, task->waits_at);
}

static void insert_memory(struct inserter *inserter)
{
    const struct heap *heap = inserter->heap;
    vec_each (row, &heap->ledger)
        insert(inserter, "memory", "tqqq", category_table[row->category].name, row->bytes,
               row->swap, row->shared);
    vec_each (row, &heap->ledger_items)
        insert(inserter, "memory_detail", "tsq", category_table[row->category].name, row->name,
               row->bytes);
    vec_each (row, &heap->size_classes)
        insert(inserter, "size_class", "qqqq", row->block_size, row->pools, row->used,
               row->capacity);
    vec_each (row, &heap->survivors)
        insert(inserter, "survivor", "huqqqu", row->holder, row->type, row->count, row->size,
               row->pinned, row->example);
    vec_each (row, &heap->buckets)
        insert(inserter, "native_block", "qqq", row->least_size, row->count, row->bytes);
    for (uint32_t id = 0; id < heap->traces.count; id++)
        insert(inserter, "trace", "uqq", id, heap->traces.items[id].count,
               heap->traces.items[id].size);
    vec_each (row, &heap->trace_frames)
        insert(inserter, "trace_frame", "uusu", row->trace, row->depth, row->file, row->line);
}

static void insert_watch(struct inserter *inserter)
{
    const struct heap *heap = inserter->heap;
    for (uint32_t id = 0; id < heap->watched.count; id++) {
        const struct heap_watched *row = &heap->watched.items[id];
        insert(inserter, "watched", "uuqhuqr", id, row->object, heap->address[row->object],
               heap->holders.of_node[row->object], (uint32_t)row->measure, (uint64_t)row->change,
               row->seconds);
    }
    vec_each (row, &heap->writers)
        insert(inserter, "writer", "uuqq", row->watched, row->stack, row->writes,
               (uint64_t)row->net);
    vec_each (row, &heap->writer_frames)
        insert(inserter, "writer_frame", "uuu", row->stack, row->depth, row->detail);
    vec_each (row, &heap->sampled)
        insert(inserter, "holder_sample", "huqqq", row->holder, row->trace, row->samples,
               row->count, row->size);
}

int snapshot_insert_small_tables(const struct heap *heap, sqlite3 *database)
{
    struct inserter inserter = {.heap = heap, .database = database};
    insert_facts(&inserter);
    for (uint32_t id = 1; id < intern_count(&heap->details); id++) {
        struct detail detail = heap_detail(heap, id);
        insert(&inserter, "detail", "ussz", id, detail.name, detail.file, detail.line);
    }
    insert_types(&inserter);
    insert_routes(&inserter);
    insert_holders(&inserter);
    insert_threads(&inserter);
    insert_memory(&inserter);
    insert_watch(&inserter);
    sqlite3_finalize(inserter.statement);
    return inserter.code;
}
