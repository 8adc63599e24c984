#include "analyzer/analysis/objects/types.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "common/format.h"

enum {
    MOST_CANDIDATES = 10
};

struct type_names type_names_load(struct snapshot *snapshot, struct intern_table *names)
{
    struct type_names types = {.names = names, .snapshot = snapshot};
    AUTO_VEC vec_type_rows rows = snapshot_types(snapshot);
    vec_each (row, &rows)
        *map_entry(&types.by_id, (uint64_t)row->id) = intern_string(names, row->name);
    if (intern_count(names) == 0)
        intern_string(names, "");
    return types;
}

uint32_t type_names_get(const struct type_names *types, int64_t type)
{
    uint32_t name = map_get(&types->by_id, (uint64_t)type);
    if (name != NONE)
        return name;
    snapshot_damaged(types->snapshot, TYPE_IS_MISSING);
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
    int64_t count;
    int64_t size;
    int64_t native;
};

typedef VEC(struct candidate) vec_candidates;

static int compare_candidates(const void *first, const void *second)
{
    const struct candidate *a = first;
    const struct candidate *b = second;
    return a->count != b->count ? COMPARE(b->count, a->count) : strcmp(a->name, b->name);
}

/* Finds the names that are most like the one wanted, those with most instances first, and the ids
 * of their types. */
static enum likeness find_candidates(struct snapshot *snapshot, const char *wanted,
                                     vec_candidates *candidates, vec_u64 *ids)
{
    AUTO_VEC vec_type_rows rows = snapshot_types(snapshot);
    enum likeness best = LIKE_SIMILAR;
    AUTO_NAMES names = {0};
    vec_each (row, &rows) {
        enum likeness likeness = likeness_of(row->name, wanted);
        if (likeness > best)
            continue;
        if (likeness < best) {
            candidates->count = ids->count = 0;
            intern_free(&names);
        }
        best = likeness;
        uint32_t index = intern_string(&names, row->name);
        if (index >= candidates->count)
            vec_push(candidates, (struct candidate){.name = row->name});
        candidates->items[index].count += row->count;
        candidates->items[index].size += row->size;
        candidates->items[index].native += row->native;
        vec_push(ids, (uint64_t)row->id);
    }
    vec_sort(candidates, compare_candidates);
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
    enum likeness likeness = find_candidates(snapshot, wanted, &candidates, &choice->ids);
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
        choice->count += candidate->count;
        choice->size += candidate->size;
        choice->native += candidate->native;
    }
    return true;
}

void type_choice_free(struct type_choice *choice)
{
    vec_free(&choice->ids);
    text_free(&choice->name);
}
