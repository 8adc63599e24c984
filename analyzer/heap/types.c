#include "analyzer/heap/types.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "analyzer/report.h"
#include "common/format.h"

enum {
    MOST_CANDIDATES = 10
};

struct type_names type_names_load(struct snapshot *snapshot, struct intern_table *names)
{
    struct type_names types = {.names = names, .snapshot = snapshot};
    AUTO_QUERY query = query_open(snapshot, "SELECT id, name FROM type");
    while (query_next(&query))
        *map_entry(&types.by_id, (uint64_t)query_integer(&query, 0)) =
            intern_string(names, query_text(&query, 1));
    if (intern_count(names) == 0)
        intern_string(names, "");
    return types;
}

uint32_t type_names_read(const struct type_names *types, const struct query *query, int column)
{
    uint32_t name = map_get(&types->by_id, (uint64_t)query_integer(query, column));
    if (name != NONE)
        return name;
    snapshot_damaged(types->snapshot, "an object's type is missing");
    return 0;
}

void type_names_free(struct type_names *types)
{
    map_free(&types->by_id);
}

/* From the best to the worst. */
enum likeness {
    LIKE_EXACT,
    LIKE_BARE,
    LIKE_BUT_FOR_CASE,
    LIKE_BARE_BUT_FOR_CASE,
    LIKE_GLOB,
    LIKE_GLOB_BUT_FOR_CASE,
    LIKE_SIMILAR,
    LIKE_NOT,
};

static enum likeness likeness_of(const char *name, const char *wanted)
{
    size_t length = strlen(name);
    size_t wanted_length = strlen(wanted);
    const char *tail = length > wanted_length ? name + length - wanted_length : NULL;
    const char *bare = string_after_last(name, '.');
    if (strcasecmp(name, wanted) == 0)
        return string_equal(name, wanted) ? LIKE_EXACT : LIKE_BUT_FOR_CASE;
    if (tail != NULL && tail[-1] == '.' && strcasecmp(tail, wanted) == 0)
        return string_equal(tail, wanted) ? LIKE_BARE : LIKE_BARE_BUT_FOR_CASE;
    if (strpbrk(wanted, "*?[") != NULL) {
        if (fnmatch(wanted, name, 0) == 0 || fnmatch(wanted, bare, 0) == 0)
            return LIKE_GLOB;
        if (fnmatch(wanted, name, FNM_CASEFOLD) == 0 || fnmatch(wanted, bare, FNM_CASEFOLD) == 0)
            return LIKE_GLOB_BUT_FOR_CASE;
    }
    const char *wanted_bare = string_after_last(wanted, '.');
    bool similar = strcasestr(name, wanted) != NULL ||
                   string_distance(bare, wanted_bare) <= 1 + strlen(wanted_bare) / 4;
    return similar ? LIKE_SIMILAR : LIKE_NOT;
}

struct candidate {
    const char *name;
    const char *ids;
    int64_t count;
    int64_t size;
};

typedef VEC(struct candidate) vec_candidates;

/* Finds the names that are most like the one wanted, those with most instances first. */
static enum likeness find_candidates(struct snapshot *snapshot, const char *wanted,
                                     vec_candidates *candidates)
{
    enum likeness best = LIKE_SIMILAR;
    AUTO_QUERY query = query_open(snapshot, "SELECT name, group_concat(id), sum(count), sum(size) "
                                            "FROM type GROUP BY name ORDER BY 3 DESC, 1");
    while (query_next(&query)) {
        enum likeness likeness = likeness_of(query_text(&query, 0), wanted);
        if (likeness < best)
            candidates->count = 0;
        best = MIN(best, likeness);
        if (likeness == best)
            vec_push(candidates,
                     (struct candidate){query_kept(&query, 0), query_kept(&query, 1),
                                        query_amount(&query, 2), query_amount(&query, 3)});
    }
    return best;
}

static bool list_candidates(const vec_candidates *candidates, struct error *error)
{
    for (size_t i = 0; i < MIN(candidates->count, MOST_CANDIDATES); i++) {
        const struct candidate *candidate = &candidates->items[i];
        error_add_remedy(error, "  %.150s  (%s instance%s)", candidate->name,
                         format_count(candidate->count).text, plural(candidate->count));
    }
    if (candidates->count > MOST_CANDIDATES)
        error_add_remedy(error, "  and %zu more", candidates->count - MOST_CANDIDATES);
    return false;
}

bool type_choose(struct snapshot *snapshot, const char *wanted, struct type_choice *choice,
                 struct error *error)
{
    AUTO_VEC vec_candidates candidates = {0};
    enum likeness likeness = find_candidates(snapshot, wanted, &candidates);
    if (candidates.count == 0 || likeness == LIKE_SIMILAR) {
        error_record(error, EXIT_FAILED, 0, "%s has no type called '%s'", snapshot->path, wanted);
        error_add_remedy(error, "'pyheapq top-types -n 0' lists them all.%s",
                         candidates.count > 0 ? " These are similar:" : "");
        return list_candidates(&candidates, error);
    }
    if (likeness < LIKE_GLOB && candidates.count > 1) {
        error_record(error, EXIT_FAILED, 0, "the type name '%s' is ambiguous", wanted);
        error_add_remedy(error, "Give one of these, or '*.%s' for all:", wanted);
        return list_candidates(&candidates, error);
    }
    text_append(&choice->name, candidates.count == 1 ? candidates.items[0].name : wanted);
    vec_each (candidate, &candidates) {
        text_printf(&choice->ids, "%c%s", candidate == candidates.items ? '[' : ',',
                    candidate->ids);
        choice->count += candidate->count;
        choice->size += candidate->size;
    }
    text_append(&choice->ids, "]");
    return true;
}

void type_choice_free(struct type_choice *choice)
{
    text_free(&choice->ids);
    text_free(&choice->name);
}
