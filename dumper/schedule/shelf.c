#include "dumper/schedule/shelf.h"

#include <dirent.h>
#include <inttypes.h>
#include <unistd.h>

uint64_t shelf_last_number(const struct shelf *shelf, pid_t pid)
{
    DIR *files = opendir(shelf->directory);
    if (files == NULL)
        return 0;
    AUTO_TEXT start = {0};
    text_printf(&start, "heap-%d-", pid);
    uint64_t last = 0;
    for (const struct dirent *file; (file = readdir(files)) != NULL;) {
        uint64_t number = string_starts_with(file->d_name, text_string(&start))
                              ? strtoull(file->d_name + text_length(&start), NULL, 10)
                              : 0;
        last = number < UINT32_MAX ? MAX(last, number) : last;
    }
    closedir(files);
    return last;
}

/* A process's names sort in the order of time. */
void shelf_append_path(const struct shelf *shelf, const struct entry *entry, struct text *path)
{
    static const char *const tags[] = {
        [OCCASION_SERIES] = "", [OCCASION_THRESHOLD] = "-rss", [OCCASION_PEAK] = "-peak"};
    text_printf(path, "%s%sheap-%d-%05" PRIu64 "%s.%s", shelf->directory,
                string_ends_with(shelf->directory, "/") ? "" : "/", entry->pid, entry->number,
                tags[entry->occasion], shelf->suffix);
}

void shelf_append_pattern(pid_t pid, struct text *pattern)
{
    text_printf(pattern, "heap-%d-*.db", pid);
}

static bool is_later(const struct entry *later, const struct entry *earlier)
{
    return later->process == earlier->process && later->number > earlier->number;
}

bool entry_supersedes(const struct entry *later, const struct entry *earlier)
{
    return earlier->occasion == OCCASION_PEAK && later->is_peak && is_later(later, earlier);
}

static bool is_last(const struct shelf *shelf, const struct entry *entry)
{
    for (const struct entry *other = entry + 1; other <= vec_last(&shelf->entries); other++)
        if (is_later(other, entry) && other->occasion == OCCASION_SERIES)
            return false;
    return true;
}

static void discard(struct shelf *shelf, struct entry *entry)
{
    AUTO_TEXT path = {0};
    shelf_append_path(shelf, entry, &path);
    unlink(text_string(&path));
    memmove(entry, entry + 1, (size_t)(vec_last(&shelf->entries) - entry) * sizeof *entry);
    shelf->entries.count--;
}

static struct entry *least_needed(const struct shelf *shelf)
{
    struct entry *lowest = shelf->entries.items;
    vec_each (entry, &shelf->entries) {
        if (entry->occasion == OCCASION_SERIES && !is_last(shelf, entry))
            return entry;
        lowest = entry->rss < lowest->rss ? entry : lowest;
    }
    return lowest;
}

void shelf_add(struct shelf *shelf, struct entry entry)
{
    for (size_t i = shelf->entries.count; i-- > 0;)
        if (entry_supersedes(&entry, &shelf->entries.items[i]))
            discard(shelf, &shelf->entries.items[i]);
    vec_push(&shelf->entries, entry);
    if (shelf->keep != 0 && shelf->entries.count > shelf->keep)
        discard(shelf, least_needed(shelf));
}

const struct entry *shelf_highest(const struct shelf *shelf)
{
    const struct entry *highest = NULL;
    vec_each (entry, &shelf->entries)
        highest = highest == NULL || entry->rss >= highest->rss ? entry : highest;
    return highest;
}

void shelf_free(struct shelf *shelf)
{
    vec_free(&shelf->entries);
}
