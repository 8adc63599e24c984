#include "analyzer/cli/directory.h"

#include <dirent.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "analyzer/analysis/process/series.h"
#include "common/format.h"

#define MOST_OFFERED 5

bool directory_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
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
        if (!sketches_add(sketches, *file, error))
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
