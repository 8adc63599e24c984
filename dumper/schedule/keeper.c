#include "dumper/schedule/keeper.h"

#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/format.h"
#include "dumper/pipeline/room.h"
#include "dumper/schedule/isolate.h"

/* A decoder that was ended to make room for this copy has freed its memory within this time. */
#define FREEING_SECONDS 0.25

/* For other causes than memory. A full disk may have room again, but a heap that makes no sense
 * never will. */
#define MOST_FAILURES 3

struct keeper {
    int reports;
    int adjustment;
    bool has_copy;
};

static void tell(const struct keeper *keeper, struct report report)
{
    send(keeper->reports, &report, sizeof report, MSG_NOSIGNAL);
}

static void secure(void *context)
{
    const struct keeper *keeper = context;
    limits_set_our_oom_score(keeper->adjustment);
}

/* Returns only in a child. */
static void decode_when_told(const struct keeper *keeper)
{
    unsigned failures = 0;
    for (char word; recv(keeper->reports, &word, 1, 0) > 0;) {
        pid_t decoder = isolate_fork();
        if (decoder == 0) {
            limits_volunteer_for_oom();
            return;
        }
        int status = SIGKILL;
        if (decoder > 0) {
            tell(keeper, (struct report){REPORT_DECODING, .decoder = decoder});
            waitpid(decoder, &status, 0);
        }
        if (WIFEXITED(status) && WEXITSTATUS(status) != EXIT_FAILED &&
            (WEXITSTATUS(status) == EXIT_DONE || ++failures == MOST_FAILURES))
            _exit(WEXITSTATUS(status));
        if (WIFSIGNALED(status) && WTERMSIG(status) != SIGKILL) {
            isolate_report_signal(WTERMSIG(status), &(struct limits){0});
            break;
        }
        tell(keeper, (struct report){.kind = REPORT_POSTPONED});
    }
    _exit(KEEPER_FAILED);
}

static void keep(void *context, const struct process_status *status, double paused, bool at_rest)
{
    struct keeper *keeper = context;
    keeper->has_copy = true;
    tell(keeper, (struct report){REPORT_COPIED,
                                 at_rest ? 0 : getpid(),
                                 {clock_now(), status->rss, status->rss_anonymous},
                                 paused});
    if (at_rest)
        decode_when_told(keeper);
}

static void wait_for_room(struct process *process)
{
    struct error ignored;
    process_weigh(process);
    for (double until = clock_now() + FREEING_SECONDS;
         !room_check(&process->limits, &process->status, true, &ignored) && clock_now() < until;)
        clock_sleep(FREEING_SECONDS / 50);
}

static bool dump(struct keeper_input *input, struct error *error)
{
    struct process *process = input->turn.process;
    if (input->is_triggered)
        wait_for_room(process);
    if (!schedule_make_directory(input->schedule, error) || !process_refresh(process, error))
        return false;
    source_find_binaries(&process->source);
    return input->schedule->dump(input->schedule->context, input->turn, error);
}

/* A trigger can fire in a process's last moments, when its interpreter is gone already. */
static bool is_over(const struct keeper_input *input)
{
    struct process *process = input->turn.process;
    struct runtime runtime;
    struct error ignored;
    return !process_is_alive(process) ||
           (input->is_triggered && process->source.binaries.count > 0 &&
            !runtime_locate(&process->source, &runtime, &ignored) && !process->missed_swapped_page);
}

void keeper_run(struct keeper_input input)
{
    struct keeper keeper = {input.reports, .adjustment = limits_volunteer_for_oom()};
    struct proxy proxy = {input.pauses, input.is_triggered};
    const struct dump_keeper hooks = {secure, keep, &keeper};
    input.turn.proxy = &proxy;
    input.turn.keeper = input.is_triggered ? &hooks : NULL;
    struct error error;
    int status = EXIT_DONE;
    if (!dump(&input, &error))
        status = keeper.has_copy || !is_over(&input) ? KEEPER_FAILED : KEEPER_TOO_LATE;
    if (status == KEEPER_FAILED)
        error_report(&error, "pyheapdump");
    fflush(stdout);
    _exit(status);
}
