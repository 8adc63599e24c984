#include "dumper/cli/watching.h"

#include <stdio.h>
#include <unistd.h>

#include "common/format.h"
#include "dumper/process/permission.h"

bool watching_open(struct watching *watching, const struct options *options,
                   struct process *process, struct error *error)
{
    *watching = (struct watching){.interruption.fd = -1};
    struct dump_settings settings = options->dump;
    settings.capture_only = options->gc_profile != NULL; /* no room to decode is needed */
    if (!dump_prepare(&settings, process, &watching->runtime, error))
        return false;
    if (!options->verbose)
        hit_program_keep_quiet();
    if (!watcher_open(&watching->watcher, process, &watching->runtime, error))
        return error_remedy(error, "A plain snapshot needs none of this, and its findings tell the "
                                   "\"code to look at\" (mentioned_at).");
    watching->interruption = signals_hold(signals_that_end());
    return true;
}

void watching_close(struct watching *watching)
{
    watcher_close(&watching->watcher);
    signals_release(&watching->interruption);
}

static void say_start(const void *context, pid_t pid)
{
    const struct options *options = context;
    if (!options->quiet)
        fprintf(stderr,
                "pyheapdump: watching process %d for %s; Ctrl-C takes the snapshot sooner\n", pid,
                format_duration(options->watch).text);
}

static void say_results(const struct options *options, const struct observations *observations)
{
    uint64_t writes = 0;
    vec_each (sum, &observations->writes)
        writes += sum->writes;
    AUTO_FREE char *notes = memory_copy_string(text_string(&observations->notes));
    for (char *rest = notes, *line; (line = strsep(&rest, "\n")) != NULL && *line != '\0';)
        fprintf(stderr, "pyheapdump: note: %s\n", line);
    if (observations->was_limited)
        fputs("pyheapdump: note: some writes came faster than the budget allows, so only a sample "
              "of them was recorded\n",
              stderr);
    int64_t freed = 0;
    vec_each (watched, &observations->watched)
        freed += watched->object == 0;
    if (freed > 0 && (options->object != 0 || !options->quiet))
        fprintf(stderr,
                "pyheapdump: note: %s of the watched objects %s freed meanwhile, and left out\n",
                format_count(freed).text, freed == 1 ? "was" : "were");
    if (options->quiet)
        return;
    fprintf(stderr, "pyheapdump: saw %s write%s to %s object%s", format_count((int64_t)writes).text,
            plural((int64_t)writes), format_count((int64_t)observations->watched.count).text,
            plural((int64_t)observations->watched.count));
    if (observations->is_sampled)
        fprintf(stderr, ", and %s allocations of which %s were seen to last",
                format_count((int64_t)observations->births).text,
                format_count((int64_t)observations->samples.count).text);
    fprintf(stderr, "; that took %s of the process's time\n",
            format_duration(observations->cost).text);
}

/* A minute's watch must not end in "heap.db already exists". */
static bool check_dump(const struct options *options, struct process *process, struct error *error)
{
    AUTO_OUTPUT output = OUTPUT_CLOSED;
    return process->status.tracer != 0
               ? permission_refused(process->reader, error)
               : output_open(&output, options->output, options->dump.force, error);
}

bool watching_observe(const struct options *options, struct process *process,
                      struct observations *observations, struct error *error)
{
    if (!check_dump(options, process, error))
        return false;
    AUTO_WATCHING watching;
    if (!watching_open(&watching, options, process, error))
        return false;
    const struct watch_request request = {options->watch, options->object, watching.interruption.fd,
                                          say_start, options};
    if (!watch_run(&request, &watching.watcher, observations, error) ||
        !process_refresh(process, error))
        return false;
    source_find_binaries(&process->source);
    say_results(options, observations);
    return true;
}
