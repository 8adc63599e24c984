#include "analyzer/analysis/objects/miss.h"

#include <strings.h>

#include "common/format.h"
#include "schema/read/references.h"

enum {
    MOST_SUGGESTIONS = 5,
    MOST_NAMES_COMPARED = 5000,
};

/* Suggests the object's attributes and keys that are most like the hop that it doesn't have. */
static void suggest_hops(struct snapshot *snapshot, uint32_t object, struct hop wanted,
                         struct error *error)
{
    AUTO_TEXT name = {0};
    hop_append(&name, wanted);
    AUTO_CURSOR struct reference_cursor cursor =
        snapshot_references_with_dict(snapshot, object, MOST_NAMES_COMPARED);
    struct reference_row reference;
    for (int found = 0; found < MOST_SUGGESTIONS && references_next(&cursor, &reference);) {
        AUTO_TEXT hop = {0};
        label_append_path(&hop, &reference.label);
        if (*reference.label.text != '\0' &&
            string_distance(text_string(&hop), text_string(&name)) <= 1 + text_length(&name) / 5) {
            error_add_remedy(error, "Did you mean %s?", text_string(&hop));
            found++;
        }
    }
}

/* Suggests variables of the same name elsewhere, the biggest first: a script's globals are those of
 * __main__. */
static void suggest_variables(struct snapshot *snapshot, const struct holder_list *holders,
                              const char *text, struct error *error)
{
    const char *name = string_after_last(text, '.');
    AUTO_MAP suggested = {0};
    for (int found = 0; found < MOST_SUGGESTIONS; found++) {
        const struct holder_row *best = NULL;
        vec_each (holder, &holders->rows) {
            struct hop last = routes_get(snapshot->routes, holder->route)->hop;
            if (last.kind == HOP_ATTRIBUTE && strcasecmp(last.text, name) == 0 &&
                map_get(&suggested, holder->route) == NONE &&
                (best == NULL || holder->retained + holder->native > best->retained + best->native))
                best = holder;
        }
        if (best == NULL)
            return;
        *map_entry(&suggested, best->route) = 0;
        error_add_remedy(error, "Did you mean %s?", routes_text(snapshot->routes, best->route));
    }
}

bool miss_withholds(struct snapshot *snapshot, uint32_t object, enum label_form form)
{
    AUTO_CURSOR struct reference_cursor cursor =
        snapshot_references_with_dict(snapshot, object, MOST_NAMES_COMPARED);
    for (struct reference_row reference; references_next(&cursor, &reference);)
        if (reference.label.form == form && *reference.label.text == '\0')
            return snapshot->facts.values == 0;
    return false;
}

uint32_t miss_find_objectless(struct snapshot *snapshot, const struct holder_list *holders,
                              const char *text)
{
    uint32_t best = NONE;
    for (uint32_t i = 0; i < holders->rows.count; i++) {
        const struct holder_row *holder = &holders->rows.items[i];
        bool is_outsider = (holder->flags & HOLDER_OBJECTLESS) != 0;
        if (holder->count > 0 || (holder->native == 0 && !is_outsider) ||
            (best != NONE && holder->native <= holders->rows.items[best].native))
            continue;
        const char *bare = routes_get(snapshot->routes, holder->route)->hop.text;
        if (strcasecmp(routes_text(snapshot->routes, holder->route), text) == 0 ||
            (is_outsider && holder->parent == NONE && strcasecmp(bare, text) == 0))
            best = i;
    }
    return best;
}

static bool explain_objectless(struct snapshot *snapshot, const struct holder_row *holder,
                               struct error *error)
{
    const char *what = "buffers that several objects share";
    const char *remedy = "'pyheapq suspects' names the containers that hold them.";
    if (holder->flags & HOLDER_THREADS) {
        what = "threads' stacks and what only they hold";
        remedy = "'pyheapq threads' lists them, and where they wait.";
    } else if (holder->flags & HOLDER_OBJECTLESS) {
        what = holder->flags & HOLDER_LIBRARY
                   ? "C memory that points into a library, and that no object holds"
                   : "C memory that has no known holder or library";
        remedy = "'pyheapq memory' lists it, and 'pyheapq diff' what grew in step with it.";
    }
    error_record(error, EXIT_FAILED, 0, "%.200s is no object: it is %s of %s",
                 routes_text(snapshot->routes, holder->route),
                 format_bytes(holder->retained + holder->native).text, what);
    return error_remedy(error, "%s", remedy);
}

bool miss_explain(struct snapshot *snapshot, const char *text, const struct walk *walk,
                  const struct holder_list *holders, struct error *error)
{
    uint32_t objectless = miss_find_objectless(snapshot, holders, text);
    if (objectless != NONE)
        return explain_objectless(snapshot, &holders->rows.items[objectless], error);
    uint64_t address;
    if (walk->last == NONE && notation_find_address(text, &address) != NULL) {
        error_record(error, EXIT_FAILED, 0, "%s has no object at the address %s", snapshot->path,
                     text);
        return error_remedy(error, "Addresses are as id() gave them when the snapshot was taken. "
                                   "'pyheapq objects --type T' lists some.");
    }
    if (walk->last == NONE) {
        error_record(error, EXIT_FAILED, 0, "no module or other root starts the path '%s'", text);
        suggest_variables(snapshot, holders, text, error);
        return error_remedy(error, "Give an address, or a path such as __main__.ROWS[3].name. "
                                   "'pyheapq dominators' lists some.");
    }

    const char *rest = text + walk->followed;
    struct object_row last = snapshot_object(snapshot, walk->last);
    AUTO_TEXT scratch = {0};
    struct hop wanted;
    hop_guess(rest, false, &wanted, &scratch);
    bool is_key = wanted.kind == HOP_KEY || (wanted.kind == HOP_ITEM && *wanted.text != '#');
    bool withheld =
        (is_key || wanted.kind == HOP_ATTRIBUTE) &&
        miss_withholds(snapshot, last.id, is_key ? LABEL_DATA_KEY : LABEL_DATA_ATTRIBUTE);
    error_record(error, EXIT_FAILED, 0, "%.*s, of type %s, has no %.200s%s",
                 (int)MIN(walk->followed, 400), text, last.type, rest,
                 withheld ? " among the names that this snapshot has" : "");
    suggest_hops(snapshot, last.id, wanted, error);
    if (withheld && is_key)
        error_add_remedy(error, "Keys that are data are stored only by pyheapdump --values.");
    else if (withheld)
        error_add_remedy(error,
                         "It may be one whose name was withheld, as names that the program's code "
                         "lacks may be data. pyheapdump --values stores them.");
    return error_remedy(error, "'pyheapq show SNAPSHOT %s' lists what it refers to.",
                        format_address(last.address).text);
}
