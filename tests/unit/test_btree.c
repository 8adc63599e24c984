/* The bulk loader against the library: what one writes, the other must read back and find sound. */
#include <sqlite3.h>
#include <unistd.h>

#include "common/file.h"
#include "schema/btree.h"
#include "tests/unit/unit.h"

/* The root pages, in the order that the schema makes them. */
enum {
    NUMBERS = 2,
    NUMBERS_BY_KEY,
    PAIRS,
    TEXTS,
};

static const char schema[] =
    "PRAGMA page_size = 4096;"
    "CREATE TABLE numbers(id INTEGER PRIMARY KEY, key, a, b);"
    "CREATE INDEX numbers_by_key ON numbers(key);"
    "CREATE TABLE pairs(x NOT NULL, y NOT NULL, z, PRIMARY KEY(x, y)) WITHOUT ROWID;"
    "CREATE TABLE texts(id INTEGER PRIMARY KEY, value);";

struct fixture {
    struct scratch scratch;
    struct output output;
    struct text path;
    struct btree_file file;
    sqlite3 *database;
};

static void start(struct fixture *fixture)
{
    *fixture = (struct fixture){.scratch = scratch_make()};
    text_printf(&fixture->path, "%s/bulk.db", fixture->scratch.path);
    struct error error;
    assert_true(output_open(&fixture->output, text_string(&fixture->path), false, &error));
    sqlite3 *model;
    sqlite3_int64 length;
    assert_int_equal(sqlite3_open(":memory:", &model), SQLITE_OK);
    assert_int_equal(sqlite3_exec(model, schema, NULL, NULL, NULL), SQLITE_OK);
    void *bytes = sqlite3_serialize(model, "main", &length, 0);
    btree_file_start(&fixture->file, fixture->output.fd, bytes, (uint64_t)length);
    sqlite3_free(bytes);
    sqlite3_close(model);
}

static sqlite3_stmt *query(struct fixture *fixture, const char *sql)
{
    sqlite3_stmt *statement;
    assert_int_equal(sqlite3_prepare_v2(fixture->database, sql, -1, &statement, NULL), SQLITE_OK);
    return statement;
}

static void open_and_check(struct fixture *fixture)
{
    struct error error;
    assert_int_equal(btree_file_finish(&fixture->file), 0);
    assert_true(output_commit(&fixture->output, &error));
    assert_int_equal(sqlite3_open(text_string(&fixture->path), &fixture->database), SQLITE_OK);
    sqlite3_stmt *check = query(fixture, "PRAGMA integrity_check");
    assert_int_equal(sqlite3_step(check), SQLITE_ROW);
    assert_string_equal((const char *)sqlite3_column_text(check, 0), "ok");
    sqlite3_finalize(check);
}

static void finish(struct fixture *fixture)
{
    sqlite3_close(fixture->database);
    output_close(&fixture->output);
    text_free(&fixture->path);
    scratch_remove(&fixture->scratch);
}

/* Of every width and either sign, and sometimes NULL. */
static int64_t random_value(uint64_t *seed)
{
    int64_t value = (int64_t)hash_mix(++*seed) >> random_below(seed, 64);
    return random_below(seed, 8) == 0 ? RECORD_NULL : value;
}

/* The id, the key and two values of row `i`. Ids and keys rise. */
static void make_row(uint64_t seed, uint32_t i, int64_t row[4])
{
    seed = hash_mix(seed) + i * (uint64_t)16;
    row[0] = (int64_t)i * i;
    row[1] = (int64_t)(i / 3) * 1000003 - 5000000;
    row[2] = random_value(&seed);
    row[3] = random_value(&seed);
}

static void assert_column(sqlite3_stmt *statement, int column, int64_t expected)
{
    assert_int_equal(sqlite3_column_type(statement, column),
                     expected == RECORD_NULL ? SQLITE_NULL : SQLITE_INTEGER);
    if (expected != RECORD_NULL)
        assert_int_equal(sqlite3_column_int64(statement, column), expected);
}

static void add_numbers(struct btree *tree, uint32_t root, uint64_t seed, uint32_t start,
                        uint32_t end)
{
    for (uint32_t i = start; i < end; i++) {
        int64_t row[4];
        make_row(seed, i, row);
        if (root == NUMBERS)
            btree_add_row(tree, row[0], (int64_t[]){RECORD_NULL, row[1], row[2], row[3]}, 4);
        else if (root == NUMBERS_BY_KEY)
            btree_add_entry(tree, (int64_t[]){row[1], row[0]}, 2);
        else
            btree_add_entry(tree, (int64_t[]){row[1], row[0], row[2]}, 3);
    }
}

/* The last part is written first. */
static void write_numbers(struct btree_file *file, uint32_t root, uint64_t seed, uint32_t count,
                          uint32_t parts)
{
    AUTO_FREE struct btree_pages *leaves = NEW_ARRAY(NULL, struct btree_pages, parts);
    for (uint32_t part = parts; part-- > 0;) {
        struct btree tree;
        (part == 0 ? btree_start : btree_start_later_part)(&tree, file, root != NUMBERS);
        add_numbers(&tree, root, seed, count * part / parts, count * (part + 1) / parts);
        if (parts == 1)
            btree_finish(&tree, root);
        else
            leaves[part] = btree_finish_part(&tree);
    }
    if (parts > 1)
        btree_join(file, root != NUMBERS, leaves, parts, root);
}

static void check_numbers(uint64_t seed, uint32_t count, uint32_t parts)
{
    struct fixture fixture;
    int64_t row[4];
    start(&fixture);
    for (uint32_t root = NUMBERS; root <= PAIRS; root++)
        write_numbers(&fixture.file, root, seed, count, parts);
    open_and_check(&fixture);

    sqlite3_stmt *rows = query(&fixture, "SELECT id, key, a, b, z FROM numbers CROSS JOIN pairs "
                                         "ON x = key AND y = id ORDER BY id");
    for (uint32_t i = 0; i < count; i++) {
        make_row(seed, i, row);
        assert_int_equal(sqlite3_step(rows), SQLITE_ROW);
        for (int column = 0; column < 5; column++)
            assert_column(rows, column, row[column < 4 ? column : 2]);
    }
    assert_int_equal(sqlite3_step(rows), SQLITE_DONE);
    sqlite3_finalize(rows);
    finish(&fixture);
}

TEST(tables_of_any_size_read_back)
{
    uint64_t seed = 1;
    for (uint32_t count = 0; count < 600; count += 1 + random_below(&seed, 12))
        check_numbers(seed, count, 1);
    /* Three levels deep. */
    check_numbers(seed, 200000, 1);
}

TEST(tables_that_are_written_in_parts_read_back)
{
    uint64_t seed = 3;
    for (uint32_t count = 6; count < 1500; count += 1 + random_below(&seed, 60))
        check_numbers(seed, count, 2 + random_below(&seed, 2));
    check_numbers(seed, 40, 20);
    check_numbers(seed, 200000, 7);
}

static void check_texts(uint32_t count, size_t least, uint32_t spread)
{
    AUTO_FREE char *letters = NEW_ARRAY(NULL, char, least + spread + count);
    uint64_t seed = 2;
    for (size_t i = 0; i < least + spread + count; i++)
        letters[i] = (char)('a' + random_below(&seed, 26));
    struct fixture fixture;
    struct btree table;
    start(&fixture);
    btree_start(&table, &fixture.file, false);
    btree_add_real(&table, 0, -2.5);
    for (uint32_t i = 1; i <= count; i++)
        btree_add_text(&table, i, letters + i, least + hash_mix(i) % spread);
    btree_finish(&table, TEXTS);
    open_and_check(&fixture);

    sqlite3_stmt *rows = query(&fixture, "SELECT value FROM texts ORDER BY id");
    assert_int_equal(sqlite3_step(rows), SQLITE_ROW);
    assert_true(sqlite3_column_double(rows, 0) == -2.5);
    for (uint32_t i = 1; i <= count; i++) {
        size_t length = least + hash_mix(i) % spread;
        assert_int_equal(sqlite3_step(rows), SQLITE_ROW);
        assert_int_equal(sqlite3_column_bytes(rows, 0), length);
        assert_int_equal(memcmp(sqlite3_column_text(rows, 0), letters + i, length), 0);
    }
    assert_int_equal(sqlite3_step(rows), SQLITE_DONE);
    sqlite3_finalize(rows);
    finish(&fixture);
}

TEST(texts_overflow_their_pages)
{
    check_texts(3000, 0, 13000);
    check_texts(500, 4040, 40);
}

TEST(a_file_grows_past_the_page_of_the_locks)
{
    check_texts(1030, MIB, 5000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_of_any_size_read_back),
        cmocka_unit_test(tables_that_are_written_in_parts_read_back),
        cmocka_unit_test(texts_overflow_their_pages),
        cmocka_unit_test(a_file_grows_past_the_page_of_the_locks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
