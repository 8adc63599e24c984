#include <signal.h>
#include <stdio.h>

#include "dumper/cli/announce.h"
#include "dumper/pipeline/room.h"
#include "dumper/process/descriptors.h"
#include "dumper/schedule/children.h"
#include "dumper/schedule/processes.h"
#include "dumper/schedule/series.h"

static bool dump_from_core(const struct options *options, struct error *error)
{
    AUTO_DUMP_RESULT result = {0};
    if (!dump_core(options, &result, error))
        return false;
    announce_with_next_step(options, options->output, &result);
    return true;
}

static bool dump_once(const struct options *options, struct process *process, struct error *error)
{
    AUTO_DUMP_RESULT result = {0};
    if (!dump_process(options, process, options->output, &result, error))
        return false;
    if (!options->quiet)
        processes_hint_at_workers(process->pid, &result.notes);
    announce_with_next_step(options, options->output, &result);
    return true;
}

static bool dump_from_process(const struct options *options, struct error *error)
{
    pid_t pid;
    AUTO_PROCESS process = PROCESS_CLOSED;
    if (!processes_resolve(options->pid, &pid, error) || !process_open(&process, pid, error))
        return false;
    if (pid != options->pid && !options->quiet)
        fprintf(stderr, "pyheapdump: process %d is not Python; dumping %d, which it started\n",
                options->pid, pid);
    return options->every > 0 ? series_run(options, &process, error)
                              : dump_once(options, &process, error);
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
           room_check(&limits, &biggest, options, error);
}

static bool run(const struct options *options, struct error *error)
{
    /* A full quota is then a failed write, with a message, rather than a silent death. */
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    descriptors_raise_limit();
    limits_volunteer_for_oom();
    if (!descriptors_check(error))
        return false;
    if (options->action == ACTION_LIST) {
        processes_list(options->json, stdout);
        return true;
    }
    if (options->core != NULL)
        return dump_from_core(options, error);
    if (!check_room_to_start(options, error))
        return false;
    return options->children ? children_run(options, error) : dump_from_process(options, error);
}

int main(int argc, char **argv)
{
    struct options options;
    struct error error;
    if (!options_parse(&options, argc, argv, &error))
        return error_report(&error, "pyheapdump");
    if (options.action == ACTION_HELP)
        options_print_help();
    else if (options.action == ACTION_VERSION)
        puts("pyheapdump " PYHEAP_VERSION);
    else if (!run(&options, &error))
        return error_report(&error, "pyheapdump");
    return EXIT_DONE;
}
