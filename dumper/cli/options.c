#include "dumper/cli/options.h"

#include <getopt.h>
#include <stdio.h>

#include "common/format.h"

#define DEFAULT_VALUE_LENGTH 80
#define MAX_VALUE_LENGTH 1000000
#define DEFAULT_MAX_PAUSE 10.0

enum {
    OPTION_VALUES = 256,
    OPTION_MAX_PAUSE,
    OPTION_MAX_MEMORY,
    OPTION_JOBS,
    OPTION_COPY_ALL,
    OPTION_EVERY,
    OPTION_COUNT,
    OPTION_CORE,
    OPTION_SYSROOT,
    OPTION_CHILDREN,
    OPTION_CAPTURE_ONLY,
    OPTION_BRIEF,
    OPTION_LIST,
    OPTION_NO_REPLAY,
    OPTION_VERIFY,
    OPTION_JSON,
    OPTION_VERSION,
};

static const struct option long_options[] = {
    {"pid", required_argument, NULL, 'p'},
    {"core", required_argument, NULL, OPTION_CORE},
    {"sysroot", required_argument, NULL, OPTION_SYSROOT},
    {"children", no_argument, NULL, OPTION_CHILDREN},
    {"capture-only", no_argument, NULL, OPTION_CAPTURE_ONLY},
    {"brief", no_argument, NULL, OPTION_BRIEF},
    {"list", no_argument, NULL, OPTION_LIST},
    {"force", no_argument, NULL, 'f'},
    {"values", optional_argument, NULL, OPTION_VALUES},
    {"max-pause", required_argument, NULL, OPTION_MAX_PAUSE},
    {"max-memory", required_argument, NULL, OPTION_MAX_MEMORY},
    {"jobs", required_argument, NULL, OPTION_JOBS},
    {"copy-all", no_argument, NULL, OPTION_COPY_ALL},
    {"every", required_argument, NULL, OPTION_EVERY},
    {"count", required_argument, NULL, OPTION_COUNT},
    {"no-replay", no_argument, NULL, OPTION_NO_REPLAY},
    {"verify", no_argument, NULL, OPTION_VERIFY},
    {"json", no_argument, NULL, OPTION_JSON},
    {"quiet", no_argument, NULL, 'q'},
    {"verbose", no_argument, NULL, 'v'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, OPTION_VERSION},
    {NULL, 0, NULL, 0},
};

void options_print_help(void)
{
    fputs("Usage: pyheapdump -p PID [OPTION]... FILE\n"
          "       pyheapdump -p PID --every TIME [--count N] [OPTION]... DIR\n"
          "       pyheapdump -p PID --children [OPTION]... DIR\n"
          "       pyheapdump --core CORE [--sysroot DIR] [OPTION]... FILE\n"
          "       pyheapdump --list\n"
          "\n"
          "Write the objects of a running Python process to an SQLite file, for pyheapq.\n"
          "The process is paused while its memory is copied. It is never written to, and\n"
          "pages that it shares with a parent stay shared. Pages that it has in swap are\n"
          "read back if it has room for them; if not, the snapshot is partial. In the\n"
          "process's own cgroup, a dump needs 33 MiB of headroom, more for a big heap.\n"
          "\n"
          "  -p, --pid PID          the process, one of its threads, or a wrapper around it\n"
          "      --list             list the Python processes\n"
          "      --children         dump each Python process of PID's tree into DIR\n"
          "      --capture-only     write just the memory, as a core file to decode elsewhere\n"
          "      --core CORE        read a core: gcore's, the kernel's or --capture-only's;\n"
          "                         it may be compressed with zstd or gzip\n"
          "      --sysroot DIR      where the files of the core's machine are\n"
          "  -f, --force            replace FILE if it exists\n"
          "      --brief            keep only holders, totals and threads: enough for suspects,\n"
          "                         diff and trend, in a far smaller file\n"
          "      --values[=N]       also store the first N characters of values (80), other\n"
          "                         dict keys and the command's arguments; these may be secret\n"
          "      --every TIME       write a series of snapshots into DIR, TIME apart\n"
          "      --count N          end the series after N dumps; otherwise Ctrl-C ends it\n"
          "      --max-pause TIME   resume the process and give up after this long (10s)\n"
          "      --max-memory SIZE  keep the rest on disk (by default, what is available)\n"
          "      --jobs N           use at most N workers (by default, one for each processor)\n"
          "      --copy-all         leave no bulk data out of the copy\n"
          "      --no-replay        run none of the process's code; guess C types' references\n"
          "      --verify           check every decoder against the type's own code\n"
          "      --json             report the result as JSON\n"
          "  -q, --quiet            print only errors and warnings\n"
          "  -v, --verbose          print each stage and its time\n"
          "  -h, --help             print this\n"
          "      --version          print the version\n"
          "\n"
          "Examples:\n"
          "  pyheapdump -p 1234 heap.db && pyheapq suspects heap.db\n"
          "  pyheapdump -p 1234 --every 60s --count 10 series && pyheapq trend series/*.db\n",
          stdout);
}

static bool wrong_usage(struct error *error)
{
    error->status = EXIT_USAGE;
    return error_remedy(error, "Usage: pyheapdump -p PID heap.db    (see pyheapdump --help)");
}

static bool bad_value(const char *option, const char *wanted, struct error *error)
{
    (void)error_usage(error, "%s needs %s, not '%s'", option, wanted, optarg);
    return wrong_usage(error);
}

static bool parse_positive(uint64_t most, uint64_t *number)
{
    return parse_count(optarg, number) && *number > 0 && *number <= most;
}

static bool apply_value(struct options *options, int option, struct error *error)
{
    uint64_t number = DEFAULT_VALUE_LENGTH;
    switch (option) {
    case 'p':
        if (!parse_positive(INT32_MAX, &number))
            return bad_value("-p", "a process id", error);
        options->pid = (pid_t)number;
        return true;
    case OPTION_VALUES:
        if (optarg != NULL && !parse_positive(MAX_VALUE_LENGTH, &number))
            return bad_value("--values", "a number of characters, up to 1000000", error);
        options->dump.value_length = (uint32_t)number;
        return true;
    case OPTION_MAX_PAUSE:
        return (parse_duration(optarg, &options->dump.max_pause) && options->dump.max_pause > 0) ||
               bad_value("--max-pause", "a time such as 500ms", error);
    case OPTION_MAX_MEMORY:
        return (parse_bytes(optarg, &options->dump.max_memory) && options->dump.max_memory > 0) ||
               bad_value("--max-memory", "a size such as 2G", error);
    case OPTION_JOBS:
        if (!parse_positive(UINT32_MAX, &number))
            return bad_value("--jobs", "a number of workers, from 1 up", error);
        options->dump.jobs = (uint32_t)number;
        return true;
    case OPTION_EVERY:
        return (parse_duration(optarg, &options->every) && options->every > 0) ||
               bad_value("--every", "a time such as 60s", error);
    default:
        return parse_positive(UINT32_MAX, &options->count) ||
               bad_value("--count", "a number of snapshots", error);
    }
}

static bool apply(struct options *options, int option, const char *word, struct error *error)
{
    switch (option) {
    case 'f':
        options->dump.force = true;
        break;
    case 'q':
        options->quiet = true;
        break;
    case 'v':
        options->verbose = true;
        break;
    case 'h':
        options->action = ACTION_HELP;
        break;
    case OPTION_VERSION:
        options->action = ACTION_VERSION;
        break;
    case OPTION_LIST:
        options->action = options->action == ACTION_DUMP ? ACTION_LIST : options->action;
        break;
    case OPTION_CORE:
        options->core = optarg;
        break;
    case OPTION_SYSROOT:
        options->sysroot = optarg;
        break;
    case OPTION_CHILDREN:
        options->children = true;
        break;
    case OPTION_CAPTURE_ONLY:
        options->dump.capture_only = true;
        break;
    case OPTION_BRIEF:
        options->dump.brief = true;
        break;
    case OPTION_COPY_ALL:
        options->dump.copy_all = true;
        break;
    case OPTION_NO_REPLAY:
        options->dump.replay = false;
        break;
    case OPTION_VERIFY:
        options->dump.verify = true;
        break;
    case OPTION_JSON:
        options->json = true;
        break;
    case ':':
        (void)error_usage(error, "%s needs a value", word);
        return wrong_usage(error);
    case '?':
        (void)error_usage(error, "unknown option '%s'", word);
        return wrong_usage(error);
    default:
        return apply_value(options, option, error);
    }
    return true;
}

/* What is wrong with the options taken together, or NULL. */
static const char *find_conflict(const struct options *options, int operands)
{
    if (options->action == ACTION_LIST)
        return options->pid || options->core || operands ? "--list takes no process or file" : NULL;
    if (options->pid == 0 && options->core == NULL)
        return "no process given; pyheapdump --list shows them";
    if (options->core != NULL && (options->pid != 0 || options->children || options->every > 0 ||
                                  options->dump.capture_only))
        return "--core can't go with -p, --children, --every or --capture-only";
    if (options->sysroot != NULL && options->core == NULL)
        return "--sysroot goes with --core";
    if (options->every > 0 && (options->children || options->dump.capture_only))
        return "--every can't go with --children or --capture-only";
    if (options->dump.capture_only && (options->dump.value_length > 0 || options->dump.verify ||
                                       !options->dump.replay || options->dump.brief))
        return "--brief, --values, --verify and --no-replay are for decoding, so give them with "
               "--core";
    if (operands != 1)
        return operands == 0 ? "no output file given" : "more than one output file given";
    if (options->count != 0 && options->every == 0)
        return "--count goes with --every";
    if (options->dump.verify && !options->dump.replay)
        return "--verify needs replay, so it can't go with --no-replay";
    return NULL;
}

bool options_parse(struct options *options, int argc, char **argv, struct error *error)
{
    *options = (struct options){.dump = {.max_pause = DEFAULT_MAX_PAUSE, .replay = true}};
    for (int option; (option = getopt_long(argc, argv, ":p:fqvh", long_options, NULL)) != -1;)
        if (!apply(options, option, argv[optind - 1], error))
            return false;
    if (options->action == ACTION_HELP || options->action == ACTION_VERSION)
        return true;
    options->output = argv[optind];
    const char *conflict = find_conflict(options, argc - optind);
    if (conflict == NULL)
        return true;
    (void)error_usage(error, "%s", conflict);
    return wrong_usage(error);
}
