#include "analyzer/export/export.h"

#include "analyzer/commands/command.h"
#include "analyzer/render/destination.h"
#include "schema/read/traces.h"

static const struct format {
    const char *name;
    exporter *write;
    bool legible;     /* in a terminal */
    unsigned options; /* --type comes with OBJ, and --by with formats that need only the holders */
    const char *next_step;
} formats[] = {
    {"pprof", export_pprof, false, OPTION_BY, "'go tool pprof' reads it."},
    {"heapsnapshot", export_heapsnapshot, false, 0,
     "Load it in the Memory panel of Chrome's DevTools."},
    {"folded", export_folded, true, OPTION_BY, "flamegraph.pl and speedscope read it."},
    {"dot", export_dot, true, OPTION_TYPE, "'dot -Tsvg' draws it."},
};

static const struct format *find_format(const char *name, struct error *error)
{
    AUTO_TEXT names = {0};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (name != NULL && string_equal(formats[i].name, name))
            return &formats[i];
        text_printf(&names, "%s%s", i > 0 ? "|" : "", formats[i].name);
    }
    if (name == NULL)
        (void)error_usage(error, "export needs --format %s", text_string(&names));
    else
        (void)error_usage(error, "--format takes %s, not '%s'", text_string(&names), name);
    return NULL;
}

static bool check_options(const struct format *format, struct request *request, struct error *error)
{
    if ((request->type != NULL || request->arguments.count > 0) && !(format->options & OPTION_TYPE))
        return error_usage(error, "%s is of the whole heap, and takes no object or --type",
                           format->name);
    if (request->by != NULL && !(format->options & OPTION_BY))
        return error_usage(error, "%s doesn't take --by", format->name);
    if (!(format->options & OPTION_BY) &&
        !snapshot_check_is_full(request->snapshots.items, format->name, error))
        return false;
    if (request_is_by(request, "site") && !snapshot_has_traces(request->snapshots.items)) {
        (void)error_set(error, "%s has no allocation stacks", request->snapshots.items->path);
        return error_remedy(error, "Start the program with PYTHONTRACEMALLOC=10 to record them, or "
                                   "sample them with pyheapdump --watch.");
    }
    return true;
}

static bool run(struct request *request, struct answer *answer, struct error *error)
{
    const struct format *format = find_format(request->format, error);
    const struct export_order order = {
        .snapshot = request->snapshots.items,
        .by = request->by,
        .object = request->arguments.count > 0 ? request->arguments.items[0] : NULL,
        .type = request->type,
        .native = (request->given & OPTION_NATIVE) != 0,
        .limit = request->limit,
        .warnings = &answer->warnings,
    };
    AUTO_DESTINATION destination = DESTINATION_CLOSED;
    return format != NULL && check_options(format, request, error) &&
           destination_open(&destination, request->output, answer, format->legible, error) &&
           format->write(&order, destination.stream, error) &&
           request_check_reads(request, error) &&
           destination_commit(&destination, answer, format->next_step, error);
}

const struct command command_export = {
    .name = "export",
    .usage = "SNAPSHOT --format pprof|heapsnapshot|folded|dot [-o FILE] [--by holder|site] "
             "[--native] [OBJ | --type T]",
    .purpose = "the heap in the format of another tool",
    .help = "\n"
            "      --format NAME  pprof, for go tool pprof, Pyroscope and Parca; heapsnapshot,\n"
            "                     for Chrome's DevTools and memlab; folded, for flame graphs;\n"
            "                     or dot, for Graphviz: the paths to OBJ, a type or the suspects\n"
            "  -o, --output FILE  write to FILE, and not to stdout\n"
            "      --by KEY       the stacks of pprof and folded: holder, or site for allocation\n"
            "                     stacks, which pprof has by default if there are any\n"
            "      --native       count native bytes too, with libraries' and threads'\n"
            "      --type T       for dot: the paths to the instances of T\n\n"
            "Examples:\n"
            "  pyheapq export heap.db --format pprof -o heap.pb.gz\n"
            "  pyheapq export heap.db --format heapsnapshot -o heap.heapsnapshot\n"
            "  pyheapq export heap.db --format dot --type Session | dot -Tsvg >paths.svg\n",
    .snapshots = {1, 1},
    .arguments = {0, 1},
    .options = OPTION_FORMAT | OPTION_OUTPUT | OPTION_BY | OPTION_TYPE | OPTION_NATIVE,
    .by_choices = "holder|site",
    .takes_brief = true,
    .run = run,
};
