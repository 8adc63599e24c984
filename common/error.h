/* The one error type. A function that can fail returns false and fills in a struct error: what
 * went wrong and, where there is one, what the user can do about it. */
#ifndef COMMON_ERROR_H
#define COMMON_ERROR_H

#include "common/base.h"

struct error {
    enum exit_status status;
    char cause[1024];
    char remedy[2048];
};

/* All of these return false, so that a caller can `return error_set(...)`. */
#define error_set(error, ...) (error_record(error, EXIT_FAILED, 0, __VA_ARGS__), false)
#define error_usage(error, ...) (error_record(error, EXIT_USAGE, 0, __VA_ARGS__), false)
/* Appends the text of an errno value to the cause. */
#define error_system(error, code, ...) (error_record(error, EXIT_FAILED, code, __VA_ARGS__), false)
/* Adds a line of remedy to an error that is already set. */
#define error_remedy(error, ...) (error_add_remedy(error, __VA_ARGS__), false)

void error_record(struct error *error, enum exit_status status, int code, const char *format, ...)
    PRINTF_LIKE(4, 5);
void error_add_remedy(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Writes the error to stderr, with control characters escaped, and returns its exit status. */
int error_report(const struct error *error, const char *program);

#endif
