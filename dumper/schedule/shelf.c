#include "dumper/schedule/shelf.h"

#include <dirent.h>
#include <inttypes.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/file.h"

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
        [OCCASION_SERIES] = "", [OCCASION_LEVEL] = "-rss", [OCCASION_PEAK] = "-peak"};
    file_start_path(path, shelf->directory);
    text_printf(path, "heap-%d-%05" PRIu64 "%s.%s", entry->pid, entry->number,
                tags[entry->occasion], shelf->suffix);
}

void shelf_append_pattern(pid_t pid, struct text *pattern)
{
    text_printf(pattern, "heap-%d-*.db", pid);
}

bool entry_supersedes(const struct entry *later, const struct entry *earlier)
{
    return earlier->occasion == OCCASION_PEAK && later->is_peak &&
           later->process == earlier->process && later->number > earlier->number;
}

static void discard(struct shelf *shelf, struct entry *entry)
{
    AUTO_TEXT path = {0};
    shelf_append_path(shelf, entry, &path);
    pid_t remover = fork();
    if (remover > 0)
        vec_push(&shelf->removers, (uint32_t)remover);
    else
        unlink(text_string(&path));
    if (remover == 0)
        _exit(EXIT_DONE);
    memmove(entry, entry + 1, (size_t)(vec_last(&shelf->entries) - entry) * sizeof *entry);
    shelf->entries.count--;
}

static struct entry *least_needed(const struct shelf *shelf)
{
    struct entry *oldest = NULL;
    struct entry *lowest = NULL;
    size_t of_series = 0;
    vec_each (entry, &shelf->entries) {
        if (entry->occasion == OCCASION_SERIES && of_series++ == 0)
            oldest = entry;
        else if (entry->occasion != OCCASION_SERIES && (lowest == NULL || entry->rss < lowest->rss))
            lowest = entry;
    }
    return of_series > 1 || shelf->entries.count - of_series < 2 ? oldest : lowest;
}

void shelf_add(struct shelf *shelf, struct entry entry)
{
    bool is_superseded = false;
    for (size_t i = shelf->entries.count; i-- > 0;) {
        is_superseded |= entry_supersedes(&shelf->entries.items[i], &entry);
        if (entry_supersedes(&entry, &shelf->entries.items[i]))
            discard(shelf, &shelf->entries.items[i]);
    }
    vec_push(&shelf->entries, entry);
    if (is_superseded)
        discard(shelf, vec_last(&shelf->entries));
    if (shelf->keep != 0 && shelf->entries.count > shelf->keep)
        discard(shelf, least_needed(shelf));
}

void shelf_note_exit(struct shelf *shelf, pid_t pid)
{
    vec_each (remover, &shelf->removers)
        if ((pid_t)*remover == pid)
            *remover = vec_pop(&shelf->removers);
}

void shelf_settle(struct shelf *shelf)
{
    while (shelf->removers.count > 0)
        waitpid((pid_t)vec_pop(&shelf->removers), NULL, 0);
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
    shelf_settle(shelf);
    vec_free(&shelf->removers);
    vec_free(&shelf->entries);
}
