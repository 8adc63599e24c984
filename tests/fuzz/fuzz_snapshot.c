/* The input picks a command of pyheapq's, and changes cells and bytes of a real snapshot. Changing
 * bytes alone would mostly test SQLite, except in the tables whose pages pyheapq reads itself. */
#include <fcntl.h>
#include <getopt.h>
#include <sqlite3.h>
#include <unistd.h>

#include "analyzer/browse/feed.h"
#include "analyzer/browse/trail.h"
#include "analyzer/cli/invocation.h"
#include "analyzer/render/render.h"
#include "common/file.h"
#include "schema/btree.h"
#include "tests/fuzz/fuzz.h"

#define BASE "base.db"
#define FORGED "forged.db"
#define OUTPUT "output"
#define MAX_CHANGES 64
#define BROWSE_CHANCES 3
#define BROWSED_DEPTH 6

static const char *const commands[][8] = {
    {"summary", FORGED},
    {"top-types", FORGED, "--sort", "retained"},
    {"dominators", FORGED, "--depth", "4"},
    {"dominators", FORGED, "__main__.PLANTED"},
    {"retained", FORGED, "__main__.PLANTED", "--json"},
    {"retained", FORGED, "--type", "Planted"},
    {"objects", FORGED, "--type", "dict", "--csv"},
    {"show", FORGED, "__main__.PLANTED[3]"},
    {"sample", FORGED, "__main__.PLANTED"},
    {"sample", FORGED, "__main__", "--json"},
    {"referrers", FORGED, "__main__.Planted"},
    {"path", FORGED, "__main__.PLANTED[3].name"},
    {"path", FORGED, "--type", "function"},
    {"diff", BASE, FORGED},
    {"diff", FORGED, BASE, "--json"},
    {"suspects", FORGED, "--min-size", "1"},
    {"trend", BASE, FORGED, BASE},
    {"processes", BASE, FORGED},
    {"diff", BASE, FORGED, "--by=private"},
    {"churn", BASE, FORGED},
    {"garbage", FORGED},
    {"threads", FORGED},
    {"waste", FORGED},
    {"memory", FORGED},
    {"sites", FORGED},
    {"writers", FORGED},
    {"writers", FORGED, "--by=stack", "--json"},
    {"report", FORGED, "--base", BASE, "-o", OUTPUT},
    {"export", FORGED, "--format", "pprof", "-o", OUTPUT},
    {"export", FORGED, "--format", "heapsnapshot", "-o", OUTPUT},
    {"export", FORGED, "--format", "folded", "-o", OUTPUT},
    {"export", FORGED, "--format=dot", "--type=Planted", "-o", OUTPUT},
    {"report", BASE, FORGED, "-o/dev/null"},
    {"export", FORGED, "--format=pprof", "-o/dev/null"},
    {"export", FORGED, "--format=heapsnapshot", "-o/dev/null"},
    {"export", FORGED, "--format=dot", "--type=str", "-o/dev/null"},
    {"export", FORGED, "--format=heapsnapshot", "--native", "-o/dev/null"},
    {"export", FORGED, "--format=dot", "--native", "-o/dev/null"},
    {"show", FORGED, "<C memory>"},
    {"diff", FORGED, BASE, "--min-size=1", "--fail-over-used=1"},
    {"retained", FORGED, "--type", "dict"},
    {"retained", FORGED, "--type", "type", "__main__.PLANTED"},
};

/* Every column of every table, as the start of an UPDATE of one row, or of every so many. */
static const char list_updates[] =
    "SELECT format('UPDATE OR IGNORE \"%w\" SET \"%w\" = ?1 WHERE \"%w\" IN (SELECT \"%w\" FROM "
    "\"%w\" LIMIT ?2 OFFSET ?3 %% max(1, (SELECT count(*) FROM \"%w\")))', t.name, c.name, k.name, "
    "k.name, t.name, t.name) FROM sqlite_master AS t, pragma_table_info(t.name) AS c, "
    "pragma_table_info(t.name) AS k WHERE t.type = 'table' AND k.cid = 0 LIMIT 1 OFFSET ?1";

/* The small program has no shared buffers of its own. */
static const char plant_shares[] =
    "INSERT OR IGNORE INTO share SELECT id, 4096, dominator, type FROM object LIMIT 8;"
    "INSERT OR IGNORE INTO share_user SELECT id, id FROM share;"
    "INSERT OR IGNORE INTO share_user SELECT id, -id FROM share WHERE id > 0";

/* Nor was it watched. */
static const char plant_watch[] =
    "INSERT OR IGNORE INTO fact VALUES ('watch_seconds', 1.5), ('sampled_births', 9);"
    "INSERT OR IGNORE INTO watched SELECT id, example, 4096, id, id % 2, 9, 1 FROM holder "
    "WHERE example IS NOT NULL ORDER BY retained DESC LIMIT 20;"
    "INSERT OR IGNORE INTO writer SELECT a.id, b.id, 9, 9 * (b.id % 3 - 1) FROM watched a, watched "
    "b;"
    "INSERT OR IGNORE INTO writer_frame SELECT id, 0, id FROM watched;"
    "INSERT OR IGNORE INTO trace_frame SELECT id, 0, 'app.py', id FROM watched;"
    "INSERT OR IGNORE INTO holder_sample SELECT id, id, 1, count, size FROM holder";

static void bind_value(sqlite3_stmt *update, struct choices *choices)
{
    static const char text[] = "\x1b[0m=\xff\xed\xa0\x80\"',\n%s%n";
    uint64_t kind = choose(choices, 1) % 8;
    if (kind == 0)
        sqlite3_bind_null(update, 1);
    else if (kind == 1)
        sqlite3_bind_text(update, 1, text, (int)(choose(choices, 1) % sizeof text), SQLITE_STATIC);
    else if (kind == 2)
        sqlite3_bind_double(update, 1, 1e300 * (double)(int8_t)choose(choices, 1));
    else
        sqlite3_bind_int64(update, 1, (int64_t)choose(choices, kind == 3 ? 8 : 1 + kind % 2) - 1);
}

static void change_cells(sqlite3 *database, struct choices *choices)
{
    sqlite3_stmt *list;
    sqlite3_stmt *update;
    require(sqlite3_prepare_v2(database, list_updates, -1, &list, NULL) == SQLITE_OK, NULL);
    sqlite3_bind_int(list, 1, (int)choose(choices, 1));
    if (sqlite3_step(list) == SQLITE_ROW) {
        const char *sql = (const char *)sqlite3_column_text(list, 0);
        require(sqlite3_prepare_v2(database, sql, -1, &update, NULL) == SQLITE_OK, NULL);
        bind_value(update, choices);
        sqlite3_bind_int(update, 2, 1 << choose(choices, 1) % 12);
        sqlite3_bind_int(update, 3, (int)choose(choices, 2));
        sqlite3_step(update);
        sqlite3_finalize(update);
    }
    sqlite3_finalize(list);
}

/* Picks a byte in the pages of a table that is scanned. Half are in its root page, and half are
 * near a page's start, where its kind and its cells' offsets are. */
static uint64_t pick_scanned_byte(sqlite3 *database, struct choices *choices)
{
    static const char *const tables[] = {"object", "edge", "root"};
    static const char sql[] = "SELECT pgoffset FROM dbstat WHERE name = ?1 LIMIT ?2";
    sqlite3_stmt *pages;
    require(sqlite3_prepare_v2(database, sql, -1, &pages, NULL) == SQLITE_OK, NULL);
    uint64_t choice = choose(choices, 1);
    sqlite3_bind_text(pages, 1, tables[choice / 4 % COUNT_OF(tables)], -1, SQLITE_STATIC);
    sqlite3_bind_int(pages, 2, choice & 1 ? 1 : 1 + (int)choose(choices, 1));
    uint64_t page = 0;
    while (sqlite3_step(pages) == SQLITE_ROW)
        page = (uint64_t)sqlite3_column_int64(pages, 0);
    sqlite3_finalize(pages);
    uint64_t at = choose(choices, 2) % BTREE_PAGE_BYTES;
    /* Cells fill a page from its end. */
    return page + (choice & 2 ? at % 32 : BTREE_PAGE_BYTES - 1 - (at >> at % 8));
}

static void forge(struct choices *choices)
{
    AUTO_TEXT base = {0};
    AUTO_FD fd = open(FORGED, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    require(file_read_text(&base, BASE), NULL);
    require(file_write_at(fd, text_string(&base), text_length(&base), 0), NULL);
    uint64_t byte_changes = choose(choices, 1) % 32;
    sqlite3 *database;
    require(sqlite3_open(FORGED, &database) == SQLITE_OK, NULL);
    sqlite3_exec(database, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF", NULL, NULL, NULL);
    sqlite3_exec(database, plant_shares, NULL, NULL, NULL);
    if (byte_changes % 2 == 0)
        sqlite3_exec(database, plant_watch, NULL, NULL, NULL);
    AUTO_VEC vec_u64 scanned_bytes = {0};
    for (uint64_t i = byte_changes; i > 16 && i <= 24; i--)
        vec_push(&scanned_bytes, pick_scanned_byte(database, choices));
    for (int i = 0; i < MAX_CHANGES && choices->left > 8; i++)
        change_cells(database, choices);
    sqlite3_close(database);
    uint64_t seed = choose(choices, 8);
    vec_each (offset, &scanned_bytes) {
        seed = hash_mix(seed + 1);
        file_write_at(fd, &seed, 1, *offset);
    }
    for (; byte_changes > 24; byte_changes--) {
        seed = hash_mix(seed + 1);
        file_write_at(fd, &seed, 1, (seed >> 8) % text_length(&base));
    }
}

static void run(const char *const *command)
{
    char *arguments[COUNT_OF(commands[0]) + 1] = {"pyheapq"};
    int count = 1;
    while (*command != NULL)
        arguments[count++] = (char *)*command++;
    CLEANUP(invocation_free) struct invocation invocation = {0};
    AUTO_ANSWER answer = {0};
    struct error error = {0};
    optind = 0; /* starts getopt afresh */
    require(invocation_parse(&invocation, count, arguments, &error), &error);
    if (!invocation_answer(&invocation, &answer, &error))
        return;
    FILE *out = fopen("/dev/null", "w");
    require(out != NULL, NULL);
    invocation.render(&answer, out);
    fclose(out);
}

/* browse without its terminal: each view, and a few rows deep in it. */
static void browse(uint64_t seed)
{
    static const enum spot_kind views[] = {SPOT_FINDINGS, SPOT_HOLDER, SPOT_TYPES,
                                           SPOT_MATCHES,  SPOT_LEDGER, SPOT_THREADS};
    CLEANUP(feed_free) struct feed feed = {.base_path = seed % 2 ? BASE : NULL};
    struct error error = {0};
    vec_push(&feed.named, memory_copy_string(FORGED));
    if (!feed_look(&feed, &error) || !feed_advance(&feed, &error))
        return;
    CLEANUP(subject_free) struct browsed subject;
    CLEANUP(trail_free) struct trail trail = {0};
    subject_load(&subject, feed.base, feed.last);
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        trail_open(&trail, &subject, (struct spot){views[i], NONE}, "plant");
        for (int depth = 0; depth < BROWSED_DEPTH; depth++) {
            struct listing *here = trail_here(&trail);
            seed = hash_mix(seed + 1);
            here->cursor = seed % 3;
            const struct listing_row *row = listing_chosen(here);
            if (row == NULL || row->leads_to.kind == SPOT_NONE)
                break;
            struct spot spot = row->leads_to;
            spot.kind = spot.kind == SPOT_OBJECT && seed >> 63 ? SPOT_REFERRERS : spot.kind;
            trail_open(&trail, &subject, spot, text_string(&row->name));
        }
    }
    vec_bookmarks bookmarks = trail_put_away(&trail, &subject);
    trail_take_up(&trail, &subject, &bookmarks);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct choices choices = {data, size};
    const uint64_t choice = choose(&choices, 1);
    const size_t number = choice % (COUNT_OF(commands) + BROWSE_CHANCES);
    forge(&choices);
    unlink(OUTPUT);
    if (number < COUNT_OF(commands))
        run(commands[number]);
    else
        browse(choice + size);
    return 0;
}
