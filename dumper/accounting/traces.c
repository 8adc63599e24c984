#include "dumper/accounting/traces.h"

#include "dumper/cpython/scalars.h"
#include "dumper/discover/fields.h"

/* An entry is a link, a hash, a key and a value. A traceback is a hash, a count and packed frames,
 * the innermost first. A trace is a size and a traceback. */
enum {
    TABLE_BUCKETS = 16,
    TABLE_KEY_SIZE = 24, /* where keys and values are in the entry itself */
    ENTRY_KEY = 16,
    TRACEBACK_COUNT = 8,
    TRACEBACK_FRAMES = 12,
    FRAME_LINE = 8,
    FRAME_SIZE = 12,
};

#define MAX_FRAMES 1024
#define ENTRIES_CHECKED 4

struct table {
    const uint8_t *buckets;
    uint64_t bucket_count;
    uint64_t entries;
    uint64_t value_offset;
    uint64_t next_bucket;
    uint64_t entry;
};

struct reader {
    const struct python *python;
    const struct inventory *inventory;
    const struct blocks *blocks;
    struct labels *labels;
    struct heap *heap;
    struct traces_cost *cost;
    struct map tables; /* those read */
    struct map trace_of;
};

static struct table table_open(const struct python *python, uint64_t address)
{
    /* The first two words changed places when keys and values became pointers. */
    bool is_inline = python->layout->has_inline_hash_entries;
    struct table table = {
        .bucket_count = python_word(python, address + (is_inline ? 0 : WORD)),
        .entries = python_word(python, address + (is_inline ? WORD : 0)),
        .value_offset =
            ENTRY_KEY + (is_inline ? python_word(python, address + TABLE_KEY_SIZE) : WORD),
    };
    uint64_t buckets = python_word(python, address + TABLE_BUCKETS);
    /* A table is never more than half full, and shrinks when it is a tenth. */
    if (table.bucket_count >= 16 && (table.bucket_count & (table.bucket_count - 1)) == 0 &&
        table.entries <= table.bucket_count && table.bucket_count / 64 <= table.entries &&
        space_has_data(&python->space, buckets))
        table.buckets = python_array(python, buckets, table.bucket_count, WORD);
    return table;
}

/* Moves to the next entry. The count bounds a chain that loops. */
static bool table_next(const struct python *python, struct table *table)
{
    if (table->buckets == NULL || table->entries-- == 0)
        return false;
    table->entry = table->entry != 0 ? python_word(python, table->entry) : 0;
    while (table->entry == 0 && table->next_bucket < table->bucket_count)
        table->entry = load_word(table->buckets + table->next_bucket++ * WORD);
    return table->entry != 0;
}

static uint64_t value_of(const struct python *python, const struct table *table)
{
    uint64_t at = table->entry + table->value_offset;
    return python->layout->has_inline_hash_entries ? at : python_word(python, at);
}

static uint64_t frame_count(const struct python *python, uint64_t traceback)
{
    return (uint16_t)python_u32(python, traceback + TRACEBACK_COUNT);
}

/* A frame's file is a str or, from 3.15, a C string. */
static bool is_file_name(const struct python *python, uint64_t name)
{
    struct str str;
    if (python->layout->has_text_trace_files)
        return *python_string(python, name, PAGE_BYTES) > ' ';
    return str_read(python, name, &str);
}

static bool is_table_of_traces(const struct inventory *inventory, uint64_t address)
{
    const struct python *python = inventory->python;
    struct table table = table_open(python, address);
    int checked = 0;
    for (; checked < ENTRIES_CHECKED && table_next(python, &table); checked++) {
        uint64_t trace = value_of(python, &table);
        uint64_t traceback = python_word(python, trace + WORD);
        if (python_word(python, trace) >> ARCH_ADDRESS_BITS != 0 ||
            !space_has_data(&python->space, traceback) ||
            inventory_id(inventory, traceback) != NONE || frame_count(python, traceback) == 0 ||
            !is_file_name(python, python_word(python, traceback + TRACEBACK_FRAMES)))
            return false;
    }
    return checked > 0;
}

/* With its overhead, as the ledger counts it. */
static void count_block(struct reader *reader, uint64_t start)
{
    if (!address_set_has(&reader->blocks->starts, start) ||
        !address_set_add(&reader->cost->blocks, start))
        return;
    struct block block = blocks_get(reader->blocks, start);
    reader->cost->bytes[block.allocator->in_use] += block.size + block.allocator->overhead;
}

static uint32_t trace_for(struct reader *reader, uint64_t traceback)
{
    const struct python *python = reader->python;
    struct heap *heap = reader->heap;
    uint32_t *id = map_entry(&reader->trace_of, traceback);
    if (*id != NONE)
        return *id;
    *id = (uint32_t)heap->traces.count;
    count_block(reader, traceback);
    vec_push(&heap->traces, (struct heap_trace){0});
    for (uint32_t depth = 0; depth < MIN(frame_count(python, traceback), MAX_FRAMES); depth++) {
        uint64_t frame = traceback + TRACEBACK_FRAMES + (uint64_t)depth * FRAME_SIZE;
        uint64_t name = python_word(python, frame);
        if (!is_file_name(python, name))
            break;
        uint32_t file = python->layout->has_text_trace_files ? labels_c_string(reader->labels, name)
                                                             : labels_str(reader->labels, name);
        vec_push(
            &heap->trace_frames,
            (struct heap_trace_frame){*id, depth, file, python_u32(python, frame + FRAME_LINE)});
    }
    return *id;
}

/* An object starts a block, or follows its own header. */
static void mark_object(struct reader *reader, uint64_t block, uint32_t trace)
{
    for (uint64_t header = 0; header <= 4 * WORD; header += 2 * WORD) {
        uint32_t id = inventory_id(reader->inventory, block + header);
        if (id != NONE) {
            if (inventory_type(reader->inventory, reader->heap, id)->header_size == header)
                reader->heap->trace[id] = trace + 1;
            return;
        }
    }
}

static void read_traces(struct reader *reader, uint64_t address)
{
    const struct python *python = reader->python;
    struct heap *heap = reader->heap;
    if (map_get(&reader->tables, address) != NONE)
        return;
    *map_entry(&reader->tables, address) = 0;
    count_block(reader, python_word(python, address + TABLE_BUCKETS));
    if (heap->trace == NULL)
        heap->trace = NEW_ARRAY(heap->budget, uint32_t, heap->count);
    for (struct table table = table_open(python, address); table_next(python, &table);) {
        uint64_t value = value_of(python, &table);
        uint32_t trace = trace_for(reader, python_word(python, value + WORD));
        count_block(reader, table.entry);
        count_block(reader, value);
        heap->traces.items[trace].count++;
        heap->traces.items[trace].size += python_word(python, value);
        mark_object(reader, python_word(python, table.entry + ENTRY_KEY), trace);
    }
}

/* Blocks that extensions report, such as numpy's buffers, are in a table for each domain. */
static void try_table(void *context, uint64_t address)
{
    struct reader *reader = context;
    const struct python *python = reader->python;
    if (is_table_of_traces(reader->inventory, address)) {
        read_traces(reader, address);
        return;
    }
    struct table domains = table_open(python, address);
    for (int i = 0; i < 64 && table_next(python, &domains); i++)
        if (python_word(python, domains.entry + ENTRY_KEY) <= UINT32_MAX &&
            is_table_of_traces(reader->inventory, value_of(python, &domains)))
            read_traces(reader, value_of(python, &domains));
}

/* No exported symbol leads to the tables, and their place in the runtime moves. They are the hash
 * tables that Python's static data points to and whose values lead to frames. */
struct traces_cost traces_record(const struct inventory *inventory, const struct blocks *blocks,
                                 struct labels *labels, struct heap *heap)
{
    struct traces_cost cost = {0};
    address_set_init(&cost.blocks, inventory->image);
    struct reader reader = {
        inventory->python, inventory, blocks, labels, heap, &cost, .trace_of.budget = heap->budget};
    heap->traces.budget = heap->trace_frames.budget = heap->budget;
    const struct binary *binary = python_binary(inventory->python);
    if (binary != NULL)
        fields_scan_binary(inventory->image, binary, try_table, &reader);
    facts_set(&heap->facts, tracemalloc, reader.tables.count > 0);
    map_free(&reader.tables);
    map_free(&reader.trace_of);
    return cost;
}
