#include "analyzer/commands/command.h"
#include "analyzer/wording/traces.h"

static bool run(struct request *request, struct answer *answer, struct error *error)
{
    (void)error;
    list_sites(answer, request->snapshots.items, request_is_by(request, "stack"), request->limit);
    return true;
}

const struct command command_sites = {
    .name = "sites",
    .usage = "SNAPSHOT [--by line|stack]",
    .purpose = "live memory by the line that allocated it, from tracemalloc or --watch",
    .help = "tracemalloc's figures are its own: they count blocks, not objects. Those from\n"
            "pyheapdump --watch are estimates from samples.\n\n"
            "      --by KEY          group by allocating line (the default) or by whole stack\n\n"
            "Examples:\n"
            "  pyheapq sites heap.db\n"
            "  pyheapq sites heap.db --by stack -n 5\n",
    .snapshots = {1, 1},
    .options = OPTION_BY,
    .by_choices = "line|stack",
    .takes_brief = true,
    .run = run,
};
