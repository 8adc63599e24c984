#include "schema/btree.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "common/file.h"
#include "schema/sqlite_header.h"

#define PAGE ((uint64_t)BTREE_PAGE_BYTES)
#define BATCH_PAGES 510
#define LEAST_DIRECT MIB
/* SQLite never uses the page that has the bytes it locks, at 1 GiB. */
#define LOCK_PAGE (GIB / PAGE + 1)
/* How much of a table's row stays in its leaf, before the rest goes to overflow pages. */
#define MOST_LOCAL (PAGE - 35)
#define LEAST_LOCAL ((PAGE - 12) * 32 / 255 - 23)
#define RECORD_BYTES (1 + BTREE_MAX_COLUMNS * 9 + 8)

enum page_kind {
    INDEX_INTERIOR = 2,
    TABLE_INTERIOR = 5,
    INDEX_LEAF = 10,
    TABLE_LEAF = 13,
};

static void put_big_endian(uint8_t *at, uint64_t value, unsigned bytes)
{
    for (unsigned i = 0; i < bytes; i++)
        at[i] = (uint8_t)(value >> 8 * (bytes - 1 - i));
}

/* For values below 2^56. */
static inline size_t put_varint(uint8_t *at, uint64_t value)
{
    size_t length = (size_t)(63 - __builtin_clzll(value | 1)) / 7 + 1;
    at[length - 1] = value & 0x7f;
    for (size_t i = length - 1; i-- > 0;)
        at[i] = (uint8_t)((value >>= 7) | 0x80);
    return length;
}

/* May write up to 8 bytes past the record's end. */
static inline size_t put_record(uint8_t *record, const int64_t *columns, size_t count)
{
    static const uint8_t serial_types[] = {0, 1, 2, 3, 4, 5, 5, 6, 6};
    static const uint8_t widths[] = {0, 1, 2, 3, 4, 6, 6, 8, 8};
    while (count > 1 && columns[count - 1] == BTREE_NULL)
        count--;
    uint8_t *body = record + 1 + count;
    record[0] = (uint8_t)(1 + count);
    for (size_t i = 0; i < count; i++) {
        int64_t value = columns[i];
        if (value == BTREE_NULL || (uint64_t)value <= 1) {
            record[1 + i] = value == BTREE_NULL ? 0 : (uint8_t)(8 + value);
            continue;
        }
        unsigned bytes = (unsigned)(71 - __builtin_clrsbll(value)) / 8;
        uint64_t big_endian = __builtin_bswap64((uint64_t)value << (64 - 8 * widths[bytes]));
        memcpy(body, &big_endian, sizeof big_endian);
        record[1 + i] = serial_types[bytes];
        body += widths[bytes];
    }
    return (size_t)(body - record);
}

static void write_bytes(struct btree_file *file, const void *bytes, uint64_t length,
                        uint64_t offset)
{
    if (file->code != 0 || length == 0)
        return;
    /* Some file systems turn direct writes down only when they come. */
    bool is_batch = length >= LEAST_DIRECT && (uintptr_t)bytes % PAGE == 0 && file->direct_fd >= 0;
    if (is_batch && file_write_at(file->direct_fd, bytes, length, offset))
        return;
    if (!file_write_at(file->fd, bytes, length, offset))
        file->code = errno;
}

/* The number of the page that was reserved as this one, counting from 0. */
static uint32_t page_number(uint64_t reserved)
{
    return (uint32_t)(reserved + 1 + (reserved + 1 >= LOCK_PAGE));
}

static void write_pages(struct btree_file *file, const uint8_t *pages, uint64_t first,
                        uint64_t count)
{
    uint64_t before_lock = first + 1 < LOCK_PAGE ? MIN(count, LOCK_PAGE - 1 - first) : 0;
    write_bytes(file, pages, before_lock * PAGE, first * PAGE);
    write_bytes(file, pages + before_lock * PAGE, (count - before_lock) * PAGE,
                (first + before_lock + 1) * PAGE);
}

static bool is_interior(const struct btree_level *level)
{
    return level->kind < INDEX_LEAF;
}

static uint32_t header_bytes(const struct btree_level *level)
{
    return is_interior(level) ? 12 : 8;
}

static uint8_t *current_page(const struct btree_level *level)
{
    return level->batch + level->batched * PAGE;
}

static void flush(struct btree_file *file, struct btree_level *level)
{
    uint64_t first = atomic_fetch_add(&file->pages, level->batched);
    write_pages(file, level->batch, first, level->batched);
    for (uint32_t i = 0; i < level->batched; i++)
        vec_push(&level->children, page_number(first + i));
    level->batched = 0;
}

/* `right` is an interior page's last child. */
static void close_page(struct btree_level *level, const uint8_t *right)
{
    uint8_t *page = current_page(level);
    uint32_t pointers_end = header_bytes(level) + 2 * level->cells;
    if (is_interior(level))
        memmove(page + 8, right, 4);
    memset(page, 0, 8);
    memset(page + pointers_end, 0, level->content - pointers_end);
    page[0] = level->kind;
    put_big_endian(page + 3, level->cells, 2);
    put_big_endian(page + 5, level->content, 2);
    level->batched++;
    level->cells = 0;
    level->content = PAGE;
}

/* A table's leaf keeps its rows, and its last rowid separates it from the next. Any other page
 * gives up its last cell: the key goes up a level, and the child becomes the page's last. */
static void split(struct btree *tree, struct btree_level *level)
{
    const uint8_t *last = current_page(level) + level->content;
    uint8_t rowid[9];
    const uint8_t *key = rowid;
    size_t length = put_varint(rowid, (uint64_t)tree->last_rowid);
    if (level->kind != TABLE_LEAF) {
        key = last + (is_interior(level) ? 4 : 0);
        length = level->last_length - (size_t)(key - last);
        level->cells--;
        level->content += level->last_length;
    }
    vec_push(&level->separators, (uint8_t)length);
    for (size_t i = 0; i < length; i++)
        vec_push(&level->separators, key[i]);
    close_page(level, last);
    if (level->batched == BATCH_PAGES)
        flush(tree->file, level);
}

/* Returns where to put a cell of this length. A cell takes at least four bytes. */
static inline uint8_t *add_cell(struct btree *tree, struct btree_level *level, size_t length)
{
    if (header_bytes(level) + 2 * (level->cells + 1) + MAX(length, 4) > level->content)
        split(tree, level);
    uint8_t *page = current_page(level);
    level->content -= (uint32_t)MAX(length, 4);
    level->last_length = (uint32_t)length;
    put_big_endian(page + header_bytes(level) + 2 * (size_t)level->cells++, level->content, 2);
    return page + level->content;
}

static struct btree_level new_level(uint8_t kind)
{
    uint8_t *block = NEW_ARRAY(NULL, uint8_t, (BATCH_PAGES + 1) * PAGE);
    uint8_t *aligned = block + (PAGE - (uintptr_t)block % PAGE) % PAGE;
    return (struct btree_level){kind, block, aligned, .content = PAGE};
}

void btree_start(struct btree *tree, struct btree_file *file, uint32_t root, bool is_index)
{
    *tree = (struct btree){file, root, new_level(is_index ? INDEX_LEAF : TABLE_LEAF), 0};
}

/* Returns the first page's number. */
static uint32_t write_overflow(struct btree_file *file, const uint8_t *bytes, size_t length)
{
    uint64_t count = (length + PAGE - 5) / (PAGE - 4);
    uint64_t first = atomic_fetch_add(&file->pages, count);
    AUTO_FREE uint8_t *pages = NEW_ARRAY(NULL, uint8_t, count * PAGE);
    for (uint64_t i = 0, at = 0; i < count; i++, at += PAGE - 4) {
        put_big_endian(pages + i * PAGE, i + 1 < count ? page_number(first + i + 1) : 0, 4);
        memcpy(pages + i * PAGE + 4, bytes + at, MIN(PAGE - 4, length - at));
    }
    write_pages(file, pages, first, count);
    return page_number(first);
}

static inline void add_record(struct btree *tree, int64_t rowid, const uint8_t *record,
                              size_t length)
{
    uint8_t head[18];
    size_t head_length = put_varint(head, length);
    head_length += put_varint(head + head_length, (uint64_t)rowid);
    size_t local = length;
    if (length > MOST_LOCAL) {
        local = LEAST_LOCAL + (length - LEAST_LOCAL) % (PAGE - 4);
        local = local <= MOST_LOCAL ? local : LEAST_LOCAL;
    }
    uint8_t *cell = add_cell(tree, &tree->leaves, head_length + local + (local < length ? 4 : 0));
    memcpy(cell, head, head_length);
    memcpy(cell + head_length, record, local);
    if (local < length)
        put_big_endian(cell + head_length + local,
                       write_overflow(tree->file, record + local, length - local), 4);
    tree->last_rowid = rowid;
}

void btree_add_row(struct btree *tree, int64_t rowid, const int64_t *columns, size_t count)
{
    uint8_t record[RECORD_BYTES];
    add_record(tree, rowid, record, put_record(record, columns, count));
}

void btree_add_entry(struct btree *tree, const int64_t *columns, size_t count)
{
    uint8_t record[RECORD_BYTES];
    size_t length = put_record(record, columns, count);
    uint8_t *cell = add_cell(tree, &tree->leaves, (length < 0x80 ? 1 : 2) + length);
    memcpy(cell + put_varint(cell, length), record, length);
}

void btree_add_text(struct btree *tree, int64_t rowid, const char *text, size_t length)
{
    AUTO_FREE uint8_t *record = NEW_ARRAY(NULL, uint8_t, length + 11);
    record[0] = (uint8_t)(2 + put_varint(record + 2, 2 * length + 13));
    memcpy(record + record[0], text, length);
    add_record(tree, rowid, record, record[0] + length);
}

void btree_add_real(struct btree *tree, int64_t rowid, double real)
{
    uint8_t record[11] = {3, 0, 7};
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    put_big_endian(record + 3, bits, sizeof bits);
    add_record(tree, rowid, record, sizeof record);
}

static void free_level(struct btree_level *level)
{
    memory_free(level->block);
    vec_free(&level->children);
    vec_free(&level->separators);
}

void btree_finish(struct btree *tree)
{
    struct btree_level level = tree->leaves;
    uint8_t kind = level.kind == TABLE_LEAF ? TABLE_INTERIOR : INDEX_INTERIOR;
    uint8_t child[4] = {0};
    for (close_page(&level, child); level.separators.count > 0; close_page(&level, child)) {
        flush(tree->file, &level);
        struct btree_level above = new_level(kind);
        const uint8_t *key = level.separators.items;
        for (size_t i = 0; i + 1 < level.children.count; i++, key += 1 + *key) {
            uint8_t *cell = add_cell(tree, &above, 4 + (size_t)*key);
            put_big_endian(cell, level.children.items[i], 4);
            memcpy(cell + 4, key + 1, *key);
        }
        put_big_endian(child, *vec_last(&level.children), 4);
        free_level(&level);
        level = above;
    }
    write_bytes(tree->file, level.batch, PAGE, (tree->root - 1) * PAGE);
    free_level(&level);
}

void btree_file_start(struct btree_file *file, int fd, const void *database, uint64_t length)
{
    *file = (struct btree_file){.fd = fd, .pages = length / PAGE - (length / PAGE >= LOCK_PAGE)};
    char name[32];
    snprintf(name, sizeof name, "/proc/self/fd/%d", fd);
    file->direct_fd = open(name, O_WRONLY | O_DIRECT | O_CLOEXEC);
    write_bytes(file, database, length, 0);
}

int btree_file_finish(struct btree_file *file)
{
    uint8_t count[4];
    put_big_endian(count, page_number(file->pages - 1), sizeof count);
    write_bytes(file, count, sizeof count, HEADER_PAGE_COUNT);
    file_close(&file->direct_fd);
    return file->code;
}
