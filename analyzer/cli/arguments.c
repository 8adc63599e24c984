/* Reads the command line, for invocation.h. */
#include "analyzer/cli/invocation.h"

#include <getopt.h>
#include <string.h>

#include "analyzer/render/render.h"
#include "common/format.h"
#include "common/packing.h"

enum {
    DEFAULT_LIMIT = 20
};

/* getopt's codes. An option that only some commands take has CODE_OF_BIT plus its bit. */
enum {
    CODE_OPERAND = 1,
    CODE_JSON = 256,
    CODE_CSV,
    CODE_VERSION,
    CODE_OF_BIT = 1 << 16,
};

static const struct option known_options[] = {
    {"limit", required_argument, NULL, 'n'},
    {"help", no_argument, NULL, 'h'},
    {"json", no_argument, NULL, CODE_JSON},
    {"csv", no_argument, NULL, CODE_CSV},
    {"version", no_argument, NULL, CODE_VERSION},
    {"type", required_argument, NULL, CODE_OF_BIT + OPTION_TYPE},
    {"sort", required_argument, NULL, CODE_OF_BIT + OPTION_SORT},
    {"by", required_argument, NULL, CODE_OF_BIT + OPTION_BY},
    {"depth", required_argument, NULL, CODE_OF_BIT + OPTION_DEPTH},
    {"fail-over", required_argument, NULL, CODE_OF_BIT + OPTION_FAIL_OVER},
    {"fail-over-used", required_argument, NULL, CODE_OF_BIT + OPTION_FAIL_OVER_USED},
    {"native", no_argument, NULL, CODE_OF_BIT + OPTION_NATIVE},
    {"min-size", required_argument, NULL, CODE_OF_BIT + OPTION_MIN_SIZE},
    {"output", required_argument, NULL, CODE_OF_BIT + OPTION_OUTPUT},
    {"format", required_argument, NULL, CODE_OF_BIT + OPTION_FORMAT},
    {"base", required_argument, NULL, CODE_OF_BIT + OPTION_BASE},
    {0},
};

typedef VEC(const char *) vec_words;

static bool parse_number(const char *name, const char *value, uint64_t *number, struct error *error)
{
    if (!parse_count(value, number))
        return error_usage(error, "--%s takes a whole number, not '%s'", name, value);
    if (*number == 0 || *number > UNLIMITED)
        *number = UNLIMITED;
    return true;
}

static bool parse_size(const char *name, const char *value, uint64_t *bytes, struct error *error)
{
    return parse_bytes(value, bytes) ||
           error_usage(error, "--%s takes a size such as 500K or 10M, not '%s'", name, value);
}

static bool take_command_option(struct request *request, unsigned bit, const char *value,
                                struct error *error)
{
    request->given |= bit;
    switch (bit) {
    case OPTION_TYPE:
        request->type = value;
        return true;
    case OPTION_SORT:
        request->sort = value;
        return true;
    case OPTION_BY:
        request->by = value;
        return true;
    case OPTION_OUTPUT:
        request->output = value;
        return true;
    case OPTION_FORMAT:
        request->format = value;
        return true;
    case OPTION_BASE:
        request->base = value;
        return true;
    case OPTION_DEPTH:
        return parse_number("depth", value, &request->depth, error);
    case OPTION_FAIL_OVER:
        return parse_size("fail-over", value, &request->fail_over, error);
    case OPTION_FAIL_OVER_USED:
        return parse_size("fail-over-used", value, &request->fail_over_used, error);
    case OPTION_NATIVE:
        return true;
    default:
        return parse_size("min-size", value, &request->min_size, error);
    }
}

static bool unknown_option(const char *word, struct error *error)
{
    error_record(error, EXIT_USAGE, 0, "unknown option '%s'", word);
    for (const struct option *option = known_options; option->name != NULL; option++)
        if (string_distance(word + strspn(word, "-"), option->name) <= strlen(option->name) / 2)
            return error_remedy(error, "Did you mean '--%s'?", option->name);
    return error_remedy(error, "'pyheapq --help' lists the options.");
}

static bool take_option(struct invocation *invocation, int code, const char *word,
                        struct error *error)
{
    uint64_t limit = 0;
    switch (code) {
    case 'n':
        if (!parse_number("limit", optarg, &limit, error))
            return false;
        invocation->request.limit = limit;
        invocation->request.limit_given = true;
        return true;
    case 'o':
        return take_command_option(&invocation->request, OPTION_OUTPUT, optarg, error);
    case 'h':
        invocation->help = true;
        return true;
    case CODE_VERSION:
        invocation->version = true;
        return true;
    case CODE_JSON:
    case CODE_CSV:
        if (invocation->render == (code == CODE_JSON ? render_csv : render_json))
            return error_usage(error, "choose one of --json and --csv");
        invocation->render = code == CODE_JSON ? render_json : render_csv;
        return true;
    case ':':
        return error_usage(error, "%s needs a value", word);
    case '?':
        return unknown_option(word, error);
    default:
        return take_command_option(&invocation->request, (unsigned)code - CODE_OF_BIT, optarg,
                                   error);
    }
}

static bool read_words(struct invocation *invocation, int argc, char **argv, vec_words *operands,
                       struct error *error)
{
    for (;;) {
        const char *word = argv[MIN(optind, argc - 1)];
        int code = getopt_long(argc, argv, "-:n:o:h", known_options, NULL);
        if (code == -1)
            break;
        if (code == CODE_OPERAND)
            vec_push(operands, optarg);
        else if (!take_option(invocation, code, word, error))
            return false;
    }
    for (int i = optind; i < argc; i++)
        vec_push(operands, argv[i]);
    return true;
}

static bool check_choice(const char *name, const char *value, const char *choices,
                         struct error *error)
{
    if (value == NULL)
        return true;
    for (const char *choice = choices; *choice != '\0';) {
        size_t length = strcspn(choice, "|");
        if (strlen(value) == length && memcmp(choice, value, length) == 0)
            return true;
        choice += length + (choice[length] == '|');
    }
    return error_usage(error, "--%s takes %s, not '%s'", name, choices, value);
}

static bool check_options(const struct command *command, const struct request *request,
                          struct error *error)
{
    for (const struct option *option = known_options; option->name != NULL; option++) {
        unsigned bit = option->val > CODE_OF_BIT ? (unsigned)option->val - CODE_OF_BIT : 0;
        if (bit & request->given & ~command->options)
            return error_usage(error, "%s doesn't take --%s", command->name, option->name);
    }
    return check_choice("sort", request->sort, command->sort_choices, error) &&
           check_choice("by", request->by, command->by_choices, error);
}

static bool too_few_snapshots(const struct invocation *invocation, struct error *error)
{
    const struct command *command = invocation->command;
    size_t least = command->snapshots.least;
    (void)error_usage(error, "%s needs %s%zu snapshot%s, and has %zu", command->name,
                      command->snapshots.most == UNLIMITED ? "at least " : "", least,
                      plural((int64_t)least), invocation->files.count);
    vec_each (file, &invocation->files)
        if (packing_names_archive(*file))
            return error_remedy(error, "%s is an archive. Unpack it, and give what it holds.",
                                *file);
    return false;
}

static bool take_operands(struct invocation *invocation, const vec_words *operands,
                          struct error *error)
{
    const struct command *command = invocation->command;
    bool series = command->snapshots.most == UNLIMITED;
    if (invocation->request.base != NULL && command->snapshots.most > 0)
        vec_push(&invocation->files, memory_copy_string(invocation->request.base));
    for (size_t i = 1; i < operands->count; i++) {
        const char *word = operands->items[i];
        if (i > command->snapshots.most)
            vec_push(&invocation->request.arguments, word);
        else if (series && directory_list(word, &invocation->files))
            invocation->request.directory = word;
        else
            vec_push(&invocation->files, memory_copy_string(word));
    }
    if (invocation->files.count == 0 && invocation->request.directory != NULL) {
        directory_is_empty(invocation->request.directory, error);
        error->status = EXIT_USAGE;
        return false;
    }
    bool stands_for_pair =
        !series && invocation->files.count == 1 && directory_exists(invocation->files.items[0]);
    if (invocation->files.count < command->snapshots.least && !stands_for_pair)
        return too_few_snapshots(invocation, error);
    size_t arguments = invocation->request.arguments.count;
    if (arguments < command->arguments.least)
        return error_usage(error, "%s needs %s", command->name,
                           command->snapshots.most > 0 ? "an argument after the snapshot"
                                                       : "a snapshot");
    if (arguments > command->arguments.most)
        return error_usage(error, "unexpected argument '%s'",
                           invocation->request.arguments.items[command->arguments.most]);
    return true;
}

bool invocation_parse(struct invocation *invocation, int argc, char **argv, struct error *error)
{
    AUTO_VEC vec_words operands = {0};
    invocation->render = render_table;
    if (!read_words(invocation, argc, argv, &operands, error))
        return false;
    size_t name = 0;
    if (operands.count > 0 && string_equal(operands.items[0], "help")) {
        invocation->help = true;
        name = 1;
    }
    if (operands.count > name &&
        (invocation->command = command_find(operands.items[name], error)) == NULL)
        return false;
    if (invocation->help || invocation->version)
        return true;
    if (invocation->command == NULL) {
        error_record(error, EXIT_USAGE, 0, "no command given");
        error_add_remedy(error,
                         "Usage: pyheapq COMMAND SNAPSHOT..., as in: pyheapq suspects heap.db");
        return error_remedy(error, "'pyheapq --help' lists the commands.");
    }
    if (!invocation->request.limit_given)
        invocation->request.limit = invocation->command->lists_all ? UNLIMITED : DEFAULT_LIMIT;
    if (!check_options(invocation->command, &invocation->request, error) ||
        !take_operands(invocation, &operands, error))
        return error_remedy(error, "Usage: pyheapq %s %s", invocation->command->name,
                            invocation->command->usage);
    return true;
}
