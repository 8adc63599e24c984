#include "schema/category.h"

#include "common/text.h"

const struct category_description category_table[CATEGORY_COUNT] = {
    [CATEGORY_OBJECTS] = {"objects", CATEGORY_IS_IN_USE, "Python objects and their buffers", NULL},
    [CATEGORY_POOL_OTHER] = {"pymalloc_other", CATEGORY_IS_IN_USE, "small blocks in other use",
                             "An extension may be leaking what it gets from PyMem_Malloc."},
    [CATEGORY_POOL_FREE] = {"pymalloc_free", 0, "free, but held by Python's allocator",
                            "That part is not a leak: a few survivors pin it. Avoid the burst, or "
                            "run it in a subprocess."},
    [CATEGORY_MALLOC_OTHER] =
        {"malloc_other", CATEGORY_IS_IN_USE, "C memory in use",
         "No object is known to own it: a C library may be leaking. heaptrack can trace malloc."},
    [CATEGORY_MALLOC_FREE] =
        {"malloc_free", 0, "free, but held by malloc, jemalloc or mimalloc",
         "That part is not a leak. With glibc, call malloc_trim(0), or set MALLOC_ARENA_MAX=2 and "
         "MALLOC_TRIM_THRESHOLD_; jemalloc has dirty_decay_ms, and mimalloc MIMALLOC_PURGE_DELAY."},
    [CATEGORY_OTHER_MALLOC] = {"other_malloc", CATEGORY_IS_OPTIONAL | CATEGORY_IS_IN_USE,
                               "a malloc that can't be read, in use or free",
                               "Ask that allocator for its statistics."},
    [CATEGORY_TRACEMALLOC] = {"tracemalloc", CATEGORY_IS_OPTIONAL | CATEGORY_IS_IN_USE,
                              "its tables of where blocks were allocated",
                              "tracemalloc.stop() frees them."},
    [CATEGORY_STACKS] = {"stacks", CATEGORY_IS_IN_USE, "threads' stacks",
                         "Use fewer threads, or recurse less deeply."},
    [CATEGORY_FILES] = {"files", CATEGORY_IS_ITEMIZED,
                        "programs, libraries, mapped files and shared memory",
                        "The kernel can drop the pages of files that haven't been changed."},
    [CATEGORY_ANONYMOUS] =
        {"anonymous", CATEGORY_IS_ITEMIZED | CATEGORY_IS_IN_USE, "other mappings",
         "A library maps memory itself, or has an allocator that can't be read."},
    [CATEGORY_UNEXPLAINED] = {"unexplained", CATEGORY_IS_ITEMIZED | CATEGORY_IS_IN_USE,
                              "could not be read or understood", NULL},
};

enum category category_named(const char *name)
{
    enum category category = 0;
    while (category < CATEGORY_COUNT && !string_equal(category_table[category].name, name))
        category++;
    return category;
}
