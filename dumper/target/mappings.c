#include "dumper/target/mappings.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

#define MOST_IN_A_GAP 32

/* Reads a number that `separator` must follow, and moves past both. */
static bool take_number(const char **at, int base, char separator, uint64_t *value)
{
    char *end;
    *value = strtoull(*at, &end, base);
    if (end == *at || *end != separator)
        return false;
    *at = end + 1;
    return true;
}

bool mappings_parse_line(struct mappings *mappings, const char *line, struct mapping *mapping)
{
    const char *at = line;
    *mapping = (struct mapping){0};
    if (!take_number(&at, 16, '-', &mapping->start) || !take_number(&at, 16, ' ', &mapping->end) ||
        strnlen(at, 5) < 5)
        return false;
    mapping->protection = (at[0] == 'r' ? PROT_READ : 0) | (at[1] == 'w' ? PROT_WRITE : 0) |
                          (at[2] == 'x' ? PROT_EXEC : 0);
    mapping->shared = at[3] == 's';
    at += 5;
    uint64_t device;
    if (!take_number(&at, 16, ' ', &mapping->offset) || !take_number(&at, 16, ':', &device) ||
        !take_number(&at, 16, ' ', &device) || !take_number(&at, 10, ' ', &mapping->inode))
        return false;
    at += strspn(at, " ");
    mapping->name = intern_bytes(&mappings->names, at, strcspn(at, "\n"));
    mapping->has_file = *at == '/' && !string_starts_with(at, "/dev/zero");
    return mapping->start < mapping->end;
}

void mappings_parse(struct mappings *mappings, const char *maps)
{
    for (const char *line = maps; *line != '\0';) {
        struct mapping mapping;
        /* A running process can change its mappings between two reads of the file. */
        if (mappings_parse_line(mappings, line, &mapping) &&
            (mappings->list.count == 0 || vec_last(&mappings->list)->end <= mapping.start))
            vec_push(&mappings->list, mapping);
        line += strcspn(line, "\n");
        line += *line == '\n';
    }
}

void mappings_format(const struct mappings *mappings, struct text *maps)
{
    vec_each (mapping, &mappings->list)
        text_printf(maps, "%" PRIx64 "-%" PRIx64 " %c%c%c%c %" PRIx64 " 0:0 %" PRIu64 " %s\n",
                    mapping->start, mapping->end, mapping->protection & PROT_READ ? 'r' : '-',
                    mapping->protection & PROT_WRITE ? 'w' : '-',
                    mapping->protection & PROT_EXEC ? 'x' : '-', mapping->shared ? 's' : 'p',
                    mapping->offset, mapping->inode, mapping_name(mappings, mapping));
}

const struct mapping *mappings_find(const struct mappings *mappings, uint64_t address)
{
    return range_search(mappings->list.items, mappings->list.count, sizeof(struct mapping),
                        address);
}

const char *mapping_name(const struct mappings *mappings, const struct mapping *mapping)
{
    return intern_text(&mappings->names, mapping->name);
}

bool mapping_is_private_memory(const struct mappings *mappings, const struct mapping *mapping)
{
    const char *name = mapping_name(mappings, mapping);
    bool device = mapping->has_file && string_starts_with(name, "/dev/") &&
                  !string_starts_with(name, "/dev/shm/");
    bool kernel = string_starts_with(name, "[v") || string_starts_with(name, "anon_inode:") ||
                  mapping->end > (uint64_t)1 << ARCH_ADDRESS_BITS;
    return (mapping->protection & PROT_READ) != 0 && !mapping->shared && !device && !kernel;
}

bool mapping_is_break(const struct mappings *mappings, const struct mapping *mapping)
{
    return string_equal(mapping_name(mappings, mapping), "[heap]");
}

bool mapping_is_shared_memory(const struct mappings *mappings, const struct mapping *mapping)
{
    static const char *const prefixes[] = {"/dev/shm/", "/run/shm/", "/memfd:", "/SYSV"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (string_starts_with(mapping_name(mappings, mapping), prefixes[i]))
            return true;
    return mapping->shared && !mapping->has_file;
}

/* The kernel leaves the gap between the loader's own parts unmapped, and on aarch64 it is wide
 * enough for other mappings. */
bool mapping_may_start_binary(const struct mappings *mappings, const struct mapping *mapping)
{
    if (!mapping->has_file || mapping->offset != 0 || !mapping_is_private_memory(mappings, mapping))
        return false;
    size_t after = (size_t)(vec_last(&mappings->list) - mapping);
    for (size_t i = 1; i <= MIN(after, MOST_IN_A_GAP + 1); i++)
        if (mapping[i].name == mapping->name)
            return i == 1 || mapping[i].offset != 0;
    return false;
}

void mappings_free(struct mappings *mappings)
{
    vec_free(&mappings->list);
    intern_free(&mappings->names);
}
