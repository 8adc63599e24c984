#include "dumper/capture/limits.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "common/file.h"
#include "dumper/capture/process.h"

struct controller {
    const char *file_system;
    const char *option; /* that its mount has, and its line in /proc/self/cgroup */
    const char *limits[2];
    const char *usage;
    const char *cache[2]; /* in memory.stat */
};

static const struct controller controllers[] = {
    {"cgroup2",
     "",
     {"memory.max", "memory.high"},
     "memory.current",
     {"inactive_file ", "active_file "}},
    {"cgroup",
     "memory",
     {"memory.limit_in_bytes", "memory.limit_in_bytes"},
     "memory.usage_in_bytes",
     {"total_inactive_file ", "total_active_file "}},
};

static bool list_has(const char *list, const char *item)
{
    AUTO_TEXT padded = {0};
    AUTO_TEXT wanted = {0};
    text_printf(&padded, ",%s,", list);
    text_printf(&wanted, ",%s,", item);
    return strstr(text_string(&padded), text_string(&wanted)) != NULL;
}

static uint64_t read_number(const char *directory, const char *name, uint64_t otherwise)
{
    AUTO_TEXT text = {0};
    file_read_text(&text, "%s/%s", directory, name);
    char *end;
    uint64_t value = strtoull(text_string(&text), &end, 10);
    return end != text_string(&text) ? value : otherwise;
}

static uint64_t room_in(const struct controller *controller, const char *directory)
{
    uint64_t limit = MIN(read_number(directory, controller->limits[0], UINT64_MAX),
                         read_number(directory, controller->limits[1], UINT64_MAX));
    AUTO_TEXT stat = {0};
    file_read_text(&stat, "%s/memory.stat", directory);
    /* Half of the active cache is taken to be code that the processes need. */
    uint64_t cache = proc_field(text_string(&stat), controller->cache[0], 10) +
                     proc_field(text_string(&stat), controller->cache[1], 10) / 2;
    uint64_t usage = read_number(directory, controller->usage, 0);
    usage -= MIN(usage, cache);
    return limit - MIN(limit, usage);
}

/* Lines are "id:controllers:path". */
static bool find_own_group(const char *root, const struct controller *controller, struct text *path)
{
    AUTO_TEXT groups = {0};
    file_read_text(&groups, "%s/proc/self/cgroup", root);
    char *rest = groups.bytes.items;
    for (char *line; (line = strsep(&rest, "\n")) != NULL;) {
        strsep(&line, ":");
        const char *names = strsep(&line, ":");
        if (line != NULL && list_has(names, controller->option)) {
            text_append(path, line);
            return true;
        }
    }
    return false;
}

/* The least room from the group up to the top of what is mounted. */
static uint64_t room_under_mount(const char *root, const struct controller *controller,
                                 const char *mounted_group, const char *mount_point,
                                 const char *group)
{
    AUTO_TEXT directory = {0};
    text_printf(&directory, "%s%s", root, mount_point);
    size_t top = text_length(&directory);
    if (string_equal(mounted_group, "/"))
        text_append(&directory, group);
    else if (string_starts_with(group, mounted_group))
        text_append(&directory, group + strlen(mounted_group));
    uint64_t room = UINT64_MAX;
    for (;;) {
        const char *path = text_string(&directory);
        uint64_t here = room_in(controller, path);
        room = MIN(room, here);
        if (text_length(&directory) <= top)
            return room;
        text_truncate(&directory, (size_t)(string_after_last(path, '/') - path) - 1);
    }
}

static uint64_t room_in_cgroups(const char *root, const struct controller *controller)
{
    AUTO_TEXT group = {0};
    AUTO_TEXT mounts = {0};
    if (!find_own_group(root, controller, &group))
        return UINT64_MAX;
    file_read_text(&mounts, "%s/proc/self/mountinfo", root);
    char *rest = mounts.bytes.items;
    for (const char *line; (line = strsep(&rest, "\n")) != NULL;) {
        char mounted[1024];
        char point[1024];
        char type[32];
        char options[256];
        const char *tail = strstr(line, " - ");
        if (tail != NULL && sscanf(line, "%*s %*s %*s %1023s %1023s", mounted, point) == 2 &&
            sscanf(tail, " - %31s %*s %255s", type, options) == 2 &&
            string_equal(type, controller->file_system) &&
            (*controller->option == '\0' || list_has(options, controller->option)))
            return room_under_mount(root, controller, mounted, point, text_string(&group));
    }
    return UINT64_MAX;
}

uint64_t limits_available_memory(const char *root)
{
    AUTO_TEXT info = {0};
    file_read_text(&info, "%s/proc/meminfo", root);
    uint64_t available = proc_field(text_string(&info), "MemAvailable:", 10) * KIB;
    if (available == 0)
        available = UINT64_MAX;
    for (size_t i = 0; i < COUNT_OF(controllers); i++) {
        uint64_t room = room_in_cgroups(root, &controllers[i]);
        available = MIN(available, room);
    }
    return available;
}

void limits_volunteer_for_oom(void)
{
    AUTO_FD fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (fd >= 0)
        file_write_at(fd, "1000", 4, 0);
}

void limits_allow_many_files(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}
