#include "dumper/cli/profile.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <unistd.h>

#include "analyzer/render/render.h"
#include "common/format.h"
#include "dumper/cli/profile_summary.h"
#include "dumper/cli/watching.h"

#define COLUMNS "gc_epoch,time,generation,duration,collected,type,num_freed\n"

struct profile_writer {
    struct output output; /* closed for standard output */
    FILE *stream;
    int interruption;
    int failure; /* the errno of a write, or 0 */
    struct profile_summary summary;
};

static void writer_close(struct profile_writer *writer)
{
    if (writer->stream != NULL && writer->stream != stdout)
        fclose(writer->stream);
    output_close(&writer->output);
    profile_summary_free(&writer->summary);
}

static bool flush(void *context)
{
    struct profile_writer *writer = context;
    if (writer->failure == 0 && fflush(writer->stream) != 0)
        writer->failure = errno;
    return writer->failure == 0;
}

/* A reader that has stalled must not keep a signal from ending us. A pipe takes a row at once. */
static bool wait_for_reader(struct profile_writer *writer)
{
    struct pollfd waited[] = {{STDOUT_FILENO, POLLOUT, 0}, {writer->interruption, POLLIN, 0}};
    if (writer->failure == 0 && poll(waited, COUNT_OF(waited), -1) > 0 && waited[0].revents == 0)
        writer->failure = EINTR;
    return writer->failure == 0;
}

/* Without a type, the count is 0 or unknown. */
static void write_row(struct profile_writer *writer, const struct collection *collection,
                      struct garbage_count count)
{
    const bool is_piped = writer->stream == stdout;
    if (is_piped && !wait_for_reader(writer))
        return;
    fprintf(writer->stream, "%" PRIu64 ",%.6f,%u,%.6f,%" PRIu64 ",", collection->epoch,
            collection->time, collection->generation, collection->duration, collection->collected);
    render_csv_text(count.type, writer->stream);
    fputc(',', writer->stream);
    if (collection->has_types)
        fprintf(writer->stream, "%" PRIu64, count.count);
    fputc('\n', writer->stream);
    if (is_piped)
        flush(writer);
}

static void take_collection(void *context, const struct collection *collection)
{
    struct profile_writer *writer = context;
    uint64_t counted = 0;
    profile_summary_add(&writer->summary, collection);
    for (size_t i = 0; i < collection->count; i++) {
        write_row(writer, collection, collection->counts[i]);
        counted += collection->counts[i].count;
    }
    if (collection->is_cut) {
        write_row(writer, collection,
                  (struct garbage_count){"<not counted>", collection->collected -
                                                              MIN(counted, collection->collected)});
    } else if (collection->count == 0) {
        write_row(writer, collection, (struct garbage_count){"", 0});
    }
}

static void say_start(const void *context, pid_t pid)
{
    const struct options *options = context;
    if (options->quiet)
        return;
    fprintf(stderr, "pyheapdump: profiling the collections of process %d", pid);
    if (options->profile_for > 0)
        fprintf(stderr, " for %s\n", format_duration(options->profile_for).text);
    else
        fputs("; Ctrl-C ends it\n", stderr);
}

/* The file has its name from the start, so that it can be read as it grows. */
static bool start_file(struct profile_writer *writer, struct error *error)
{
    if (writer->output.fd >= 0 && !output_name(&writer->output, error))
        return false;
    writer->stream = writer->output.fd >= 0 ? fdopen(dup(writer->output.fd), "w") : stdout;
    if (writer->stream == NULL)
        return output_failed(&writer->output, errno, error);
    fputs(COLUMNS, writer->stream);
    flush(writer);
    return true;
}

bool profile_run(const struct options *options, struct process *process, struct error *error)
{
    CLEANUP(writer_close) struct profile_writer writer = {.output = OUTPUT_CLOSED};
    const bool is_piped =
        string_equal(options->gc_profile, "-") || string_equal(options->gc_profile, "/dev/stdout");
    if (!is_piped && !output_open(&writer.output, options->gc_profile, options->dump.force, error))
        return false;
    AUTO_WATCHING watching;
    if (!watching_open(&watching, options, process, error) || !start_file(&writer, error))
        return false;
    const struct watch_request request = {options->profile_for > 0 ? options->profile_for
                                                                   : INFINITY,
                                          0, watching.interruption.fd, say_start, options};
    writer.interruption = watching.interruption.fd;
    const struct collection_listener listener = {take_collection, flush, &writer};
    struct profile_outcome outcome;
    if (!collections_follow(&request, &watching.watcher, &listener, &outcome, error))
        return false;
    if (!flush(&writer))
        return is_piped ? error_system(error, writer.failure, "cannot write the profile")
                        : output_failed(&writer.output, writer.failure, error);
    if (watching.watcher.ending == ENDING_PROCESS && !options->quiet) {
        (void)process_is_gone(process, error);
        error->remedy[0] = '\0';
        error_report(error, "pyheapdump");
    }
    profile_summary_print(&writer.summary, &outcome, options, is_piped ? stderr : stdout);
    return true;
}
