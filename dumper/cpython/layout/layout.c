#include "dumper/cpython/layout/layout.h"

#include <stdio.h>

#include "dumper/arch/arch.h"

#define NEW_RELEASE UINT32_MAX

struct change {
    uint32_t field; /* an offset in struct layout, or NEW_RELEASE */
    int32_t value;
};

static const struct change changes[] = {
#define RELEASE(version) {NEW_RELEASE, version},
#define SET(name, value) {offsetof(struct layout, name), value},
#include "dumper/cpython/layout/tables.def"
};

/* A row that starts a variant has a machine, and those that follow it have a field. */
struct shift {
    uint32_t machine;
    uint32_t release;
    bool free_threaded;
    uint32_t field;
    int32_t bytes;
};

static const struct shift shifts[] = {
#define VARIANT(machine, release, free_threaded) {machine, release, free_threaded, 0, 0},
#define SHIFT(name, by) {.field = offsetof(struct layout, name), .bytes = (by)},
#include "dumper/cpython/layout/processors.def"
};

/* The index of the variant that holds for the release, or the count of rows. */
static size_t find_variant(uint32_t machine, uint32_t release, bool free_threaded)
{
    size_t found = COUNT_OF(shifts);
    for (size_t i = 0; i < COUNT_OF(shifts); i++)
        if (shifts[i].machine == machine && shifts[i].free_threaded == free_threaded &&
            shifts[i].release >> 16 == release >> 16 &&
            (found == COUNT_OF(shifts) || shifts[i].release <= release))
            found = i;
    return found;
}

/* What moves a field is the size of a pthread_mutex_t before it. On aarch64 glibc's is 48 bytes,
 * and musl's is 40, as both are on x86-64. So the table's own layout stays a candidate. */
static void add_variants(uint32_t machine, uint32_t version, const struct layout *layout,
                         vec_layout *layouts)
{
    struct layout moved = *layout;
    size_t variant =
        find_variant(machine, version != 0 ? version : layout->release, layout->free_threaded);
    for (size_t i = variant + 1; i < COUNT_OF(shifts) && shifts[i].machine == EM_NONE; i++) {
        *(int64_t *)((char *)&moved + shifts[i].field) += shifts[i].bytes;
        moved.is_for_glibc = true;
    }
    if (moved.is_for_glibc)
        vec_push(layouts, moved);
    vec_push(layouts, *layout);
}

static void all_layouts(vec_layout *layouts)
{
    struct layout layout = {0};
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        if (changes[i].field == NEW_RELEASE)
            layout.release = (uint32_t)changes[i].value;
        else
            *(int64_t *)((char *)&layout + changes[i].field) = changes[i].value;
        if (i + 1 == COUNT_OF(changes) || changes[i + 1].field == NEW_RELEASE)
            vec_push(layouts, layout);
    }
}

void layout_candidates_on(uint32_t machine, uint32_t version, vec_layout *layouts)
{
    AUTO_VEC vec_layout all = {0};
    all_layouts(&all);
    /* The nearest release that is not later comes first, then the earlier and the later ones. */
    for (size_t i = all.count; i-- > 0;)
        if (all.items[i].release >> 16 == version >> 16 && all.items[i].release <= version)
            add_variants(machine, version, &all.items[i], layouts);
    vec_each (layout, &all)
        if (version == 0 || (layout->release >> 16 == version >> 16 && layout->release > version))
            add_variants(machine, version, layout, layouts);
}

void layout_candidates(uint32_t version, vec_layout *layouts)
{
    layout_candidates_on(ARCH_ELF_MACHINE, version, layouts);
}

struct formatted layout_version_name(uint32_t version)
{
    static const char *const levels[16] = {[0xa] = "a", [0xb] = "b", [0xc] = "rc"};
    struct formatted name;
    int length = snprintf(name.text, sizeof name.text, "%u.%u.%u", version >> 24,
                          version >> 16 & 0xff, version >> 8 & 0xff);
    const char *level = levels[version >> 4 & 0xf];
    if (level != NULL)
        snprintf(name.text + length, sizeof name.text - (size_t)length, "%s%u", level,
                 version & 0xf);
    return name;
}

struct formatted layout_supported_versions(void)
{
    uint32_t oldest = UINT32_MAX;
    uint32_t newest = 0;
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        if (changes[i].field == NEW_RELEASE) {
            oldest = MIN(oldest, (uint32_t)changes[i].value >> 16);
            newest = MAX(newest, (uint32_t)changes[i].value >> 16);
        }
    }
    struct formatted range;
    snprintf(range.text, sizeof range.text, "%u.%u to %u.%u", oldest >> 8, oldest & 0xff,
             newest >> 8, newest & 0xff);
    return range;
}
