#include "analyzer/cli/directory.h"

#include <dirent.h>
#include <inttypes.h>
#include <strings.h>
#include <sys/stat.h>

#include "analyzer/analysis/process/series.h"
#include "common/format.h"
#include "common/packing.h"

#define MOST_OFFERED 5

void files_free(vec_files *files)
{
    vec_each (file, files)
        memory_free(*file);
    vec_free(files);
}

bool directory_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* The length of a name without a suffix such as ".gz". */
static size_t unpacked_length(const char *name)
{
    const struct packing *packing = packing_of_name(name, strlen(name));
    return strlen(name) - (packing != NULL ? strlen(packing->suffix) : 0);
}

/* Also in a packing that can't be read: that is an error, rather than a gap in the series. */
static int is_snapshot_name(const struct dirent *entry)
{
    static const char suffix[] = ".db";
    const char *name = entry->d_name;
    size_t length = unpacked_length(name);
    return name[0] != '.' && length > strlen(suffix) &&
           strncasecmp(name + length - strlen(suffix), suffix, strlen(suffix)) == 0;
}

/* As for heap.db and heap.db.zst: zstd keeps the file that it packs. */
static bool are_one_snapshot(const char *a, const char *b)
{
    return unpacked_length(a) == unpacked_length(b) && memcmp(a, b, unpacked_length(a)) == 0;
}

bool directory_list(const char *path, vec_files *files)
{
    struct dirent **entries;
    int count = scandir(path, &entries, is_snapshot_name, versionsort);
    if (count < 0)
        return false;
    for (int i = 0; i < count; i++) {
        if (i > 0 && are_one_snapshot(entries[i - 1]->d_name, entries[i]->d_name))
            continue;
        AUTO_TEXT file = {0};
        text_printf(&file, "%s%s%s", path, string_ends_with(path, "/") ? "" : "/",
                    entries[i]->d_name);
        vec_push(files, memory_copy_string(text_string(&file)));
    }
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return true;
}

static int is_core_name(const struct dirent *entry)
{
    return string_ends_with(entry->d_name, ".core");
}

bool directory_is_empty(const char *path, struct error *error)
{
    struct dirent **cores = NULL;
    int count = scandir(path, &cores, is_core_name, versionsort);
    (void)error_set(error, "%s is a directory, and has no snapshot: their names end in .db", path);
    if (count > 0)
        (void)error_remedy(error,
                           "Decode its cores first, as with: pyheapdump --core %s/%s heap.db", path,
                           cores[count - 1]->d_name);
    else
        (void)error_remedy(error,
                           "Give a file that pyheapdump has written, or a directory of them.");
    for (int i = 0; i < count; i++)
        free(cores[i]);
    free(cores);
    return false;
}

/* Snapshots with only their paths and facts: there may be more than can be open at once. */
typedef VEC(struct snapshot) vec_sketches;

static void sketches_free(vec_sketches *sketches)
{
    vec_each (sketch, sketches)
        facts_free(&sketch->facts);
    vec_free(sketches);
}

static bool add_sketch(vec_sketches *sketches, char *path, struct error *error)
{
    struct routes routes = {0};
    struct snapshot snapshot;
    bool ok = snapshot_open(&snapshot, path, &routes, error);
    vec_push(sketches, (struct snapshot){.path = path});
    facts_init(&vec_last(sketches)->facts);
    SWAP(vec_last(sketches)->facts, snapshot.facts);
    snapshot_close(&snapshot);
    routes_free(&routes);
    return ok;
}

static const struct snapshot *choose_one(const struct series *series)
{
    const struct snapshot *highest = series->snapshots.items[0];
    bool has_trigger = false;
    vec_each (entry, &series->snapshots) {
        const struct facts *facts = &(*entry)->facts;
        highest = facts->rss >= highest->facts.rss ? *entry : highest;
        has_trigger |= string_starts_with(facts->trigger, TRIGGER_PEAK) ||
                       string_starts_with(facts->trigger, TRIGGER_RSS);
    }
    return has_trigger ? highest : *vec_last(&series->snapshots);
}

static void offer_files(const struct series_list *processes, bool wants_pair, struct error *error)
{
    for (size_t i = 0; i < MIN(processes->list.count, MOST_OFFERED); i++) {
        const struct series *series = &processes->list.items[i];
        const struct snapshot *chosen = choose_one(series);
        AUTO_TEXT files = {0};
        if (wants_pair && chosen != series->snapshots.items[0])
            text_append_argument(&files, series->snapshots.items[0]->path);
        text_append_argument(&files, chosen->path);
        (void)error_remedy(error, "%s  (process %" PRId64 ", RSS %s)", text_string(&files),
                           chosen->facts.pid, format_bytes(chosen->facts.rss).text);
    }
}

static bool refuse_several(const char *path, const struct series_list *processes, bool wants_pair,
                           struct error *error)
{
    (void)error_set(
        error, "%s has snapshots of %zu processes. Give those of one, the biggest first:", path,
        processes->list.count);
    offer_files(processes, wants_pair, error);
    AUTO_TEXT argument = {0};
    text_append_argument(&argument, path);
    return error_remedy(error, "Or compare them all: pyheapq processes%s", text_string(&argument));
}

static bool add_sketches(vec_sketches *sketches, const vec_files *files, struct error *error)
{
    vec_each (file, files)
        if (!add_sketch(sketches, *file, error))
            return false;
    return true;
}

void directory_offer_pairs(const char *before, const char *after, struct error *error)
{
    CLEANUP(files_free) vec_files all = {0};
    CLEANUP(sketches_free) vec_sketches sketches = {0};
    if (!directory_list(before, &all) || !directory_list(after, &all) ||
        !add_sketches(&sketches, &all, error))
        return;
    AUTO_SERIES_LIST processes = series_split(sketches.items, sketches.count);
    if (processes.list.count < 2 || series_list_longest(&processes)->snapshots.count < 2)
        return;
    (void)error_set(
        error,
        "%s and %s have snapshots of %zu processes. Give those of one, the biggest first:", before,
        after, processes.list.count);
    offer_files(&processes, true, error);
}

bool directory_choose(const char *path, bool wants_pair, vec_files *files, struct error *error)
{
    CLEANUP(files_free) vec_files all = {0};
    CLEANUP(sketches_free) vec_sketches sketches = {0};
    if (!directory_list(path, &all) || all.count == 0)
        return directory_is_empty(path, error);
    if (!add_sketches(&sketches, &all, error))
        return false;
    AUTO_SERIES_LIST processes = series_split(sketches.items, sketches.count);
    if (processes.list.count > 1)
        return refuse_several(path, &processes, wants_pair, error);
    const struct series *series = processes.list.items;
    const struct snapshot *first = series->snapshots.items[0];
    const struct snapshot *chosen = choose_one(series);
    if (wants_pair && all.count == 1) {
        (void)error_set(error, "%s has only one snapshot, and there is nothing to compare it with",
                        path);
        return error_remedy(error, "'pyheapq suspects' needs no other.");
    }
    if (wants_pair)
        vec_push(files, memory_copy_string(first->path));
    chosen = wants_pair && chosen == first ? *vec_last(&series->snapshots) : chosen;
    vec_push(files, memory_copy_string(chosen->path));
    return true;
}
