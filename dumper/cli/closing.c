#include "dumper/cli/closing.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "common/signals.h"
#include "dumper/cli/announce.h"
#include "dumper/cli/finding.h"
#include "dumper/schedule/peak.h"
#include "dumper/schedule/processes.h"

static bool is_for_readers(const struct options *options)
{
    return !options->quiet && !options->json;
}

static void say_wait(const struct options *options, pid_t pid)
{
    const struct plan *plan = &options->plan;
    AUTO_TEXT line = {0};
    for (unsigned i = 0; i < plan->levels.count; i++)
        text_printf(&line, "%s%s", i > 0 ? ", " : " to reach ", plan->levels.list[i].name.text);
    if (plan->levels.shares != 0) {
        AUTO_LIMITS limits;
        limits_open(&limits, "", pid);
        struct fullness now = limits_target_fullness(&limits);
        text_printf(&line, " (%s of a limit of %s is in use)",
                    format_share((int64_t)now.held, (int64_t)now.limit).text,
                    format_bytes((int64_t)now.limit).text);
    }
    if (plan->at_peak)
        text_append(&line, plan->levels.count > 0 ? ", and to peak" : " to peak");
    printf("pyheapdump: waiting for %sprocess %d%s. Ctrl-C ends that.\n",
           plan->children ? "the tree of " : "", pid, text_string(&line));
    fflush(stdout);
    AUTO_TEXT hint = {0};
    if (!plan->children)
        processes_hint_at_workers(pid, &hint);
    fputs(text_string(&hint), stderr);
}

void closing_say_start(const void *context, pid_t pid)
{
    const struct options *options = context;
    AUTO_TEXT directory = {0};
    text_append_escaped(&directory, options->output, strlen(options->output));
    if (options->dump.capture_only)
        fprintf(
            stderr,
            "pyheapdump: warning: each file in %s holds all values, passwords and keys included\n",
            text_string(&directory));
    if (options->command == NULL && is_for_readers(options) && plan_has_triggers(&options->plan))
        say_wait(options, pid);
}

void closing_say_step_for_tree(const struct options *options)
{
    if (!is_for_readers(options) || options->dump.capture_only)
        return;
    AUTO_TEXT next = {0};
    text_append_argument(&next, options->output);
    printf("Next: pyheapq processes%s\n", text_string(&next));
}

static void say_results(const struct options *options, const struct outcome *outcome)
{
    const char *file = text_string(&outcome->highest_file);
    if (*file != '\0' && options->plan.at_peak &&
        peak_was_missed(outcome->rss_of_file, outcome->highest_rss))
        fprintf(stderr,
                "pyheapdump: warning: the peak was missed. RSS reached %s, and the highest copy is "
                "of %s.\n",
                format_bytes((int64_t)outcome->highest_rss).text,
                format_bytes((int64_t)outcome->rss_of_file).text);
    if (*file == '\0' || !is_for_readers(options))
        return;
    if (!options->dump.capture_only)
        finding_say_first(file);
    AUTO_TEXT next = {0};
    announce_step_for_file(options, file, &next);
    printf("Next: %s\n", text_string(&next));
}

static void explain_nothing(const struct options *options, const struct outcome *outcome,
                            struct error *error)
{
    const char *why =
        outcome->processes == 0  ? "no Python process was seen to run"
        : outcome->too_late > 0  ? "a trigger fired, but the process ended during its copy"
        : outcome->was_cut_short ? outcome->end.cause
        : options->plan.levels.count > 0 && !options->plan.at_peak ? "no level was reached"
                                                                   : "it ended too soon";
    (void)error_set(error, "nothing was dumped: %s", why);
    if (outcome->processes > 0)
        (void)error_remedy(error, "The highest RSS that was seen is %s.%s",
                           format_bytes((int64_t)outcome->highest_rss).text,
                           options->plan.at_peak ? "" : " --at-peak needs no level.");
}

static bool count_failures(const struct outcome *outcome, struct error *error)
{
    return outcome->failed == 0 ||
           error_set(error, "%s of %s dumps failed", format_count((int64_t)outcome->failed).text,
                     format_count((int64_t)(outcome->failed + outcome->written)).text);
}

static bool close_series(const struct options *options, const struct outcome *outcome,
                         struct error *error)
{
    if (outcome->signal != 0)
        signals_suffer(outcome->signal);
    if (outcome->was_cut_short)
        *error = outcome->end;
    else if (count_failures(outcome, error))
        return true;
    return outcome->written > 0 &&
           error_remedy(error, "The %s finished snapshots are in %s.",
                        format_count((int64_t)outcome->kept).text, options->output);
}

static void say_oom_kill(const struct options *options, const char *victim)
{
    if (!options->quiet)
        fprintf(stderr, "pyheapdump: the OOM killer ended %s\n", victim);
}

bool closing_of_process(const struct options *options, const struct outcome *outcome,
                        struct error *error)
{
    if (!plan_has_triggers(&options->plan))
        return close_series(options, outcome, error);
    if (outcome->was_oom_kill)
        say_oom_kill(options, "a process of that cgroup");
    say_results(options, outcome);
    if (outcome->written + outcome->failed > 0)
        return count_failures(outcome, error);
    explain_nothing(options, outcome, error);
    return false;
}

void closing_of_command(const struct options *options, const struct outcome *outcome,
                        const struct launched *launched)
{
    bool was_killed = WIFSIGNALED(launched->status) && WTERMSIG(launched->status) == SIGKILL;
    if (outcome->was_oom_kill)
        say_oom_kill(options, was_killed ? "the command" : "a process of the command's cgroup");
    struct error error;
    if (!count_failures(outcome, &error)) {
        error_report(&error, "pyheapdump");
    } else if (outcome->written == 0 && !options->quiet) {
        explain_nothing(options, outcome, &error);
        error_report(&error, "pyheapdump");
    }
    if (outcome->highest_passed_over > outcome->highest_rss && !options->quiet)
        fprintf(stderr,
                "pyheapdump: a process that the command started had more memory than its Python: "
                "%s.\n  --children follows its workers too.\n",
                format_bytes((int64_t)outcome->highest_passed_over).text);
    say_results(options, outcome);
}
