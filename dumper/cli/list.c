#include "dumper/cli/list.h"

#include <jansson.h>
#include <sys/ioctl.h>

#include "dumper/schedule/processes.h"

static void write_row(const struct process_status *status, const char *version,
                      struct text *command, json_t *rows, FILE *out)
{
    if (rows != NULL) {
        json_array_append_new(rows,
                              json_pack("{si si ss sI ss}", "pid", status->pid, "parent",
                                        status->parent, "version", version, "rss",
                                        (json_int_t)status->rss, "command", text_string(command)));
        return;
    }
    int used = fprintf(out, "%7d %7d  %-8s %9s  ", status->pid, status->parent, version,
                       format_bytes((int64_t)status->rss).text);
    struct winsize window;
    if (ioctl(fileno(out), TIOCGWINSZ, &window) == 0 && window.ws_col > used) {
        size_t room = MIN(text_length(command), (size_t)(window.ws_col - used));
        while (room > 0 && (text_string(command)[room] & 0xc0) == 0x80) /* within a character */
            room--;
        text_truncate(command, room);
    }
    fprintf(out, "%s\n", text_string(command));
}

void list_processes(bool as_json, FILE *out)
{
    AUTO_VEC vec_status table = processes_read_all();
    json_t *rows = as_json ? json_array() : NULL;
    int listed = 0;
    int unreadable = 0;
    vec_each (status, &table) {
        struct formatted version;
        AUTO_TEXT command = {0};
        enum process_kind kind = processes_examine(status->pid, &version, &command);
        unreadable += kind == PROCESS_UNREADABLE;
        if (kind != PROCESS_PYTHON && kind != PROCESS_UNSUPPORTED)
            continue;
        if (listed++ == 0 && !as_json)
            fprintf(out, "%7s %7s  %-8s %9s  COMMAND\n", "PID", "PARENT", "PYTHON", "RSS");
        write_row(status, version.text, &command, rows, out);
    }
    if (as_json) {
        json_t *answer = json_pack("{si ss so}", "format", 1, "command", "list", "rows", rows);
        json_dumpf(answer, out, 0);
        fputc('\n', out);
        json_decref(answer);
    }
    fflush(out);
    if (unreadable > 0)
        fprintf(stderr,
                "pyheapdump: no permission to read %d of the processes that are named like "
                "Python; try sudo\n",
                unreadable);
    else if (listed == 0)
        fprintf(stderr, "pyheapdump: no Python process is running that you may read\n");
}
