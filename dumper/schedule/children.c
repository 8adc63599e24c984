#include "dumper/schedule/children.h"

#include "dumper/cli/announce.h"
#include "dumper/schedule/isolate.h"
#include "dumper/schedule/processes.h"
#include "dumper/schedule/series.h"

struct member {
    const struct options *options;
    pid_t pid;
};

static bool dump_member(void *context, struct error *error)
{
    const struct options *options = ((const struct member *)context)->options;
    pid_t pid = ((const struct member *)context)->pid;
    AUTO_TEXT path = {0};
    text_printf(&path, "%s%s%d.%s", options->output,
                string_ends_with(options->output, "/") ? "" : "/", pid,
                options->capture_only ? "core" : "db");
    AUTO_PROCESS process = PROCESS_CLOSED;
    AUTO_DUMP_RESULT result = {0};
    if (!process_open(&process, pid, error) ||
        !dump_process(options, &process, text_string(&path), &result, error))
        return false;
    announce_with_next_step(options, text_string(&path), &result);
    return true;
}

bool children_run(const struct options *options, struct error *error)
{
    AUTO_VEC vec_u32 pids = {0};
    if (!processes_in_tree(options->pid, &pids, error) ||
        !series_make_directory(options->output, error))
        return false;
    size_t failures = 0;
    vec_each (pid, &pids)
        failures += !isolate_run(dump_member, &(struct member){options, (pid_t)*pid});
    if (failures == 0)
        return true;
    (void)error_set(error, "%zu of %zu processes could not be dumped", failures, pids.count);
    return failures < pids.count && error_remedy(error, "The others are in %s.", options->output);
}
