/* pyheapq: opens the snapshots, runs one command on them, and writes its report. */
#include <errno.h>
#include <string.h>

#include "analyzer/options.h"
#include "analyzer/render/render.h"

static const char program[] = "pyheapq";

static void warn_if_partial(struct snapshot *snapshot, struct report *report)
{
    const char *consistency = snapshot_fact_text(snapshot, "consistency");
    if (snapshot_has_fact(snapshot, "partial"))
        report_warn(report, "%s is partial: %s", snapshot->path,
                    snapshot_fact_text(snapshot, "partial"));
    else if (!string_equal(consistency, "clean"))
        report_warn(report, "%s was not taken at a clean moment (%s), and may lack objects",
                    snapshot->path, *consistency != '\0' ? consistency : "unknown");
}

static bool answer(struct options *options, struct report *report, struct error *error)
{
    struct request *request = &options->request;
    vec_each (file, &options->files) {
        vec_push(&request->snapshots, (struct snapshot){0});
        if (!snapshot_open(vec_last(&request->snapshots), *file, error))
            return false;
        warn_if_partial(vec_last(&request->snapshots), report);
    }
    report->command = options->command->name;
    report->for_readers = options->render == render_table;
    bool done = options->command->run(request, report, error);
    /* Damage comes first: it is the likely cause of any other failure. */
    vec_each (snapshot, &request->snapshots)
        if (!snapshot_check(snapshot, error))
            return false;
    if (!done && error->status == EXIT_USAGE)
        error_add_remedy(error, "Usage: pyheapq %s %s", report->command, options->command->usage);
    return done;
}

static void write_warnings(const struct report *report)
{
    for (const char *line = text_string(&report->warnings); *line != '\0';) {
        int length = (int)strcspn(line, "\n");
        fprintf(stderr, "%s: warning: %.*s\n", program, length, line);
        line += length + 1;
    }
}

/* CSV has no place to say so itself. */
static void warn_if_cut(struct report *report)
{
    vec_each (section, &report->sections)
        if ((*section)->omitted != 0 && (*section)->key != NULL &&
            string_equal((*section)->key, "rows"))
            report_warn(report, "there are more rows; -n 0 lists all");
}

int main(int argc, char **argv)
{
    CLEANUP(options_free) struct options options = {0};
    AUTO_REPORT report = {0};
    struct error error = {0};
    if (!options_parse(&options, argc, argv, &error))
        return error_report(&error, program);

    if (options.help) {
        command_write_help(options.command, stdout);
    } else if (options.version) {
        printf("%s %s\n", program, PYHEAP_VERSION);
    } else {
        bool done = answer(&options, &report, &error);
        if (done && options.render == render_csv)
            warn_if_cut(&report);
        write_warnings(&report);
        if (!done)
            return error_report(&error, program);
        options.render(&report, stdout);
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        error_record(&error, EXIT_FAILED, errno, "can't write the output");
        return error_report(&error, program);
    }
    return (int)report.status;
}
