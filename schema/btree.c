#include "schema/btree.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "common/file.h"
#include "schema/sqlite_header.h"

#define PAGE ((uint64_t)BTREE_PAGE_BYTES)
/* Less a page for the block's header, and one to align it. */
#define BATCH_PAGES (BTREE_PART_BYTES / PAGE - 2)
#define LEAST_DIRECT (256 * KIB)
/* SQLite never uses the page that has the bytes it locks, at 1 GiB. */
#define LOCK_PAGE (GIB / PAGE + 1)
/* How much of a table's row stays in its leaf, before the rest goes to overflow pages. */
#define MOST_LOCAL (PAGE - 35)
#define LEAST_LOCAL ((PAGE - 12) * 32 / 255 - 23)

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

static bool is_interior(const struct btree *tree)
{
    return tree->kind < INDEX_LEAF;
}

static size_t header_bytes(const struct btree *tree)
{
    return is_interior(tree) ? 12 : 8;
}

static uint8_t *current_page(const struct btree *tree)
{
    return tree->batch + tree->batched * PAGE;
}

static void flush(struct btree *tree)
{
    uint64_t first = atomic_fetch_add(&tree->file->pages, tree->batched);
    write_pages(tree->file, tree->batch, first, tree->batched);
    for (uint32_t i = 0; i < tree->batched; i++)
        vec_push(&tree->written.numbers, page_number(first + i));
    tree->batched = 0;
}

static void open_page(struct btree *tree)
{
    if (tree->batched == BATCH_PAGES)
        flush(tree);
    tree->pointer = current_page(tree) + header_bytes(tree);
    tree->room = PAGE - header_bytes(tree);
    tree->content = tree->cells + sizeof tree->cells;
}

/* `right` is an interior page's last child. */
static void close_page(struct btree *tree, const uint8_t *right)
{
    uint8_t *page = current_page(tree);
    size_t content = (size_t)(tree->content - tree->cells) - BTREE_MARGIN;
    memset(page, 0, 8);
    page[0] = tree->kind;
    put_big_endian(page + 3, ((size_t)(tree->pointer - page) - header_bytes(tree)) / 2, 2);
    put_big_endian(page + 5, content, 2);
    if (is_interior(tree))
        memcpy(page + 8, right, 4);
    memset(tree->pointer, 0, (size_t)(page + content - tree->pointer));
    memcpy(page + content, tree->content, PAGE - content);
    tree->batched++;
}

static void add_separator(struct btree *tree, const uint8_t *key, size_t length)
{
    vec_push(&tree->written.separators, (uint8_t)length);
    for (size_t i = 0; i < length; i++)
        vec_push(&tree->written.separators, key[i]);
}

/* A table's leaf keeps its rows, and its last rowid separates it from the next. */
static void separate_by_rowid(struct btree *tree)
{
    uint8_t rowid[VARINT_MAX_BYTES];
    const uint8_t *key = record_put_varint(rowid + sizeof rowid, (uint64_t)tree->last_rowid);
    add_separator(tree, key, (size_t)(rowid + sizeof rowid - key));
}

/* Any other page gives up its last cell: the key goes up a level, and the child becomes the page's
 * last. */
static void split(struct btree *tree)
{
    const uint8_t *last = tree->content;
    if (tree->kind == TABLE_LEAF) {
        separate_by_rowid(tree);
    } else {
        size_t child = is_interior(tree) ? 4 : 0;
        add_separator(tree, last + child, tree->last_length - child);
        tree->pointer -= 2;
        tree->content += MAX(tree->last_length, BTREE_LEAST_CELL);
    }
    close_page(tree, last);
    open_page(tree);
}

/* Returns where to put a cell of this length. */
static uint8_t *add_cell(struct btree *tree, size_t length)
{
    size_t padded = MAX(length, BTREE_LEAST_CELL);
    if (padded + 2 > tree->room)
        split(tree);
    memset(tree->content - BTREE_LEAST_CELL, 0, BTREE_LEAST_CELL);
    btree_point_to_cell(tree, tree->content - padded);
    tree->last_length = length;
    return tree->content;
}

void btree_move_cell(struct btree *tree, const uint8_t *cell)
{
    size_t length = (size_t)(tree->content - cell);
    uint8_t copy[BTREE_MARGIN];
    memcpy(copy, cell, length);
    if (tree->lacks_separator) {
        add_separator(tree, copy, length);
        tree->lacks_separator = false;
        open_page(tree);
    } else {
        memcpy(add_cell(tree, length), copy, length);
    }
}

static void start_level(struct btree *tree, struct btree_file *file, uint8_t kind)
{
    uint8_t *block = NEW_ARRAY(NULL, uint8_t, (BATCH_PAGES + 1) * PAGE);
    *tree = (struct btree){file, kind, .block = block,
                           .batch = block + (PAGE - (uintptr_t)block % PAGE) % PAGE};
    open_page(tree);
}

void btree_start(struct btree *tree, struct btree_file *file, bool is_index)
{
    start_level(tree, file, is_index ? INDEX_LEAF : TABLE_LEAF);
}

/* An index's part gives up its first entry, which it has no room for. A table's ends with its
 * separator instead. */
void btree_start_later_part(struct btree *tree, struct btree_file *file, bool is_index)
{
    btree_start(tree, file, is_index);
    tree->lacks_separator = is_index;
    tree->room = is_index ? 0 : tree->room;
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

static void add_record(struct btree *tree, int64_t rowid, const uint8_t *record, size_t length)
{
    uint8_t varints[2 * VARINT_MAX_BYTES];
    uint8_t *end = varints + sizeof varints;
    const uint8_t *head = record_put_varint(record_put_varint(end, (uint64_t)rowid), length);
    size_t head_length = (size_t)(end - head);
    size_t local = length;
    if (length > MOST_LOCAL) {
        local = LEAST_LOCAL + (length - LEAST_LOCAL) % (PAGE - 4);
        local = local <= MOST_LOCAL ? local : LEAST_LOCAL;
    }
    uint8_t *cell = add_cell(tree, head_length + local + (local < length ? 4 : 0));
    memcpy(cell, head, head_length);
    memcpy(cell + head_length, record, local);
    if (local < length)
        put_big_endian(cell + head_length + local,
                       write_overflow(tree->file, record + local, length - local), 4);
    tree->last_rowid = rowid;
}

void btree_add_text(struct btree *tree, int64_t rowid, const char *text, size_t length)
{
    const size_t most_header = 2 + VARINT_MAX_BYTES;
    AUTO_FREE uint8_t *block = NEW_ARRAY(NULL, uint8_t, most_header + length);
    uint8_t *body = memcpy(block + most_header, text, length);
    uint8_t *record = record_put_varint(body, 2 * length + 13) - 2;
    record[0] = (uint8_t)(body - record);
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

static void pages_free(struct btree_pages *pages)
{
    vec_free(&pages->numbers);
    vec_free(&pages->separators);
}

/* Returns the pages of a level whose last has been closed. If that is its only one, it is the root,
 * and none are returned. */
static struct btree_pages finish_level(struct btree *tree, uint32_t root)
{
    if (tree->written.separators.count > 0)
        flush(tree);
    else
        write_bytes(tree->file, tree->batch, PAGE, (root - 1) * PAGE);
    memory_free(tree->block);
    return tree->written;
}

/* Takes over the leaves. */
static void write_interior(struct btree_file *file, bool is_index, struct btree_pages below,
                           uint32_t root)
{
    while (below.numbers.count > 0) {
        struct btree level;
        start_level(&level, file, is_index ? INDEX_INTERIOR : TABLE_INTERIOR);
        const uint8_t *key = below.separators.items;
        for (size_t i = 0; key != NULL && i + 1 < below.numbers.count; i++, key += 1 + *key) {
            uint8_t *cell = add_cell(&level, 4 + (size_t)*key);
            put_big_endian(cell, below.numbers.items[i], 4);
            memcpy(cell + 4, key + 1, *key);
        }
        uint8_t right[4];
        put_big_endian(right, *vec_last(&below.numbers), sizeof right);
        close_page(&level, right);
        pages_free(&below);
        below = finish_level(&level, root);
    }
}

static const uint8_t no_child[4];

void btree_finish(struct btree *tree, uint32_t root)
{
    close_page(tree, no_child);
    write_interior(tree->file, tree->kind == INDEX_LEAF, finish_level(tree, root), root);
}

struct btree_pages btree_finish_part(struct btree *tree)
{
    if (tree->kind == TABLE_LEAF)
        separate_by_rowid(tree);
    close_page(tree, no_child);
    flush(tree);
    memory_free(tree->block);
    return tree->written;
}

void btree_join(struct btree_file *file, bool is_index, struct btree_pages *parts, size_t count,
                uint32_t root)
{
    struct btree_pages leaves = {0};
    for (size_t i = 0; i < count; i++) {
        vec_append(&leaves.numbers, &parts[i].numbers);
        vec_append(&leaves.separators, &parts[i].separators);
        pages_free(&parts[i]);
    }
    write_interior(file, is_index, leaves, root);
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
