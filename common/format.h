/* Quantities as people write them: sizes, counts, durations and times. */
#ifndef COMMON_FORMAT_H
#define COMMON_FORMAT_H

#include "common/base.h"

/* Returned by value, so `format_bytes(n).text` can be an argument of printf. */
struct formatted {
    char text[40];
};

struct formatted format_bytes(int64_t bytes);               /* 1.5 MiB */
struct formatted format_bytes_delta(int64_t bytes);         /* +1.5 MiB */
struct formatted format_count(int64_t count);               /* 12,345 */
struct formatted format_count_delta(int64_t count);         /* +12,345 */
struct formatted format_duration(double seconds);           /* 12 ms */
struct formatted format_time(double unix_seconds);          /* 2030-01-31T12:00:00Z */
struct formatted format_address(uint64_t address);          /* 0x7f0012345678 */
struct formatted format_share(int64_t part, int64_t whole); /* 42% */

/* The ending of a noun that follows this count. */
static inline const char *plural(int64_t count)
{
    return count == 1 || count == -1 ? "" : "s";
}

/* These return false unless the whole string is a non-negative quantity. A unit can be in either
 * letter case. */
bool parse_count(const char *string, uint64_t *count);
bool parse_bytes(const char *string, uint64_t *bytes);    /* 512, 10M, 1.5GiB: powers of 1024 */
bool parse_duration(const char *string, double *seconds); /* 500ms, 5m, 1h, 1d; bare is seconds */

/* Seconds on the monotonic clock, and since 1970. */
double clock_now(void);
double clock_unix(void);
/* The seconds of a processor's time that this thread has had. */
double clock_processor(void);
void clock_sleep(double seconds);

#endif
