#include "analyzer/commands/command.h"
#include "analyzer/wording/workers.h"

static bool run(struct request *request, struct answer *answer, struct error *error)
{
    (void)error;
    AUTO_SERIES_LIST processes = series_split(request->snapshots.items, request->snapshots.count);
    AUTO_WORKERS workers = workers_compare(&processes);
    list_workers(answer, &workers, request->limit);
    return true;
}

const struct command command_processes = {
    .name = "processes",
    .usage = "(DIRECTORY | SNAPSHOT...)",
    .purpose = "what a tree of processes costs, and which worker differs from the rest",
    .help = "Each process goes by its latest snapshot. RSS counts a shared page for each\n"
            "process, PSS divides it among them, and private bytes leave it out.\n\n"
            "Example:\n"
            "  pyheapdump -p PID --children tree/\n"
            "  pyheapq processes tree/\n",
    .snapshots = {1, UNLIMITED},
    .lists_all = true,
    .takes_brief = true,
    .run = run,
};
