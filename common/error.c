#include "common/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/text.h"

void error_record(struct error *error, enum exit_status status, int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->cause, sizeof error->cause, format, arguments);
    va_end(arguments);
    if (code != 0) {
        size_t used = strlen(error->cause);
        snprintf(error->cause + used, sizeof error->cause - used, ": %s", strerror(code));
    }
    error->status = status;
    error->remedy[0] = '\0';
}

void error_add_remedy(struct error *error, const char *format, ...)
{
    char line[sizeof error->remedy / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);

    CLEANUP(text_free) struct text safe = {0};
    text_append_escaped(&safe, line, strlen(line));
    size_t used = strlen(error->remedy);
    snprintf(error->remedy + used, sizeof error->remedy - used, "  %s\n", text_string(&safe));
}

int error_report(const struct error *error, const char *program)
{
    CLEANUP(text_free) struct text safe = {0};
    text_append_escaped(&safe, error->cause, strlen(error->cause));
    fprintf(stderr, "%s: %s\n%s", program, text_string(&safe), error->remedy);
    return (int)error->status;
}
