#include "analyzer/heap/resolve.h"

#include <ctype.h>
#include <string.h>

#include "analyzer/heap/walk.h"
#include "common/format.h"

enum {
    MOST_SUGGESTIONS = 5,
    MOST_NAMES_COMPARED = 5000,
    MOST_NAMESAKES = 64
};

#define LONGEST_EXPANSION (256 * MIB)

/* Writes (.next){3} as .next.next.next, and ["key"] as ['key']. */
static void normalize(const char *text, struct text *plain)
{
    while (*text != '\0') {
        const char *close = *text == '(' && strchr(".[", text[1]) ? strstr(text, "){") : NULL;
        char *end = NULL;
        uint64_t repeats = close != NULL ? strtoull(close + 2, &end, 10) : 0;
        if (repeats > 0 && *end == '}' && repeats < LONGEST_EXPANSION / (size_t)(close - text) &&
            text_length(plain) < LONGEST_EXPANSION) {
            while (repeats-- > 0)
                text_append_bytes(plain, text + 1, (size_t)(close - text) - 1);
            text = end + 1;
        } else if (string_starts_with(text, "[\"") || string_starts_with(text, "\"]")) {
            text_append(plain, *text == '[' ? "['" : "']");
            text += 2;
        } else {
            text_append_bytes(plain, text++, 1);
        }
    }
}

/* Suggests the object's attributes and keys that are most like the hop that it doesn't have. */
static void suggest_hops(struct snapshot *snapshot, uint32_t object, const char *wanted,
                         struct error *error)
{
    AUTO_TEXT name = {0};
    text_append_bytes(&name, wanted, 1 + strcspn(wanted + 1, ".["));
    AUTO_QUERY query =
        query_with(snapshot,
                   SELECT_REFERENCES "WHERE e.src IN (SELECT ?1 UNION ALL SELECT dst FROM edge "
                                     "WHERE src = ?1 AND ord < ?3 AND form >> 3 = ?2) LIMIT ?3",
                   object, LABEL_NAMESPACE, MOST_NAMES_COMPARED);
    for (int found = 0; found < MOST_SUGGESTIONS && query_next(&query);) {
        struct reference reference = reference_read(&query);
        AUTO_TEXT hop = {0};
        label_append_path(&hop, &reference.label);
        if (*reference.label.text != '\0' &&
            string_distance(text_string(&hop), text_string(&name)) <= 1 + text_length(&name) / 5) {
            error_add_remedy(error, "Did you mean %s?", text_string(&hop));
            found++;
        }
    }
}

/* Suggests variables of the same name elsewhere: a script's globals are those of __main__. */
static void suggest_variables(struct snapshot *snapshot, const char *text, struct error *error)
{
    AUTO_QUERY query = query_with_text(
        snapshot,
        "SELECT path FROM holder WHERE substr(path, -length(?1) - 1) = '.' || ?1 COLLATE NOCASE "
        "GROUP BY path ORDER BY max(retained) DESC LIMIT 5",
        string_after_last(text, '.'));
    while (query_next(&query))
        error_add_remedy(error, "Did you mean %s?", query_text(&query, 0));
}

static bool hides_keys(struct snapshot *snapshot, uint32_t object)
{
    AUTO_QUERY query = query_with(
        snapshot,
        "SELECT 1 FROM edge WHERE src = ?1 AND ord < ?2 AND form >> ?3 = ?4 AND label IS NULL",
        object, MOST_NAMES_COMPARED, EDGE_KIND_BITS, LABEL_DATA_KEY);
    return snapshot_fact(snapshot, "values") == 0 && query_next(&query);
}

static bool explain_miss(struct snapshot *snapshot, const char *text, const struct walk *walk,
                         struct error *error)
{
    if (walk->last == NONE && (isdigit((unsigned char)*text) || strstr(text, "@0x") != NULL)) {
        error_record(error, EXIT_FAILED, 0, "%s has no object at the address %s", snapshot->path,
                     text);
        return error_remedy(error, "Addresses are as id() gave them when the snapshot was taken. "
                                   "'pyheapq objects --type T' lists some.");
    }
    if (walk->last == NONE) {
        error_record(error, EXIT_FAILED, 0, "no module or other root starts the path '%s'", text);
        suggest_variables(snapshot, text, error);
        return error_remedy(error, "Give an address, or a path such as __main__.ROWS[3].name. "
                                   "'pyheapq dominators' lists some.");
    }
    const char *rest = text + walk->followed;
    struct object last = object_get(snapshot, walk->last);
    error_record(error, EXIT_FAILED, 0, "%.*s, of type %s, has no %.200s",
                 (int)MIN(walk->followed, 400), text, last.type, rest);
    suggest_hops(snapshot, last.id, rest, error);
    if (*rest == '[' && rest[1] != '#' && hides_keys(snapshot, last.id))
        error_add_remedy(error, "Keys that are data are stored only by pyheapdump --values.");
    return error_remedy(error, "'pyheapq show SNAPSHOT %s' lists what it refers to.",
                        format_address(last.address).text);
}

static bool walk_text(struct snapshot *snapshot, const char *text, vec_u32 *objects,
                      struct error *error)
{
    AUTO_TEXT plain = {0};
    normalize(text, &plain);
    struct walk walk = walk_path(snapshot, text_string(&plain));
    if (walk.matches.count == 0)
        explain_miss(snapshot, text_string(&plain), &walk, error);
    /* What looked like a run or a quote may have been part of a key. */
    if (walk.matches.count == 0 && !string_equal(text, text_string(&plain)))
        walk = walk_path(snapshot, text);
    *objects = walk.matches;
    return objects->count > 0;
}

/* Paths that were cut from keys, or that differ in nothing written, can read the same. The object
 * whose own best path this is, is the one that was printed. */
static void prefer_own_path(struct pathfinder *finder, const char *text, vec_u32 *objects)
{
    if (objects->count < 2 || objects->count > MOST_NAMESAKES)
        return;
    size_t kept = 0;
    vec_each (object, objects) {
        AUTO_PATH path = path_find(finder, *object, PATH_HOPS_LISTED);
        if (string_equal(text_string(&path.text), text))
            objects->items[kept++] = *object;
    }
    if (kept > 0)
        objects->count = kept;
}

static bool has_wildcard(const char *text)
{
    return strstr(text, "[*]") != NULL || strstr(text, ".*") != NULL;
}

/* Some patterns can't be walked: <garbage>, <other>, and those with a folded chain. */
static void add_holders_objects(struct snapshot *snapshot, const char *text, vec_u32 *objects)
{
    AUTO_QUERY query = query_with_text(
        snapshot, "SELECT id FROM object WHERE holder IN (SELECT id FROM holder WHERE path = ?1)",
        text);
    while (query_next(&query))
        vec_push(objects, query_object(&query, 0));
}

/* Returns the biggest object of the holders with this pattern, or NONE, and their objects' count.
 */
static uint32_t holders_example(struct snapshot *snapshot, const char *text, int64_t *count)
{
    AUTO_QUERY query = query_with_text(snapshot,
                                       "SELECT o.id, max(o.retained), sum(h.count) FROM holder AS "
                                       "h JOIN object AS o ON o.id = h.example WHERE h.path = ?1",
                                       text);
    bool found = query_next(&query);
    *count = found ? query_amount(&query, 2) : 0;
    return found ? query_object(&query, 0) : NONE;
}

bool resolve_all(struct pathfinder *finder, const char *text, vec_u32 *objects, struct error *error)
{
    AUTO_VEC vec_u32 found = {0};
    int64_t count;
    if (walk_text(finder->snapshot, text, &found, error))
        prefer_own_path(finder, text, &found);
    else if (holders_example(finder->snapshot, text, &count) != NONE)
        add_holders_objects(finder->snapshot, text, &found);
    vec_each (object, &found)
        vec_push(objects, *object);
    return found.count > 0 && snapshot_check(finder->snapshot, error);
}

bool resolve_one(struct pathfinder *finder, const char *text, struct report *report,
                 struct object *object, struct error *error)
{
    struct snapshot *snapshot = finder->snapshot;
    int64_t count = 0;
    uint32_t best = has_wildcard(text) ? holders_example(snapshot, text, &count) : NONE;
    if (best == NONE) {
        AUTO_VEC vec_u32 found = {0};
        if (!resolve_all(finder, text, &found, error))
            return false;
        count = (int64_t)found.count;
        int64_t most = -1;
        vec_each (id, &found) {
            int64_t retained = object_get(snapshot, *id).retained;
            best = retained > most ? *id : best;
            most = MAX(most, retained);
        }
    }
    *object = object_get(snapshot, best);
    if (count > 1) {
        report_say(report, "%s matches %s objects. This is the one that retains most.", text,
                   format_count(count).text);
        report_break(report);
    }
    report_extra(report, "matches", json_integer(count));
    return true;
}
