#include "dumper/process/cgroup.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/map.h"
#include "dumper/process/status.h"

/* Version 1 writes "no limit" as a number just below 2^63. */
#define NO_LIMIT ((uint64_t)1 << 62)
#define MAX_FILE_BYTES (64 * KIB)

/* Where a process's group is, for one controller. */
struct place {
    int version;
    int mount;        /* the directory at the top of what can be seen */
    struct text path; /* from there; "" for the top itself */
};

static void place_free(struct place *place)
{
    file_close(&place->mount);
    text_free(&place->path);
}

static bool list_has(const char *list, const char *item)
{
    AUTO_TEXT padded = {0};
    AUTO_TEXT wanted = {0};
    text_printf(&padded, ",%s,", list);
    text_printf(&wanted, ",%s,", item);
    return strstr(text_string(&padded), text_string(&wanted)) != NULL;
}

static void read_proc(const char *root, pid_t pid, const char *name, struct text *text)
{
    if (pid == 0)
        file_read_text(text, "%s/proc/self/%s", root, name);
    else
        file_read_text(text, "%s/proc/%d/%s", root, pid, name);
}

/* Lines are "id:controllers:path". Version 2 has every controller that version 1 doesn't. Returns
 * the version, or 0. */
static int read_membership(const char *root, pid_t pid, const char *controller, struct text *group)
{
    AUTO_TEXT lines = {0};
    read_proc(root, pid, "cgroup", &lines);
    int version = 0;
    char *rest = lines.bytes.items;
    for (char *line; version != 1 && (line = strsep(&rest, "\n")) != NULL;) {
        strsep(&line, ":");
        const char *names = strsep(&line, ":");
        if (line != NULL && (*names == '\0' || list_has(names, controller))) {
            version = *names == '\0' ? 2 : 1;
            text_truncate(group, 0);
            text_append(group, line);
        }
    }
    return version;
}

/* The part of `group` that is below `top`, or NULL. A group outside our cgroup namespace is shown
 * as "/../name". */
static const char *path_below(const char *top, const char *group)
{
    size_t length = string_equal(top, "/") ? 0 : strlen(top);
    if (strncmp(group, top, length) != 0)
        return NULL;
    const char *below = string_equal(group + length, "/") ? "" : group + length;
    bool leads_up = string_starts_with(below, "/../") || string_equal(below, "/..");
    return (*below == '\0' || *below == '/') && !leads_up ? below : NULL;
}

static int open_mount(const char *root, pid_t viewer, const char *point)
{
    AUTO_TEXT top = {0};
    text_printf(&top, viewer == 0 ? "%s/" : "%s/proc/%d/root", root, viewer);
    AUTO_FD directory = open(text_string(&top), O_PATH | O_DIRECTORY | O_CLOEXEC);
    return directory < 0 ? -1 : file_open_directory_within(directory, point);
}

/* Of several mounts that show the group, the one that shows most above it. */
static bool find_place(const char *root, pid_t pid, pid_t viewer, const char *controller,
                       struct place *place)
{
    AUTO_TEXT group = {0};
    AUTO_TEXT mounts = {0};
    place->version = read_membership(root, pid, controller, &group);
    if (place->version != 0)
        read_proc(root, viewer, "mountinfo", &mounts);
    char *rest = mounts.bytes.items;
    for (const char *line; (line = strsep(&rest, "\n")) != NULL;) {
        char top[1024];
        char point[1024];
        char type[32];
        char options[256];
        const char *tail = strstr(line, " - cgroup");
        if (tail == NULL || sscanf(line, "%*s %*s %*s %1023s %1023s", top, point) != 2 ||
            sscanf(tail, " - %31s %*s %255s", type, options) != 2 ||
            !(place->version == 2 ? string_equal(type, "cgroup2") : list_has(options, controller)))
            continue;
        const char *below = path_below(top, text_string(&group));
        if (below == NULL || (place->mount >= 0 && strlen(below) <= text_length(&place->path)))
            continue;
        /* A later mount may have covered this one. */
        AUTO_FD mount = open_mount(root, viewer, point);
        AUTO_FD found = file_open_directory_within(mount, *below != '\0' ? below : ".");
        AUTO_FD members = file_open_within(found, "cgroup.procs");
        if (members >= 0) {
            file_close(&place->mount);
            place->mount = fcntl(mount, F_DUPFD_CLOEXEC, 0);
            text_truncate(&place->path, 0);
            text_append(&place->path, below);
        }
    }
    return place->mount >= 0;
}

static struct cgroup open_group(const struct place *place)
{
    const char *path = text_length(&place->path) > 0 ? text_string(&place->path) : ".";
    struct cgroup group = {file_open_directory_within(place->mount, path), place->version, 0};
    struct stat status;
    if (fstat(group.directory, &status) == 0)
        group.identity = hash_mix(status.st_dev) ^ status.st_ino;
    return group;
}

/* Returns false at the top. */
static bool go_up(struct place *place)
{
    const char *path = text_string(&place->path);
    if (*path == '\0')
        return false;
    text_truncate(&place->path, (size_t)(string_after_last(path, '/') - path) - 1);
    return true;
}

bool cgroups_find(const char *root, pid_t pid, pid_t viewer, vec_cgroup *groups)
{
    CLEANUP(place_free) struct place place = {.mount = -1};
    if (!find_place(root, pid, viewer, "memory", &place))
        return false;
    vec_push(groups, open_group(&place));
    while (go_up(&place)) {
        struct cgroup group = open_group(&place);
        if (cgroup_read_memory(&group).limit != UINT64_MAX)
            vec_push(groups, group);
        else
            file_close(&group.directory);
    }
    return true;
}

void cgroups_free(vec_cgroup *groups)
{
    vec_each (group, groups)
        file_close(&group->directory);
    vec_free(groups);
}

static bool read_file(const struct cgroup *group, const char *name, struct text *text)
{
    AUTO_FD fd = file_open_within(group->directory, name);
    return fd >= 0 && file_read_rest(fd, MAX_FILE_BYTES, text);
}

static uint64_t read_number(const struct cgroup *group, const char *name)
{
    AUTO_TEXT text = {0};
    read_file(group, name, &text);
    return strtoull(text_string(&text), NULL, 10);
}

static uint64_t parse_limit(const char *text)
{
    char *end;
    uint64_t limit = strtoull(text, &end, 10);
    return end != text && limit < NO_LIMIT ? limit : UINT64_MAX;
}

static uint64_t read_limit(const struct cgroup *group, const char *name)
{
    AUTO_TEXT text = {0};
    read_file(group, name, &text);
    return parse_limit(text_string(&text));
}

static uint64_t limit_in_stat(const char *stat, const char *name)
{
    uint64_t limit = proc_field(stat, name, 10);
    return limit > 0 && limit < NO_LIMIT ? limit : UINT64_MAX;
}

/* Version 1 may limit memory and swap together, so what is in swap lowers the limit on the rest. */
static struct cgroup_memory read_version_1(const struct cgroup *group, const char *stat)
{
    uint64_t own = read_limit(group, "memory.limit_in_bytes");
    uint64_t limit = MIN(own, limit_in_stat(stat, "hierarchical_memory_limit "));
    uint64_t with_swap = limit_in_stat(stat, "hierarchical_memsw_limit ");
    if (with_swap != UINT64_MAX)
        limit = MIN(limit, with_swap - MIN(with_swap, proc_field(stat, "total_swap ", 10)));
    uint64_t hot = proc_field(stat, "total_active_file ", 10);
    uint64_t cache = hot + proc_field(stat, "total_inactive_file ", 10);
    uint64_t usage = read_number(group, "memory.usage_in_bytes");
    return (struct cgroup_memory){limit, own, usage - MIN(usage, cache), hot,
                                  read_number(group, "memory.kmem.usage_in_bytes")};
}

/* Above memory.high nothing is killed, but every process of the group is slowed to a crawl. */
static struct cgroup_memory read_version_2(const struct cgroup *group, const char *stat)
{
    uint64_t most = read_limit(group, "memory.max");
    uint64_t high = read_limit(group, "memory.high");
    uint64_t hot = proc_field(stat, "active_file ", 10) + proc_field(stat, "slab_reclaimable ", 10);
    uint64_t cache = hot + proc_field(stat, "inactive_file ", 10);
    uint64_t usage = read_number(group, "memory.current");
    return (struct cgroup_memory){MIN(most, high), MIN(most, high), usage - MIN(usage, cache), hot,
                                  0};
}

struct cgroup_memory cgroup_read_memory(const struct cgroup *group)
{
    AUTO_TEXT stat = {0};
    read_file(group, "memory.stat", &stat);
    return group->version == 1 ? read_version_1(group, text_string(&stat))
                               : read_version_2(group, text_string(&stat));
}

bool cgroup_read_oom_kills(const struct cgroup *group, uint64_t *kills)
{
    AUTO_TEXT events = {0};
    bool ok =
        read_file(group, group->version == 1 ? "memory.oom_control" : "memory.events", &events);
    *kills = proc_field(text_string(&events), "oom_kill ", 10);
    return ok;
}

bool cgroup_dies_together(const struct cgroup *group)
{
    return read_number(group, "memory.oom.group") != 0;
}

/* Version 2 has "QUOTA PERIOD" or "max PERIOD". Version 1 has a file for each, and -1 for none. */
static uint64_t read_cpu_quota(const struct cgroup *group)
{
    AUTO_TEXT text = {0};
    read_file(group, group->version == 1 ? "cpu.cfs_quota_us" : "cpu.max", &text);
    uint64_t quota = parse_limit(text_string(&text));
    uint64_t period = group->version == 1
                          ? read_number(group, "cpu.cfs_period_us")
                          : strtoull(string_after_last(text_string(&text), ' '), NULL, 10);
    return quota == UINT64_MAX || period == 0 ? UINT64_MAX : MAX((quota + period - 1) / period, 1);
}

uint64_t cgroup_read_cpu_quota(const char *root)
{
    CLEANUP(place_free) struct place place = {.mount = -1};
    uint64_t least = UINT64_MAX;
    for (bool found = find_place(root, 0, 0, "cpu", &place); found; found = go_up(&place)) {
        struct cgroup group = open_group(&place);
        uint64_t quota = read_cpu_quota(&group);
        least = MIN(least, quota);
        file_close(&group.directory);
    }
    return least;
}

bool cgroup_is_frozen(const char *root, pid_t pid)
{
    CLEANUP(place_free) struct place place = {.mount = -1};
    if (!find_place(root, pid, 0, "freezer", &place) &&
        !find_place(root, pid, pid, "freezer", &place))
        return false;
    struct cgroup group = open_group(&place);
    AUTO_TEXT state = {0};
    read_file(&group, "freezer.state", &state);
    file_close(&group.directory);
    return string_starts_with(text_string(&state), "FR"); /* FROZEN, or FREEZING */
}
