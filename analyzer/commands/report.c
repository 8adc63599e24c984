#include "analyzer/commands/command.h"
#include "analyzer/html/page.h"
#include "analyzer/render/destination.h"
#include "analyzer/wording/series.h"

/* Of two, the base is the one that was given first, even if it is the later. */
static struct series choose(struct request *request)
{
    struct series series = series_choose(request->snapshots.items, request->snapshots.count);
    for (size_t i = 0; request->snapshots.count == 2 && i < 2; i++)
        series.snapshots.items[i] = &request->snapshots.items[i];
    return series;
}

static bool run(struct request *request, struct answer *answer, struct error *error)
{
    if (request->base != NULL && request->snapshots.count < 2)
        return error_usage(error, "report needs a snapshot to compare with the base");
    AUTO_DESTINATION destination = DESTINATION_CLOSED;
    if (!destination_open(&destination, request->output, answer, false, error))
        return false;
    AUTO_SERIES series = choose(request);
    warn_of_series(answer, &series);
    page_write(&series, request->limit, &answer->warnings, destination.stream);
    return request_check_reads(request, error) &&
           destination_commit(&destination, answer,
                              "It opens in a browser, and needs no other file.", error);
}

const struct command command_report = {
    .name = "report",
    .usage = "(SNAPSHOT [--base BEFORE] | SNAPSHOT... | DIRECTORY) -o FILE",
    .purpose = "the findings, a flame graph and more, on one web page to send on",
    .help = "The page needs no server or network, and is under 5 MB. Of a series it shows the\n"
            "last snapshot, with the first as its base, and a plot of the holders that grow.\n\n"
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
