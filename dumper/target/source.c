#include "dumper/target/source.h"

#include <string.h>

#define MAX_PROGRAM_HEADERS 64

uint64_t source_word(const struct source *source, uint64_t address)
{
    uint64_t value;
    return source->read(source, address, &value, sizeof value) ? value : 0;
}

uint32_t source_u32(const struct source *source, uint64_t address)
{
    uint32_t value;
    return source->read(source, address, &value, sizeof value) ? value : 0;
}

/* Takes the binary's extent from the program headers that are loaded with it. */
static bool read_extent(const struct source *source, struct binary *binary)
{
    Elf64_Ehdr header;
    Elf64_Phdr segments[MAX_PROGRAM_HEADERS];
    if (!source->read(source, binary->start, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_phnum > COUNT_OF(segments) ||
        !source->read(source, binary->start + header.e_phoff, segments,
                      header.e_phnum * sizeof(Elf64_Phdr)))
        return false;
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    size_t gaps = 0;
    for (size_t i = 0; i < header.e_phnum; i++) {
        if (segments[i].p_type == PT_LOAD) {
            struct range gap = {ROUND_UP(high, source->page_size),
                                ROUND_DOWN(segments[i].p_vaddr, source->page_size)};
            if (high != 0 && gap.start < gap.end && gaps < COUNT_OF(binary->gaps))
                binary->gaps[gaps++] = gap;
            low = MIN(low, gap.end);
            high = MAX(high, segments[i].p_vaddr + segments[i].p_memsz);
            if (binary->data == 0 && (segments[i].p_flags & PF_W))
                binary->data = segments[i].p_vaddr;
        } else if (segments[i].p_type == PT_DYNAMIC) {
            binary->dynamic = segments[i].p_vaddr;
        }
    }
    binary->bias = binary->start - low;
    binary->end = binary->bias + high;
    binary->dynamic += binary->dynamic != 0 ? binary->bias : 0;
    binary->data += binary->data != 0 ? binary->bias : 0;
    return low < high && binary->start < binary->end;
}

static void binary_free(struct binary *binary)
{
    file_close(&binary->fd);
    memory_free(binary->path);
    binary->path = NULL;
}

void source_find_binaries(struct source *source)
{
    __typeof__(source->binaries) found = {0};
    vec_each (mapping, &source->mappings.list) {
        if (!mapping_may_start_binary(&source->mappings, mapping) ||
            (found.count > 0 && binary_has(vec_last(&found), mapping->start)))
            continue;
        struct binary binary = {.source = source, .start = mapping->start, .inode = mapping->inode};
        if (!read_extent(source, &binary))
            continue;
        /* Small libraries fit in the gap of an old loader. That then ends with its code: its
         * variables have been written, and so are copied in any case. */
        if (found.count > 0)
            vec_last(&found)->end = MIN(vec_last(&found)->end, binary.start);
        binary.path = memory_copy_string(mapping_name(&source->mappings, mapping));
        struct binary *known = (struct binary *)source_binary_at(source, mapping->start);
        if (known != NULL && known->inode == binary.inode && known->fd >= 0) {
            binary.fd = known->fd;
            known->fd = -1;
        } else {
            binary.fd = source->open_mapped(source, mapping);
        }
        vec_push(&found, binary);
    }
    vec_each (binary, &source->binaries)
        binary_free(binary);
    vec_free(&source->binaries);
    source->binaries = found;
}

bool binary_has(const struct binary *binary, uint64_t address)
{
    uint64_t in_file = address - binary->bias;
    for (size_t i = 0; i < COUNT_OF(binary->gaps); i++)
        if (in_file >= binary->gaps[i].start && in_file < binary->gaps[i].end)
            return false;
    return address >= binary->start && address < binary->end;
}

const struct binary *source_binary_at(const struct source *source, uint64_t address)
{
    size_t low = 0;
    size_t high = source->binaries.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const struct binary *binary = &source->binaries.items[middle];
        if (address < binary->start)
            high = middle;
        else if (address >= binary->end)
            low = middle + 1;
        else
            return binary_has(binary, address) ? binary : NULL;
    }
    return NULL;
}

void source_free(struct source *source)
{
    vec_each (binary, &source->binaries)
        binary_free(binary);
    vec_free(&source->binaries);
    mappings_free(&source->mappings);
    file_close(&source->root_fd);
}
