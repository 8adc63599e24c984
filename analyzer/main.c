/* pyheapq: opens the snapshots, runs one command on them, and writes its answer. */
#include <errno.h>
#include <string.h>

#include "analyzer/cli/invocation.h"
#include "analyzer/render/render.h"

static const char program[] = "pyheapq";

static void write_warnings(const struct answer *answer)
{
    for (const char *line = text_string(&answer->warnings); *line != '\0';) {
        int length = (int)strcspn(line, "\n");
        fprintf(stderr, "%s: warning: %.*s\n", program, length, line);
        line += length + 1;
    }
}

/* CSV has no place to say so itself. */
static void warn_if_cut(struct answer *answer)
{
    vec_each (section, &answer->sections)
        if ((*section)->omitted != 0 && (*section)->key != NULL &&
            string_equal((*section)->key, "rows"))
            answer_warn(answer, "there are more rows; -n 0 lists all");
}

int main(int argc, char **argv)
{
    CLEANUP(invocation_free) struct invocation invocation = {0};
    AUTO_ANSWER answer = {0};
    struct error error = {0};
    if (!invocation_parse(&invocation, argc, argv, &error))
        return error_report(&error, program);

    if (invocation.help) {
        command_write_help(invocation.command, stdout);
    } else if (invocation.version) {
        printf("%s %s\n", program, PYHEAP_VERSION);
    } else {
        bool done = invocation_answer(&invocation, &answer, &error);
        if (done && invocation.render == render_csv)
            warn_if_cut(&answer);
        write_warnings(&answer);
        if (!done)
            return error_report(&error, program);
        invocation.render(&answer, stdout);
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        error_record(&error, EXIT_FAILED, errno, "can't write the output");
        return error_report(&error, program);
    }
    return (int)answer.status;
}
