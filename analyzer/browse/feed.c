#include "analyzer/browse/feed.h"

#include <sys/stat.h>

/* One that is still being copied into the directory is tried again when it has changed. */
static bool try_file(struct feed *feed, const char *path, struct error *error)
{
    struct stat status = {0};
    stat(path, &status);
    AUTO_TEXT version = {0};
    text_printf(&version, "%s %jd %jd.%ld", path, (intmax_t)status.st_size,
                (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    if (intern_string(&feed->versions, text_string(&version)) < feed->tried.count)
        return true;
    vec_push(&feed->tried, memory_copy_string(path));
    if (!sketches_add(&feed->sketches, *vec_last(&feed->tried), error))
        return false;
    intern_string(&feed->taken, path);
    return true;
}

bool feed_look(struct feed *feed, struct error *error)
{
    CLEANUP(files_free) vec_files present = {0};
    vec_each (name, &feed->named) {
        const bool is_directory = directory_list(*name, &present);
        feed->is_live |= is_directory;
        if (!is_directory)
            vec_push(&present, memory_copy_string(*name));
    }
    vec_each (path, &present)
        if (intern_find(&feed->taken, *path, strlen(*path)) == NONE &&
            !try_file(feed, *path, error))
            return false;
    return true;
}

/* The chosen process's, or at first the biggest one's. */
static size_t find_series(const struct feed *feed, const struct series_list *processes)
{
    for (size_t i = 0; i < processes->list.count; i++)
        if (processes->list.items[i].snapshots.items[0]->facts.pid == feed->pid)
            return i;
    return 0;
}

struct feed_choice {
    const struct snapshot *first; /* sketches; NULL if there are none */
    const struct snapshot *last;
};

/* Two files that were named are compared, whatever they are of. */
static struct feed_choice choose(struct feed *feed)
{
    if (!feed->is_live && feed->sketches.count == 2)
        return (struct feed_choice){&feed->sketches.items[0], &feed->sketches.items[1]};
    AUTO_SERIES_LIST processes = series_split(feed->sketches.items, feed->sketches.count);
    feed->processes = processes.list.count;
    if (processes.list.count == 0)
        return (struct feed_choice){0};
    const struct series *series = &processes.list.items[find_series(feed, &processes)];
    feed->pid = series->snapshots.items[0]->facts.pid;
    return (struct feed_choice){series->snapshots.items[0], *vec_last(&series->snapshots)};
}

static bool has_path(const struct snapshot *snapshot, const char *path)
{
    return snapshot != NULL && path != NULL && string_equal(snapshot->path, path);
}

bool feed_has_news(struct feed *feed)
{
    const struct feed_choice choice = choose(feed);
    return choice.last != NULL && !has_path(feed->last, choice.last->path);
}

void feed_switch(struct feed *feed)
{
    AUTO_SERIES_LIST processes = series_split(feed->sketches.items, feed->sketches.count);
    if (processes.list.count > 1)
        feed->pid = processes.list.items[(find_series(feed, &processes) + 1) % processes.list.count]
                        .snapshots.items[0]
                        ->facts.pid;
}

static void release(struct snapshot *snapshot)
{
    if (snapshot != NULL)
        snapshot_close(snapshot);
    memory_free(snapshot);
}

static void forget(struct feed *feed, const char *path)
{
    size_t count = 0;
    vec_each (sketch, &feed->sketches)
        if (has_path(sketch, path))
            facts_free(&sketch->facts);
        else
            feed->sketches.items[count++] = *sketch;
    feed->sketches.count = count;
}

/* One that is open already is used again. One that can't be opened is no longer counted on. */
static struct snapshot *obtain(struct feed *feed, const char *path, struct error *error)
{
    if (has_path(feed->base, path) || has_path(feed->last, path))
        return has_path(feed->base, path) ? feed->base : feed->last;
    struct snapshot *snapshot = NEW_ARRAY(NULL, struct snapshot, 1);
    if (snapshot_open(snapshot, path, &feed->routes, error))
        return snapshot;
    release(snapshot);
    forget(feed, path);
    return NULL;
}

static void release_unless_used(const struct feed *feed, struct snapshot *snapshot)
{
    if (snapshot != feed->base && snapshot != feed->last)
        release(snapshot);
}

bool feed_advance(struct feed *feed, struct error *error)
{
    const struct feed_choice choice = choose(feed);
    if (choice.last == NULL)
        return true;
    const char *last_path = choice.last->path;
    const char *base_path = feed->base_path != NULL ? feed->base_path : choice.first->path;
    struct snapshot *last = obtain(feed, last_path, error);
    if (last == NULL)
        return false;
    const bool has_base = !string_equal(base_path, last_path);
    struct snapshot *base = has_base ? obtain(feed, base_path, error) : NULL;
    const bool ok = base != NULL || !has_base;
    if (ok) {
        SWAP(feed->base, base);
        SWAP(feed->last, last);
    }
    release_unless_used(feed, base);
    release_unless_used(feed, last);
    return ok;
}

void feed_free(struct feed *feed)
{
    release(feed->base);
    release(feed->last);
    sketches_free(&feed->sketches);
    files_free(&feed->tried);
    intern_free(&feed->versions);
    intern_free(&feed->taken);
    files_free(&feed->named);
    routes_free(&feed->routes);
}
