#include "dumper/schedule/children.h"

#include "dumper/schedule/isolate.h"
#include "dumper/schedule/processes.h"

struct child {
    const struct schedule *schedule;
    pid_t pid;
};

static bool dump_child(void *context, struct error *error)
{
    const struct child *child = context;
    const struct schedule *schedule = child->schedule;
    AUTO_TEXT path = {0};
    file_start_path(&path, schedule->directory);
    text_printf(&path, "%d.%s", child->pid, schedule_suffix(schedule));
    AUTO_PROCESS process = PROCESS_CLOSED;
    return process_open(&process, child->pid, error) &&
           schedule->dump(schedule->context,
                          (struct turn){&process, text_string(&path), .trigger = TRIGGER_REQUEST},
                          error);
}

bool children_run(const struct schedule *schedule, pid_t root, struct error *error)
{
    AUTO_VEC vec_u32 pids = {0};
    if (!processes_in_tree(root, &pids, error) || !schedule_make_directory(schedule, error))
        return false;
    size_t failures = 0;
    vec_each (pid, &pids)
        failures += !isolate_run(dump_child, &(struct child){schedule, (pid_t)*pid});
    if (failures == 0)
        return true;
    (void)error_set(error, "%zu of %zu processes could not be dumped", failures, pids.count);
    return failures < pids.count &&
           error_remedy(error, "The others are in %s.", schedule->directory);
}
