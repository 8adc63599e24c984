#include <signal.h>
#include <stdio.h>

#include "dumper/announce.h"
#include "dumper/capture/limits.h"
#include "dumper/series.h"

static bool dump_once(const struct options *options, struct process *process, struct error *error)
{
    AUTO_DUMP_RESULT result = {0};
    if (!dump_process(options, process, options->output, &result, error))
        return false;
    AUTO_TEXT next = {0};
    text_append(&next, "pyheapq suspects ");
    announce_quote(&next, options->output);
    announce_snapshot(options, options->output, &result, text_string(&next));
    return true;
}

static bool run(const struct options *options, struct error *error)
{
    /* A full quota is then a failed write, with a message, rather than a silent death. */
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    limits_volunteer_for_oom();
    limits_allow_many_files();
    AUTO_PROCESS process = PROCESS_CLOSED;
    if (!process_open(&process, options->pid, error))
        return false;
    return options->every > 0 ? series_run(options, &process, error)
                              : dump_once(options, &process, error);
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
