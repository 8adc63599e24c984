#include "analyzer/wording/threads.h"
#include "analyzer/commands/command.h"

static bool run(struct request *request, struct answer *answer, struct error *error)
{
    (void)error;
    list_threads(answer, request->snapshots.items, request->limit);
    return true;
}

const struct command command_threads = {
    .name = "threads",
    .usage = "SNAPSHOT",
    .purpose = "each thread's stack and what its locals retain, and asyncio's tasks",
    .help = "The innermost frame comes first, with its locals that retain 1 KiB or more.\n"
            "Threads with equal stacks are shown once, and tasks by where they wait. --json\n"
            "has every thread, frame and local.\n\n"
            "Example:\n"
            "  pyheapq threads heap.db\n",
    .snapshots = {1, 1},
    .takes_brief = true,
    .run = run,
};
