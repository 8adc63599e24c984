#include "dumper/cli/run.h"

#include <signal.h>

#include "dumper/cli/announce.h"
#include "dumper/cli/closing.h"
#include "dumper/cli/list.h"
#include "dumper/cli/profile.h"
#include "dumper/cli/progress.h"
#include "dumper/cli/watching.h"
#include "dumper/pipeline/room.h"
#include "dumper/process/descriptors.h"
#include "dumper/schedule/children.h"
#include "dumper/schedule/processes.h"

static bool dump_from_core(const struct options *options, struct error *error)
{
    struct progress progress;
    struct dump_request request = {&options->dump, options->output,
                                   .listener = progress_listen(&progress, options)};
    AUTO_DUMP_RESULT result = {0};
    if (!dump_core(&request, options->core, options->sysroot, &result, error))
        return false;
    AUTO_TEXT next = {0};
    announce_step_for_file(options, options->output, &next);
    announce_snapshot(
        options, (struct announcement){options->output, &result, "", text_string(&next), NULL});
    return true;
}

static bool dump_and_announce(const struct options *options, struct turn turn,
                              const struct observations *observations, struct error *error)
{
    struct progress progress;
    struct dump_request request = {&options->dump, turn.path,  progress_listen(&progress, options),
                                   turn.trigger,   turn.proxy, turn.keeper,
                                   observations};
    AUTO_DUMP_RESULT result = {0};
    if (!dump_process(&request, turn.process, &result, error))
        return false;
    bool is_single = !options_need_supervisor(options) && !options->plan.children;
    AUTO_TEXT hint = {0};
    if (is_single && !options->quiet)
        processes_hint_at_workers(turn.process->pid, &hint);
    AUTO_TEXT next = {0};
    if (is_single || (options->dump.capture_only && !options_need_supervisor(options)))
        announce_step_for_file(options, turn.path, &next);
    else if (turn.ends_series && !options->dump.capture_only)
        announce_step_for_series(options, turn.process->pid, &next);
    announce_snapshot(options, (struct announcement){turn.path, &result, text_string(&hint),
                                                     text_string(&next), turn.trigger});
    return true;
}

/* For each of several dumps. */
static bool take_turn(const void *context, struct turn turn, struct error *error)
{
    return dump_and_announce(context, turn, NULL, error);
}

static struct schedule schedule_of(const struct options *options)
{
    return (struct schedule){&options->dump, options->output, take_turn, options};
}

static bool open_python(const struct options *options, struct process *process, struct error *error)
{
    pid_t pid;
    if (!processes_resolve(options->pid, &pid, error) || !process_open(process, pid, error))
        return false;
    if (pid != options->pid && !options->quiet)
        fprintf(stderr, "pyheapdump: process %d is not Python; %s %d, which it started\n",
                options->pid, options->gc_profile != NULL ? "watching" : "dumping", pid);
    return true;
}

static bool dump_now(const struct options *options, struct error *error)
{
    const struct schedule schedule = schedule_of(options);
    if (options->plan.children) {
        bool ok = children_run(&schedule, options->pid, error);
        if (ok)
            closing_say_step_for_tree(options);
        return ok;
    }
    AUTO_PROCESS process = PROCESS_CLOSED;
    if (!open_python(options, &process, error))
        return false;
    if (options->gc_profile != NULL)
        return profile_run(options, &process, error);
    const struct turn turn = {&process, options->output, .trigger = TRIGGER_REQUEST};
    if (options->watch == 0)
        return dump_and_announce(options, turn, NULL, error);
    AUTO_OBSERVATIONS observations = {0};
    return watching_observe(options, &process, &observations, error) &&
           dump_and_announce(options, turn, &observations, error);
}

/* What would fail every dump fails the run at once. Sets the process to follow. */
static bool check_start(const struct options *options, pid_t *pid, struct error *error)
{
    const struct schedule schedule = schedule_of(options);
    struct dump_settings settings = options->dump;
    settings.capture_only |= plan_has_triggers(&options->plan); /* decoding can wait for room */
    AUTO_PROCESS process = PROCESS_CLOSED;
    AUTO_VEC vec_u32 tree = {0};
    struct runtime runtime;
    if (options->plan.children ? !processes_in_tree(options->pid, &tree, error) ||
                                     !process_open(&process, (pid_t)*vec_last(&tree), error)
                               : !open_python(options, &process, error) ||
                                     !dump_prepare(&settings, &process, &runtime, error))
        return false;
    *pid = options->plan.children ? options->pid : process.pid;
    return schedule_check_directory(&schedule, error);
}

static bool follow(const struct options *options, struct error *error)
{
    const struct schedule schedule = schedule_of(options);
    struct supervision supervision = {&schedule, &options->plan, .quiet = options->quiet,
                                      .begin = closing_say_start};
    if (!check_start(options, &supervision.pid, error))
        return false;
    AUTO_OUTCOME outcome = {0};
    return supervisor_run(&supervision, &outcome, error) &&
           closing_of_process(options, &outcome, error);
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

static void set_up(void)
{
    /* A full quota is then a failed write, with a message, rather than a silent death. */
    signal(SIGXFSZ, SIG_IGN);
    descriptors_raise_limit();
}

/* Nothing that is wrong with the dumps keeps the command from running. */
static int launch(const struct options *options)
{
    struct error error;
    struct launched launched;
    if (!launch_start(&launched, options->command, &error))
        return error_report(&error, "pyheapdump");
    set_up();
    const struct schedule schedule = schedule_of(options);
    const struct supervision supervision = {&schedule, &options->plan, 0,
                                            &launched, options->quiet, closing_say_start};
    if (!schedule_check_directory(&schedule, &error))
        error_report(&error, "pyheapdump");
    AUTO_OUTCOME outcome = {0};
    if (supervisor_run(&supervision, &outcome, &error))
        closing_of_command(options, &outcome, &launched);
    else
        error_report(&error, "pyheapdump");
    return launch_wait(&launched);
}

static bool run_without_command(const struct options *options, struct error *error)
{
    set_up();
    signal(SIGCHLD, SIG_DFL);
    if (!options_need_supervisor(options))
        limits_volunteer_for_oom();
    if (!descriptors_check(error))
        return false;
    if (options->action == ACTION_LIST) {
        list_processes(options->json, stdout);
        return true;
    }
    if (options->core != NULL)
        return dump_from_core(options, error);
    return check_room_to_start(options, error) &&
           (options_need_supervisor(options) ? follow(options, error) : dump_now(options, error));
}

int run_command(const struct options *options)
{
    struct error error;
    if (options->command != NULL)
        return launch(options);
    return run_without_command(options, &error) ? EXIT_DONE : error_report(&error, "pyheapdump");
}
