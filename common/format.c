#include "common/format.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

static uint64_t magnitude(int64_t value)
{
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

static struct formatted signed_bytes(int64_t bytes, const char *plus)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double value = (double)magnitude(bytes);
    size_t unit = 0;
    for (; value >= 1023.5 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1024;
    struct formatted out;
    snprintf(out.text, sizeof out.text, "%s%.*f %s", bytes < 0 ? "-" : plus,
             unit > 0 && value < 99.95, value, units[unit]);
    return out;
}

struct formatted format_bytes(int64_t bytes)
{
    return signed_bytes(bytes, "");
}

struct formatted format_bytes_delta(int64_t bytes)
{
    return signed_bytes(bytes, bytes > 0 ? "+" : "");
}

static struct formatted signed_count(int64_t count, bool plus)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, magnitude(count));
    struct formatted out = {{0}};
    char *at = out.text;
    if (count < 0 || plus)
        *at++ = count < 0 ? '-' : '+';
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *at++ = ',';
        *at++ = digits[i];
    }
    return out;
}

struct formatted format_count(int64_t count)
{
    return signed_count(count, false);
}

struct formatted format_count_delta(int64_t count)
{
    return signed_count(count, count > 0);
}

struct formatted format_duration(double seconds)
{
    struct formatted out;
    if (seconds < 0.9995)
        snprintf(out.text, sizeof out.text, "%.*f ms", seconds < 0.00995, seconds * 1000);
    else if (seconds < 120)
        snprintf(out.text, sizeof out.text, "%.1f s", seconds);
    else if (seconds < 7200)
        snprintf(out.text, sizeof out.text, "%.0f min", seconds / 60);
    else
        snprintf(out.text, sizeof out.text, "%.1f h", seconds / 3600);
    return out;
}

struct formatted format_time(double unix_seconds)
{
    struct formatted out = {"unknown"};
    if (!(unix_seconds > 0 && unix_seconds < 1e11))
        return out;
    time_t whole = (time_t)unix_seconds;
    struct tm parts;
    if (gmtime_r(&whole, &parts) != NULL)
        strftime(out.text, sizeof out.text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return out;
}

struct formatted format_address(uint64_t address)
{
    struct formatted out;
    snprintf(out.text, sizeof out.text, "0x%" PRIx64, address);
    return out;
}

struct formatted format_share(int64_t part, int64_t whole)
{
    double percent = whole != 0 ? 100.0 * (double)part / (double)whole : 0;
    struct formatted out;
    snprintf(out.text, sizeof out.text, "%.*f%%", percent > 0 && percent < 9.95, percent);
    return out;
}

bool parse_count(const char *string, uint64_t *count)
{
    char *end;
    errno = 0;
    *count = strtoull(string, &end, 10);
    return isdigit((unsigned char)string[0]) && *end == '\0' && errno == 0;
}

/* Reads a plain decimal number, and returns what follows it or NULL. */
static const char *parse_decimal(const char *string, double *value)
{
    char *end;
    *value = strtod(string, &end);
    bool plain = end > string && end == string + strspn(string, "0123456789.");
    return plain ? end + strspn(end, " ") : NULL;
}

bool parse_bytes(const char *string, uint64_t *bytes)
{
    static const char prefixes[] = "KMGT";
    double value;
    const char *unit = parse_decimal(string, &value);
    if (unit == NULL)
        return false;
    const char *prefix = *unit != '\0' ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    if (prefix != NULL) {
        value *= (double)(KIB << (10 * (prefix - prefixes)));
        unit += 1 + (tolower((unsigned char)unit[1]) == 'i');
    }
    if ((*unit != '\0' && strcasecmp(unit, "B") != 0) || value >= 0x1p62)
        return false;
    *bytes = (uint64_t)value;
    return true;
}

bool parse_duration(const char *string, double *seconds)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1},   {"us", 1e-6}, {"ms", 1e-3}, {"s", 1},
                 {"m", 60}, {"min", 60},  {"h", 3600},  {"d", 86400}};
    const char *unit = parse_decimal(string, seconds);
    for (size_t i = 0; unit != NULL && i < COUNT_OF(units); i++) {
        if (strcasecmp(unit, units[i].name) == 0) {
            *seconds *= units[i].seconds;
            return *seconds < 1e9;
        }
    }
    return false;
}

static double read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double clock_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

double clock_processor(void)
{
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

double clock_unix(void)
{
    return read_clock(CLOCK_REALTIME);
}

void clock_sleep(double seconds)
{
    if (seconds <= 0)
        return;
    struct timespec left = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}
