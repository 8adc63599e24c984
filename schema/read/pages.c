#include "schema/read/pages.h"

#include <errno.h>

#include "common/file.h"
#include "common/memory.h"

/* A table's leaves mostly follow each other in the file. So many bytes are read at once, which is
 * the largest page, and stays in the processor's cache. */
#define WINDOW_BYTES (64 * KIB)
/* More than is read from where a cell starts: a child, a length, a rowid, and a row. */
#define SLACK_BYTES 256

enum {
    KIND_INDEX = 2, /* or a table without rowids */
    KIND_TABLE = 5,
    KIND_LEAF = 8, /* added to either */
    AT_CELL_COUNT = 3,
    AT_LAST_CHILD = 8,
    LEAF_HEADER = 8,
    INTERIOR_HEADER = 12,
    CHILD_BYTES = 4, /* at the start of an interior page's cell */
};

enum {
    SERIAL_NULL = 0,
    SERIAL_REAL = 7,
    SERIAL_ONE = 9, /* and 8 is zero */
};

void pages_learn_layout(struct row_layout *layout)
{
    static const uint8_t widths[SERIAL_ONE + 1] = {0, 1, 2, 3, 4, 6, 8};
    const uint8_t *header = (const uint8_t *)layout->header;
    uint8_t length = header[0];
    layout->length = 0;
    /* NULLs at the end of a row may be left out, and read here as the zeros after the header. */
    for (size_t i = 0; i < PAGES_MOST_COLUMNS; i++) {
        uint8_t type = header[i + 1];
        if (type == SERIAL_REAL || type > SERIAL_ONE)
            return;
        uint8_t width = widths[type];
        layout->fields[i] = (struct row_field){
            .mask = width > 0 ? -1 : 0,
            .constant = type == SERIAL_NULL ? PAGES_NULL : type == SERIAL_ONE,
            .offset = length,
            .shift = (uint8_t)((64 - 8 * width) % 64),
        };
        length += width;
    }
    layout->length = length;
}

/* Returns NULL if the cursor fails. The page is good until the next call. */
static const uint8_t *read_page(struct page_cursor *cursor, uint32_t number)
{
    const struct page_file *file = cursor->file;
    if (number < 2 || number > file->page_count) { /* the first page is the schema's */
        cursor->is_malformed = true;
        return NULL;
    }
    if (number - cursor->window_first >= cursor->window_count) {
        /* Reading ahead is waste unless this page follows those before. */
        bool is_in_turn = number == cursor->window_first + cursor->window_count;
        cursor->window_first = number;
        cursor->window_count =
            is_in_turn ? MIN(WINDOW_BYTES / file->page_size, file->page_count - number + 1) : 1;
        size_t length = (size_t)cursor->window_count * file->page_size;
        uint64_t offset = (uint64_t)(number - 1) * file->page_size;
        if (file->bytes != NULL) {
            memcpy(cursor->window, file->bytes + offset, length);
        } else if (!file_read_at(file->fd, cursor->window, length, offset)) {
            cursor->code = errno;
            return NULL;
        }
    }
    return cursor->window + (size_t)(number - cursor->window_first) * file->page_size;
}

/* Makes the page the cursor's leaf, or the lowest of those above. Returns that level, or NULL. */
static struct page_level *enter(struct page_cursor *cursor, uint32_t number)
{
    const uint8_t *page = read_page(cursor, number);
    if (page == NULL)
        return NULL;
    uint32_t size = cursor->file->page_size;
    uint32_t kind = cursor->has_rowid ? KIND_TABLE : KIND_INDEX;
    bool is_leaf = page[0] == kind + KIND_LEAF;
    uint32_t header = is_leaf ? LEAF_HEADER : INTERIOR_HEADER;
    uint32_t count = (uint32_t)page[AT_CELL_COUNT] << 8 | page[AT_CELL_COUNT + 1];
    if (header + 2 * count > size || (count == 0 && cursor->depth > 0) ||
        (!is_leaf && (page[0] != kind || cursor->depth == PAGES_MOST_DEPTH))) {
        cursor->is_malformed = true;
        return NULL;
    }
    struct page_level *level = is_leaf ? &cursor->leaf : &cursor->above[cursor->depth++];
    if (!is_leaf) {
        if (level->copy == NULL)
            level->copy = NEW_ARRAY(NULL, uint8_t, (size_t)size + SLACK_BYTES);
        page = memcpy(level->copy, page, size);
    }
    *level = (struct page_level){page, page + header, count, 0, level->copy};
    return level;
}

static uint32_t current_child(const struct page_cursor *cursor)
{
    const struct page_level *level = &cursor->above[cursor->depth - 1];
    uint32_t child;
    memcpy(&child,
           level->next < level->cell_count ? pages_cell(cursor, level, level->next)
                                           : level->page + AT_LAST_CHILD,
           sizeof child);
    return be32toh(child);
}

static int64_t current_key(struct page_cursor *cursor, const struct page_level *level)
{
    const uint8_t *cell = pages_cell(cursor, level, level->next);
    bool is_leaf = level == &cursor->leaf;
    int64_t key = 0;
    if (cursor->has_rowid && !is_leaf)
        pages_varint(cell + CHILD_BYTES, &key);
    else if (!pages_decode(cursor, is_leaf ? cell : cell + CHILD_BYTES, &key, 1))
        cursor->is_malformed = true;
    return key;
}

/* A cell's child has no key above the cell's own. */
static void descend(struct page_cursor *cursor, uint32_t number, int64_t key)
{
    for (struct page_level *level; (level = enter(cursor, number)) != NULL;) {
        while (level->next < level->cell_count && current_key(cursor, level) < key)
            level->next++;
        if (level == &cursor->leaf)
            return;
        number = current_child(cursor);
    }
}

void pages_open(struct page_cursor *cursor, const struct page_file *file, uint32_t root,
                bool has_rowid, int64_t key)
{
    *cursor = (struct page_cursor){
        .file = file,
        .has_rowid = has_rowid,
        .window = NEW_ARRAY(NULL, uint8_t, WINDOW_BYTES + SLACK_BYTES),
        .layouts = NEW_ARRAY(NULL, struct row_layout, 1U << PAGES_LAYOUT_BITS),
    };
    descend(cursor, root, key);
}

const uint8_t *pages_advance(struct page_cursor *cursor)
{
    while (cursor->depth > 0 && !cursor->is_malformed && cursor->code == 0) {
        struct page_level *level = &cursor->above[cursor->depth - 1];
        if (cursor->must_enter) {
            cursor->must_enter = false;
            descend(cursor, current_child(cursor), PAGES_NULL);
            if (cursor->leaf.next < cursor->leaf.cell_count)
                return pages_cell(cursor, &cursor->leaf, cursor->leaf.next++);
        } else if (level->next == level->cell_count) {
            cursor->depth--;
        } else {
            cursor->must_enter = true;
            const uint8_t *cell = pages_cell(cursor, level, level->next++);
            /* Without rowids, the cell between two children is a row too. */
            if (!cursor->has_rowid)
                return cell + CHILD_BYTES;
        }
    }
    return NULL;
}

void pages_close(struct page_cursor *cursor)
{
    memory_free(cursor->window);
    memory_free(cursor->layouts);
    for (size_t i = 0; i < PAGES_MOST_DEPTH; i++)
        memory_free(cursor->above[i].copy);
}
