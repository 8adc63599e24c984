#include "analyzer/commands/command.h"
#include "analyzer/html/page.h"
#include "analyzer/render/destination.h"
#include "analyzer/wording/series.h"

/* Two files are compared, even if they are of different processes. The base is the one that was
 * given first, even if it is the later. */
static struct series_list group(struct request *request)
{
    if (request->snapshots.count != 2 || (request->directory != NULL && request->base == NULL))
        return series_split(request->snapshots.items, request->snapshots.count);
    struct series pair = {.processes = 1};
    vec_each (snapshot, &request->snapshots)
        vec_push(&pair.snapshots, snapshot);
    struct series_list one = {0};
    vec_push(&one.list, pair);
    return one;
}

static bool run(struct request *request, struct answer *answer, struct error *error)
{
    if (request->base != NULL && request->snapshots.count < 2)
        return error_usage(error, "report needs a snapshot to compare with the base");
    AUTO_DESTINATION destination = DESTINATION_CLOSED;
    if (!destination_open(&destination, request->output, answer, false, error))
        return false;
    AUTO_SERIES_LIST processes = group(request);
    warn_of_series(answer, processes.list.items);
    page_write(&processes, request->limit, &answer->warnings, destination.stream);
    return request_check_reads(request, error) &&
           destination_commit(&destination, answer,
                              "It opens in a browser, and needs no other file.", error);
}

const struct command command_report = {
    .name = "report",
    .usage = "(SNAPSHOT [--base BEFORE] | SNAPSHOT... | DIRECTORY) -o FILE",
    .purpose = "the findings, a flame graph and more, on one web page to send on",
    .help = "The page needs no server or network, and is under 5 MB. Of a series it shows the\n"
            "last snapshot, with the first as its base, and a plot of the holders that grow.\n"
            "Of several processes it compares all, and shows the one with most private bytes.\n\n"
            "  -o, --output FILE  write to FILE, and not to stdout\n"
            "      --base BEFORE  an earlier snapshot, to show what has grown since\n\n"
            "Examples:\n"
            "  pyheapq report heap.db -o report.html\n"
            "  pyheapq report after.db --base before.db -o report.html\n"
            "  pyheapq report series/ -o report.html\n",
    .snapshots = {1, UNLIMITED},
    .options = OPTION_OUTPUT | OPTION_BASE,
    .takes_brief = true,
    .run = run,
};
