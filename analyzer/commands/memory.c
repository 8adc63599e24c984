#include "analyzer/commands/command.h"
#include "analyzer/wording/ledger.h"

static bool run(struct request *request, struct answer *answer, struct error *error)
{
    (void)error;
    list_ledger(answer, request->snapshots.items, answer->for_readers && !request->limit_given,
                request->limit);
    return true;
}

const struct command command_memory = {
    .name = "memory",
    .usage = "SNAPSHOT",
    .purpose = "where every resident byte is, in objects or not",
    .help = "The categories add up to RSS. Below them are the details of the large ones;\n"
            "with --limit, of all. C memory that no object holds is listed by library.\n\n"
            "Examples:\n"
            "  pyheapq memory heap.db\n"
            "  pyheapq memory heap.db -n 0\n",
    .snapshots = {1, 1},
    .takes_brief = true,
    .run = run,
};
