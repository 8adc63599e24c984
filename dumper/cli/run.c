#include "dumper/cli/run.h"

#include <signal.h>

#include "dumper/cli/announce.h"
#include "dumper/cli/list.h"
#include "dumper/cli/progress.h"
#include "dumper/pipeline/room.h"
#include "dumper/process/descriptors.h"
#include "dumper/schedule/children.h"
#include "dumper/schedule/processes.h"
#include "dumper/schedule/series.h"

static bool dump_from_core(const struct options *options, struct error *error)
{
    struct progress progress;
    struct dump_request request = {&options->dump, options->output,
                                   progress_listen(&progress, options)};
    AUTO_DUMP_RESULT result = {0};
    if (!dump_core(&request, options->core, options->sysroot, &result, error))
        return false;
    AUTO_TEXT next = {0};
    announce_step_for_file(options, options->output, &next);
    announce_snapshot(options,
                      (struct announcement){options->output, &result, "", text_string(&next)});
    return true;
}

/* For a single dump, and for each of a series or a tree. */
static bool take_turn(const void *context, struct turn turn, struct error *error)
{
    const struct options *options = context;
    struct progress progress;
    struct dump_request request = {&options->dump, turn.path, progress_listen(&progress, options)};
    AUTO_DUMP_RESULT result = {0};
    if (!dump_process(&request, turn.process, &result, error))
        return false;
    AUTO_TEXT hint = {0};
    if (options->every == 0 && !options->children && !options->quiet)
        processes_hint_at_workers(turn.process->pid, &hint);
    AUTO_TEXT next = {0};
    if (options->every == 0)
        announce_step_for_file(options, turn.path, &next);
    else if (turn.ends_series)
        announce_step_for_series(options, turn.process->pid, &next);
    announce_snapshot(
        options, (struct announcement){turn.path, &result, text_string(&hint), text_string(&next)});
    return true;
}

static bool dump_from_processes(const struct options *options, struct error *error)
{
    const struct schedule schedule = {&options->dump, options->output, take_turn, options};
    if (options->children)
        return children_run(&schedule, options->pid, error);
    pid_t pid;
    AUTO_PROCESS process = PROCESS_CLOSED;
    if (!processes_resolve(options->pid, &pid, error) || !process_open(&process, pid, error))
        return false;
    if (pid != options->pid && !options->quiet)
        fprintf(stderr, "pyheapdump: process %d is not Python; dumping %d, which it started\n",
                options->pid, pid);
    return options->every > 0
               ? series_run(&schedule, &process, options->every, options->count, error)
               : take_turn(options, (struct turn){&process, options->output, false}, error);
}

/* With too little for any dump, even looking for the Python in a tree could be too much. The figure
 * that is asked for is then that of the tree's biggest process. */
static bool check_room_to_start(const struct options *options, struct error *error)
{
    AUTO_LIMITS limits;
    limits_open(&limits, "", options->pid);
    struct process_status biggest;
    return limits_our_headroom(&limits).spare >= room_needed(NULL, true) ||
           !processes_find_biggest(options->pid, &biggest) ||
           room_check(&limits, &biggest, options->dump.capture_only, error);
}

bool run_command(const struct options *options, struct error *error)
{
    /* A full quota is then a failed write, with a message, rather than a silent death. */
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    descriptors_raise_limit();
    limits_volunteer_for_oom();
    if (!descriptors_check(error))
        return false;
    if (options->action == ACTION_LIST) {
        list_processes(options->json, stdout);
        return true;
    }
    if (options->core != NULL)
        return dump_from_core(options, error);
    return check_room_to_start(options, error) && dump_from_processes(options, error);
}
