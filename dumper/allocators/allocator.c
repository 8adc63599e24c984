#include "dumper/allocators/allocator.h"

extern const struct allocator jemalloc_allocator;
extern const struct allocator mimalloc_allocator;
extern const struct allocator musl_allocator;
extern const struct allocator pymalloc_allocator;
extern const struct allocator pythons_mimalloc_allocator;
extern const struct allocator glibc_allocator;

/* musl is the first to be offered a page, as no data can pass for its headers. */
const struct allocator *const allocator_table[] = {
    &jemalloc_allocator,
    &mimalloc_allocator,
    &musl_allocator,
    &pymalloc_allocator,
    &pythons_mimalloc_allocator,
    &glibc_allocator,
    NULL,
};

struct malloc_library allocator_find_library(const struct source *source)
{
    /* musl is last, as the others replace its malloc. */
    static const char *const names[] = {"jemalloc", "tcmalloc", "mimalloc", "musl"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        vec_each (binary, &source->binaries)
            if (strstr(string_after_last(binary->path, '/'), names[i]) != NULL)
                return (struct malloc_library){names[i], binary};
    return (struct malloc_library){0};
}
