#include "analyzer/wording/ledger_details.h"

#include "schema/read/native.h"
#include "schema/read/types.h"

/* In brief, a table has this many rows, and explains at least this part of RSS and this much. */
#define BRIEF_ROWS 5
#define LEAST_SHARE 50
#define LEAST_BYTES ((int64_t)MIB)

#define ONE(category) (1U << (category))
#define C_MEMORY                                                                                   \
    (ONE(CATEGORY_MALLOC_OTHER) | ONE(CATEGORY_POOL_OTHER) | ONE(CATEGORY_OTHER_MALLOC) |          \
     ONE(CATEGORY_ANONYMOUS))

static void add_survivors(struct section *section, struct snapshot *snapshot, size_t limit)
{
    AUTO_VEC vec_survivor_rows rows = snapshot_survivors(snapshot);
    vec_each (row, &rows) {
        if (!section_has_room(section, limit))
            continue;
        cell_integer(section, row->pinned);
        cell_integer(section, row->count);
        cell_integer(section, row->size);
        cell_text(section, row->type);
        cell_text(section, row->pattern);
    }
}

static void add_size_classes(struct section *section, struct snapshot *snapshot, size_t limit)
{
    AUTO_VEC vec_size_class_rows rows = snapshot_size_classes(snapshot);
    vec_each (row, &rows) {
        if (!section_has_room(section, limit))
            continue;
        cell_integer(section, row->block_size);
        cell_integer(section, row->pools);
        cell_integer(section, row->used);
        cell_integer(section, row->capacity);
        cell_integer(section, (row->capacity - row->used) * row->block_size);
        cell_integer(section, 100 * row->used / MAX(row->capacity, 1));
    }
}

static void add_native_owners(struct section *section, struct snapshot *snapshot, size_t limit)
{
    AUTO_VEC vec_total_rows rows = snapshot_totals(snapshot, "type", TOTALS_BY_NATIVE);
    vec_each (row, &rows) {
        if (row->native == 0 || !section_has_room(section, limit))
            continue;
        cell_integer(section, row->native);
        cell_integer(section, row->count);
        cell_text(section, row->name);
    }
}

static void add_libraries(struct section *section, struct snapshot *snapshot, size_t limit)
{
    AUTO_VEC vec_unheld_rows rows = snapshot_unheld(snapshot);
    vec_each (row, &rows) {
        if (!section_has_room(section, limit))
            continue;
        cell_integer(section, row->bytes);
        cell_text(section, row->name);
        cell_text_if_any(section, row->path);
        cell_text(section, *row->path != '\0' ? row->path : "no known library");
        cell_boolean(section, row->estimated);
        cell_text_if_any(section, row->estimated ? "estimated" : "");
    }
}

static void add_native_blocks(struct section *section, struct snapshot *snapshot, size_t limit)
{
    AUTO_VEC vec_native_block_rows rows = snapshot_native_blocks(snapshot);
    vec_each (row, &rows) {
        if (!section_has_room(section, limit))
            continue;
        cell_integer(section, row->bytes);
        cell_integer(section, row->count);
        cell_integer(section, row->least_size);
        cell_integer(section, 2 * row->least_size);
    }
}

static void add_mappings(struct section *section, struct snapshot *snapshot, size_t limit,
                         bool of_files)
{
    AUTO_VEC vec_mapping_rows rows = snapshot_mappings(snapshot);
    vec_each (row, &rows) {
        if ((row->category == CATEGORY_FILES) != of_files || !section_has_room(section, limit))
            continue;
        cell_integer(section, row->bytes);
        if (!of_files)
            cell_text(section, category_table[row->category].name);
        cell_text(section, row->name);
    }
}

static void add_files(struct section *section, struct snapshot *snapshot, size_t limit)
{
    add_mappings(section, snapshot, limit, true);
}

static void add_other_mappings(struct section *section, struct snapshot *snapshot, size_t limit)
{
    add_mappings(section, snapshot, limit, false);
}

struct breakdown {
    const char *key;
    const char *title;
    unsigned categories; /* those that it explains */
    void (*add_rows)(struct section *section, struct snapshot *snapshot, size_t limit);
    struct column columns[8];
};

static const struct breakdown breakdowns[] = {
    {"survivors",
     "Objects that keep nearly empty arenas from being freed",
     ONE(CATEGORY_POOL_FREE),
     add_survivors,
     {{"pinned", "PINNED", UNIT_BYTES, false},
      {"count", "COUNT", UNIT_COUNT, false},
      {"size", "SIZE", UNIT_BYTES, false},
      {"type", "TYPE", UNIT_PLAIN, false},
      {"holder", "HOLDER", UNIT_PLAIN, false}}},
    {"size_classes",
     "Pools of small blocks that are in use, those with the most room first",
     ONE(CATEGORY_POOL_FREE),
     add_size_classes,
     {{"block_size", "BLOCK", UNIT_BYTES, false},
      {"pools", "POOLS", UNIT_COUNT, false},
      {"used", "IN USE", UNIT_COUNT, false},
      {"capacity", "CAPACITY", UNIT_COUNT, false},
      {"free", "FREE", UNIT_BYTES, false},
      {"occupancy_percent", "% FULL", UNIT_COUNT, false}}},
    {"native_owners",
     "C memory and mapped pages that are inferred to be objects', by type",
     C_MEMORY | ONE(CATEGORY_FILES),
     add_native_owners,
     {{"native", "NATIVE", UNIT_BYTES, false},
      {"count", "COUNT", UNIT_COUNT, false},
      {"type", "TYPE", UNIT_PLAIN, false}}},
    {"libraries",
     "C memory that no object holds, by the library that it points into",
     C_MEMORY,
     add_libraries,
     {{"bytes", "RESIDENT", UNIT_BYTES, false},
      {"holder", "HOLDER", UNIT_PLAIN, false},
      {"path", NULL, UNIT_PLAIN, false},
      {NULL, "LIBRARY", UNIT_PLAIN, false},
      {"estimated", NULL, UNIT_PLAIN, false},
      {NULL, "NOTE", UNIT_PLAIN, true}}},
    {"native_blocks",
     "malloc's blocks that are no object's, by size",
     ONE(CATEGORY_MALLOC_OTHER),
     add_native_blocks,
     {{"bytes", "BYTES", UNIT_BYTES, false},
      {"count", "BLOCKS", UNIT_COUNT, false},
      {"least_size", "FROM", UNIT_BYTES, false},
      {"below_size", "BELOW", UNIT_BYTES, false}}},
    {"files",
     "Mapped files",
     ONE(CATEGORY_FILES),
     add_files,
     {{"bytes", "RESIDENT", UNIT_BYTES, false}, {"name", "FILE", UNIT_PLAIN, false}}},
    {"mappings",
     "Other mappings",
     ONE(CATEGORY_ANONYMOUS) | ONE(CATEGORY_UNEXPLAINED),
     add_other_mappings,
     {{"bytes", "RESIDENT", UNIT_BYTES, false},
      {"category", "CATEGORY", UNIT_PLAIN, false},
      {"name", "MAPPING", UNIT_PLAIN, false}}},
};

static bool matters(const struct breakdown *breakdown, const struct residence *residence)
{
    int64_t bytes = 0;
    for (enum category category = 0; category < CATEGORY_COUNT; category++)
        bytes += breakdown->categories & ONE(category) ? residence->bytes[category] : 0;
    return bytes >= MAX(residence->total / LEAST_SHARE, LEAST_BYTES);
}

void list_ledger_details(struct answer *answer, struct snapshot *snapshot,
                         const struct residence *residence, bool brief, size_t limit)
{
    for (size_t i = 0; i < COUNT_OF(breakdowns); i++) {
        const struct breakdown *breakdown = &breakdowns[i];
        if (brief && !matters(breakdown, residence))
            continue;
        answer_break(answer);
        struct section *section = answer_section(answer, breakdown->key, breakdown->columns);
        breakdown->add_rows(section, snapshot, brief ? BRIEF_ROWS : limit);
        section->title = !brief || section_row_count(section) > 0 ? breakdown->title : NULL;
    }
}
