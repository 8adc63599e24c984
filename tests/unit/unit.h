/* cmocka, and what the unit tests share. */
#ifndef TESTS_UNIT_UNIT_H
#define TESTS_UNIT_UNIT_H

#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "common/map.h"
#include "common/text.h"

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (strstr(text, part) == NULL)                                                            \
            fail_msg("\"%s\" lacks \"%s\"", text, part);                                           \
    } while (0)

/* The next of a seeded series of numbers below `limit`. */
static inline uint32_t random_below(uint64_t *seed, uint32_t limit)
{
    return (uint32_t)(hash_mix(++*seed) % limit);
}

/* A directory of fixture files, which goes when its variable does. */
struct scratch {
    char path[32];
};

static inline struct scratch scratch_make(void)
{
    struct scratch scratch = {"/tmp/pyheap-unit-XXXXXX"};
    assert_non_null(mkdtemp(scratch.path));
    return scratch;
}

static inline int scratch_remove_entry(const char *path, const struct stat *status, int kind,
                                       struct FTW *position)
{
    (void)status, (void)kind, (void)position;
    return remove(path);
}

static inline void scratch_remove(struct scratch *scratch)
{
    nftw(scratch->path, scratch_remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

#define AUTO_SCRATCH CLEANUP(scratch_remove) struct scratch

/* Writes a file, and makes the directories on the way to it. */
static inline void scratch_write(const struct scratch *scratch, const char *name,
                                 const char *content)
{
    char path[256];
    snprintf(path, sizeof path, "%s/%s", scratch->path, name);
    for (char *slash = path + strlen(scratch->path); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(content, file);
    fclose(file);
}

#endif
