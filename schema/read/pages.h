/* Reads the rows of a table of integers straight from its b-tree's pages, in SQLite's documented
 * file format. That takes a tenth of the time that the library does, and any number of threads.
 *
 * The pages may hold anything. No read leaves the cursor's buffers, and every page that is entered
 * leads to a row; so a caller that insists on rising keys ends within the size of the file. */
#ifndef SCHEMA_READ_PAGES_H
#define SCHEMA_READ_PAGES_H

#include <endian.h>
#include <string.h>

#include "common/base.h"

/* In a row, this stands for NULL. */
#define PAGES_NULL INT64_MIN
#define PAGES_MOST_COLUMNS 12
#define PAGES_LAYOUT_BITS 7
/* 2^64 over the golden ratio: the top bits of a product with it depend on all the others. */
#define PAGES_SPREAD 0x9e3779b97f4a7c15U
/* SQLite's own limit. */
#define PAGES_MOST_DEPTH 20

struct page_file {
    const uint8_t *bytes; /* all of it, or NULL to read `fd` */
    int fd;
    uint32_t page_size;
    uint32_t page_count;
};

struct page_level {
    const uint8_t *page;
    const uint8_t *offsets; /* of its cells */
    uint32_t cell_count;
    uint32_t next; /* a leaf's next cell, or the child of an interior page that is being read */
    uint8_t *copy; /* where an interior page is kept */
};

/* Where a column is in a row, and how its bytes become a number without a branch. */
struct row_field {
    int64_t mask;
    int64_t constant;
    uint8_t offset;
    uint8_t shift;
};

/* What a row's header says. Working that out costs more than the rest, and a table has only a few
 * dozen different ones that are common. */
struct row_layout {
    uint64_t header[2]; /* with zeros after it */
    uint32_t length;    /* of the row; 0 unless it is one of integers and NULLs */
    struct row_field fields[PAGES_MOST_COLUMNS];
};

struct page_cursor {
    const struct page_file *file;
    bool has_rowid;
    bool is_malformed;
    int code; /* the errno value of a read that failed */
    struct page_level leaf;
    struct page_level above[PAGES_MOST_DEPTH];
    uint32_t depth;  /* how many of those are in use */
    bool must_enter; /* the lowest one's child */
    uint8_t *window; /* pages that were read together */
    uint32_t window_first;
    uint32_t window_count;
    struct row_layout *layouts; /* by a hash of their headers */
};

/* Starts before the first row whose key, the rowid or else the first column, is at least `key`.
 * Close the cursor whatever becomes of it. */
void pages_open(struct page_cursor *cursor, const struct page_file *file, uint32_t root,
                bool has_rowid, int64_t key);
void pages_close(struct page_cursor *cursor);

/* The rest is here so that each caller's copy decodes only the columns that it uses. */

/* The next row's cell when the leaf has no more, or NULL. */
const uint8_t *pages_advance(struct page_cursor *cursor);

/* A cell's offset is cut to its page, which has room after it for the longest row. */
static inline const uint8_t *pages_cell(const struct page_cursor *cursor,
                                        const struct page_level *level, uint32_t index)
{
    const uint8_t *offset = level->offsets + 2 * (size_t)index;
    return level->page + MIN((uint32_t)offset[0] << 8 | offset[1], cursor->file->page_size);
}

/* The ninth byte is not special here: no rowid of ours is that long. */
static inline const uint8_t *pages_varint(const uint8_t *at, int64_t *value)
{
    uint64_t sum = *at & 0x7f;
    for (int length = 1; *at++ >= 0x80 && length < 9; length++)
        sum = sum << 7 | (*at & 0x7f);
    *value = (int64_t)sum;
    return at;
}

/* Fills the layout from its header. */
void pages_learn_layout(struct row_layout *layout);

/* A row of so few integers has under 128 bytes, so its lengths and serial types take a byte each
 * and it never overflows its page. Returns false for any other row. */
static inline __attribute__((always_inline)) bool
pages_decode(struct page_cursor *cursor, const uint8_t *cell, int64_t *columns, uint32_t count)
{
    int64_t rowid = 0;
    const uint8_t *record = cursor->has_rowid ? pages_varint(cell + 1, &rowid) : cell + 1;
    uint64_t header[2];
    if (record[0] > PAGES_MOST_COLUMNS + 1)
        return false;
    /* Sixteen bytes from anywhere in this have so many ones, and then zeros. */
    static const uint8_t ones[2 * sizeof header] = {255, 255, 255, 255, 255, 255, 255, 255,
                                                    255, 255, 255, 255, 255, 255, 255, 255};
    uint64_t mask[2];
    memcpy(mask, ones + sizeof header - record[0], sizeof mask);
    memcpy(header, record, sizeof header);
    uint64_t low = header[0] & mask[0];
    uint64_t high = header[1] & mask[1];

    struct row_layout *layout =
        &cursor->layouts[(low ^ high << 4) * PAGES_SPREAD >> (64 - PAGES_LAYOUT_BITS)];
    if (layout->header[0] != low || layout->header[1] != high) {
        layout->header[0] = low;
        layout->header[1] = high;
        pages_learn_layout(layout);
    }
    if (layout->length == 0 || layout->length != cell[0])
        return false;
#pragma GCC unroll 12
    for (uint32_t i = 0; i < count; i++) {
        const struct row_field *field = &layout->fields[i];
        uint64_t bytes;
        memcpy(&bytes, record + field->offset, sizeof bytes);
        columns[i] = ((int64_t)be64toh(bytes) >> field->shift & field->mask) | field->constant;
    }
    if (cursor->has_rowid)
        columns[0] = rowid;
    return true;
}

/* Gives the next row's first `count` columns, of which the first is the rowid if it has one.
 * Returns false at the end, and where the cursor has failed. */
static inline __attribute__((always_inline)) bool pages_next(struct page_cursor *cursor,
                                                             int64_t *columns, uint32_t count)
{
    const uint8_t *cell = cursor->leaf.next < cursor->leaf.cell_count
                              ? pages_cell(cursor, &cursor->leaf, cursor->leaf.next++)
                              : pages_advance(cursor);
    if (cell == NULL)
        return false;
    if (pages_decode(cursor, cell, columns, count))
        return true;
    cursor->is_malformed = true;
    return false;
}

#endif
