#include "analyzer/browse/browse.h"
#include "analyzer/commands/command.h"

static bool run(struct request *request, struct answer *answer, struct error *error)
{
    static const struct column no_columns[] = {{0}};
    CLEANUP(feed_free) struct feed feed = {.base_path = request->base};
    vec_each (name, &request->arguments)
        vec_push(&feed.named, memory_copy_string(*name));
    if (!browse_run(&feed, answer, error))
        return false;
    answer_section(answer, "rows", no_columns);
    return true;
}

const struct command command_browse = {
    .name = "browse",
    .usage = "(SNAPSHOT [--base BEFORE] | SNAPSHOT... | DIRECTORY)",
    .purpose = "the findings, the holder tree and single objects, in a terminal",
    .help = "The key ? lists the keys. On leaving, it prints the path that the cursor is on.\n"
            "Of a series it shows the last snapshot, with the first as its base. A directory\n"
            "is followed as it fills, as by pyheapdump --every 60s --brief.\n\n"
            "      --base BEFORE  an earlier snapshot, to show what has grown since\n\n"
            "Examples:\n"
            "  pyheapq browse heap.db\n"
            "  pyheapq browse after.db --base before.db\n"
            "  pyheapq browse series/\n",
    .arguments = {1, UNLIMITED},
    .options = OPTION_BASE,
    .run = run,
};
