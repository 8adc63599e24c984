#include "dumper/cli/options.h"

#include <getopt.h>
#include <strings.h>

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
    OPTION_WHEN_RSS,
    OPTION_AT_PEAK,
    OPTION_KEEP,
    OPTION_WATCH,
    OPTION_OBJECT,
    OPTION_GC_PROFILE,
    OPTION_FOR,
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
    {"when-rss", required_argument, NULL, OPTION_WHEN_RSS},
    {"at-peak", no_argument, NULL, OPTION_AT_PEAK},
    {"keep", required_argument, NULL, OPTION_KEEP},
    {"watch", required_argument, NULL, OPTION_WATCH},
    {"object", required_argument, NULL, OPTION_OBJECT},
    {"gc-profile", required_argument, NULL, OPTION_GC_PROFILE},
    {"for", required_argument, NULL, OPTION_FOR},
    {"no-replay", no_argument, NULL, OPTION_NO_REPLAY},
    {"verify", no_argument, NULL, OPTION_VERIFY},
    {"json", no_argument, NULL, OPTION_JSON},
    {"quiet", no_argument, NULL, 'q'},
    {"verbose", no_argument, NULL, 'v'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, OPTION_VERSION},
    {NULL, 0, NULL, 0},
};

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

/* As pyheapq prints it, or as id() gives it. */
static bool parse_address(uint64_t *address)
{
    if (strncasecmp(optarg, "0x", 2) != 0)
        return parse_positive(UINT64_MAX, address);
    char *end;
    *address = strtoull(optarg, &end, 16);
    return *end == '\0' && *address != 0;
}

static bool apply_watching(struct options *options, int option, struct error *error)
{
    switch (option) {
    case OPTION_WATCH:
        return (parse_duration(optarg, &options->watch) && options->watch > 0) ||
               bad_value("--watch", "a time such as 30s", error);
    case OPTION_FOR:
        return (parse_duration(optarg, &options->profile_for) && options->profile_for > 0) ||
               bad_value("--for", "a time such as 30s", error);
    case OPTION_OBJECT:
        return parse_address(&options->object) ||
               bad_value("--object", "an address such as 0x7f3a2c01d480, which pyheapq show prints",
                         error);
    default:
        options->gc_profile = optarg;
        return true;
    }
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
        return (parse_duration(optarg, &options->plan.every) && options->plan.every > 0) ||
               bad_value("--every", "a time such as 60s", error);
    case OPTION_WHEN_RSS:
        return levels_parse(&options->plan.levels, optarg) ||
               bad_value(
                   "--when-rss",
                   "a size such as 2G or a share such as 80%, or up to 16 with commas between",
                   error);
    case OPTION_KEEP:
        return parse_positive(UINT32_MAX, &options->plan.keep) ||
               bad_value("--keep", "a number of files, from 1 up", error);
    case OPTION_COUNT:
        return parse_positive(UINT32_MAX, &options->plan.count) ||
               bad_value("--count", "a number of snapshots", error);
    default:
        return apply_watching(options, option, error);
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
        options->plan.children = true;
        break;
    case OPTION_AT_PEAK:
        options->plan.at_peak = true;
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

static const char *find_conflict_of_input(const struct options *options, int operands)
{
    bool has_input = options->pid != 0 || options->core != NULL;
    if (options->command != NULL && has_input)
        return "a command after -- can't go with -p or --core";
    if (options->command != NULL && options->command[0] == NULL)
        return "no command given after --";
    if (options->command == NULL && !has_input)
        return operands > 1 ? "no process given; to start a command, put -- before it"
                            : "no process given; pyheapdump --list shows them";
    if (options->core != NULL && (options->pid != 0 || options->plan.children ||
                                  options_need_supervisor(options) || options->dump.capture_only))
        return "--core can't go with -p, --children, --every, --when-rss, --at-peak or "
               "--capture-only";
    if (options->sysroot != NULL && options->core == NULL)
        return "--sysroot goes with --core";
    return NULL;
}

static const char *find_conflict_of_watching(const struct options *options, int operands)
{
    if (options->object != 0 && options->watch == 0)
        return "--object goes with --watch";
    if (options->profile_for > 0 && options->gc_profile == NULL)
        return "--for goes with --gc-profile";
    if (options->watch == 0 && options->gc_profile == NULL)
        return NULL;
    if (options->watch > 0 && options->gc_profile != NULL)
        return "--watch can't go with --gc-profile: each needs all four debug registers";
    if (options->pid == 0 || options->plan.children || options_need_supervisor(options) ||
        options->dump.capture_only)
        return "--watch and --gc-profile are for one running process, so they go with -p, and not "
               "with --children, --every, --when-rss, --at-peak or --capture-only";
    if (options->gc_profile != NULL && operands > 0)
        return "--gc-profile takes no snapshot, and so no other file";
    return NULL;
}

/* What is wrong with the options taken together, or NULL. */
static const char *find_conflict(const struct options *options, int operands)
{
    const struct plan *plan = &options->plan;
    if (options->action == ACTION_LIST)
        return options->pid || options->core || options->command || operands
                   ? "--list takes no process or file"
                   : NULL;
    if (find_conflict_of_input(options, operands) != NULL)
        return find_conflict_of_input(options, operands);
    if (find_conflict_of_watching(options, operands) != NULL)
        return find_conflict_of_watching(options, operands);
    if (options->dump.capture_only && (options->dump.value_length > 0 || options->dump.verify ||
                                       !options->dump.replay || options->dump.brief))
        return "--brief, --values, --verify and --no-replay are for decoding, so give them with "
               "--core";
    if (operands == 0 && options->gc_profile == NULL)
        return options_need_supervisor(options) ? "no directory given for the snapshots"
                                                : "no output file given";
    if (operands > 1)
        return "more than one output file given";
    if (plan->count != 0 && plan->every == 0)
        return "--count goes with --every";
    if (plan->keep != 0 && !options_need_supervisor(options))
        return "--keep goes with --every, --when-rss or --at-peak";
    if (options->dump.verify && !options->dump.replay)
        return "--verify needs replay, so it can't go with --no-replay";
    return NULL;
}

bool options_parse(struct options *options, int argc, char **argv, struct error *error)
{
    *options = (struct options){.dump = {.max_pause = DEFAULT_MAX_PAUSE, .replay = true}};
    int dashes = 1;
    while (dashes < argc && !string_equal(argv[dashes], "--"))
        dashes++;
    for (int option; (option = getopt_long(dashes, argv, ":p:fqvh", long_options, NULL)) != -1;)
        if (!apply(options, option, argv[optind - 1], error))
            return false;
    if (options->action == ACTION_HELP || options->action == ACTION_VERSION)
        return true;
    int operands = dashes - optind;
    options->output = argv[optind];
    /* With a process and no file so far, what follows is a file whose name may start with a dash.
     */
    if (dashes < argc && (options->pid != 0 || options->core != NULL) &&
        (operands == 0 || dashes + 1 == argc)) {
        options->output = operands == 0 ? argv[dashes + 1] : options->output;
        operands += argc - dashes - 1;
    } else if (dashes < argc) {
        options->command = argv + dashes + 1;
        options->plan.at_peak |= !options_need_supervisor(options);
    }
    const char *conflict = find_conflict(options, operands);
    if (conflict == NULL)
        return true;
    (void)error_usage(error, "%s", conflict);
    if (options->command == NULL)
        return wrong_usage(error);
    return error_remedy(error,
                        "Usage: pyheapdump --at-peak DIR -- COMMAND    (see pyheapdump --help)");
}
