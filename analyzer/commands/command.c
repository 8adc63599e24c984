#include "analyzer/commands/command.h"

#include <string.h>

static const struct command *const commands[] = {
    &command_summary,   &command_suspects,  &command_diff,       &command_trend,
    &command_processes, &command_top_types, &command_dominators, &command_retained,
    &command_objects,   &command_show,      &command_sample,     &command_referrers,
    &command_path,      &command_garbage,   &command_threads,    &command_waste,
    &command_memory,    &command_sites,     &command_writers,    &command_churn,
    &command_sql,       &command_browse,    &command_report,     &command_export,
};

static const char common_options[] =
    "  -n, --limit N      list at most N rows, or all for 0\n"
    "      --json         write one JSON object, with sizes in bytes\n"
    "      --csv          write the rows as CSV\n"
    "  -h, --help         show the help\n";

bool request_is_by(const struct request *request, const char *key)
{
    return request->by != NULL && string_equal(request->by, key);
}

int64_t request_min_size(const struct request *request)
{
    return request->given & OPTION_MIN_SIZE ? MAX(1, (int64_t)request->min_size) : 0;
}

bool request_check_reads(struct request *request, struct error *error)
{
    vec_each (snapshot, &request->snapshots)
        if (snapshot_take_failure(snapshot, error))
            return false;
    return true;
}

static const struct command *nearest_command(const char *name)
{
    const struct command *nearest = NULL;
    size_t least = 1 + MIN(3, strlen(name) / 2);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        bool part = strlen(name) >= 3 && strstr(commands[i]->name, name) != NULL;
        size_t distance = part ? 1 : string_distance(name, commands[i]->name);
        if (distance < least) {
            least = distance;
            nearest = commands[i];
        }
    }
    return nearest;
}

const struct command *command_find(const char *name, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (string_equal(commands[i]->name, name))
            return commands[i];
    error_record(error, EXIT_USAGE, 0, "unknown command '%s'", name);
    const struct command *nearest = nearest_command(name);
    if (nearest != NULL)
        error_add_remedy(error, "Did you mean '%s'?", nearest->name);
    else if (strpbrk(name, "./") != NULL)
        error_add_remedy(error, "The command comes before the file: pyheapq summary %s", name);
    error_add_remedy(error, "'pyheapq --help' lists the commands.");
    return NULL;
}

static void write_overview(FILE *out)
{
    fputs("Usage: pyheapq COMMAND SNAPSHOT... [ARGUMENTS] [OPTIONS]\n\n"
          "Answers questions about heap snapshots that pyheapdump has taken.\n\nCommands:\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-12s%s\n", commands[i]->name, commands[i]->purpose);
    fprintf(out, "\nOptions, before or after the files:\n%s", common_options);
    fputs("      --version      show the version\n\n"
          "Examples:\n"
          "  pyheapq suspects heap.db\n"
          "  pyheapq diff before.db after.db\n"
          "  pyheapq show heap.db 'app.ROWS[3]'\n\n"
          "'pyheapq COMMAND --help' tells more about each.\n",
          out);
}

void command_write_help(const struct command *command, FILE *out)
{
    if (command == NULL) {
        write_overview(out);
        return;
    }
    fprintf(out, "Usage: pyheapq %s %s\n\nShows %s.\n%s\nOptions of every command:\n%s",
            command->name, command->usage, command->purpose, command->help, common_options);
}
