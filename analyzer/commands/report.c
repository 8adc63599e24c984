#include "analyzer/destination.h"
#include "analyzer/report/page.h"

static bool run(struct request *request, struct report *report, struct error *error)
{
    if (request->base != NULL && request->snapshots.count < 2)
        return error_usage(error, "report needs a snapshot to compare with the base");
    AUTO_DESTINATION destination = DESTINATION_CLOSED;
    if (!destination_open(&destination, request, report, false, error))
        return false;
    page_write(request, report, destination.stream);
    return destination_commit(&destination, request, report,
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
    .run = run,
};
