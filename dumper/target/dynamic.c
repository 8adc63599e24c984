#include "dumper/target/dynamic.h"

#include <libelf.h>
#include <string.h>

#define MAX_ENTRIES 1024 /* of the dynamic section, and of one hash chain */

struct tables {
    const struct source *source;
    uint64_t symbols;
    uint64_t strings;
    uint64_t gnu_hash;
    uint64_t hash;
};

static struct tables find_tables(const struct binary *binary)
{
    struct tables tables = {.source = binary->source};
    Elf64_Dyn entry;
    for (uint64_t i = 0; binary->dynamic != 0 && i < MAX_ENTRIES; i++) {
        if (!tables.source->read(tables.source, binary->dynamic + i * sizeof entry, &entry,
                                 sizeof entry) ||
            entry.d_tag == DT_NULL)
            break;
        /* glibc relocates these in place, and musl doesn't. */
        uint64_t address = entry.d_un.d_ptr + (entry.d_un.d_ptr < binary->start ? binary->bias : 0);
        if (entry.d_tag == DT_SYMTAB)
            tables.symbols = address;
        else if (entry.d_tag == DT_STRTAB)
            tables.strings = address;
        else if (entry.d_tag == DT_GNU_HASH)
            tables.gnu_hash = address;
        else if (entry.d_tag == DT_HASH)
            tables.hash = address;
    }
    return tables;
}

static uint32_t item(const struct tables *tables, uint64_t array, uint64_t index)
{
    return source_u32(tables->source, array + index * sizeof(uint32_t));
}

static uint64_t value_if_named(const struct tables *tables, uint64_t index, const char *name)
{
    const struct source *source = tables->source;
    Elf64_Sym symbol;
    char found[128];
    size_t size = strlen(name) + 1;
    bool matches =
        size <= sizeof found &&
        source->read(source, tables->symbols + index * sizeof symbol, &symbol, sizeof symbol) &&
        source->read(source, tables->strings + symbol.st_name, found, size) &&
        memcmp(found, name, size) == 0 && symbol.st_shndx != SHN_UNDEF;
    return matches ? symbol.st_value : 0;
}

/* Four counts, a Bloom filter, the buckets, and a hash for each symbol that ends a chain if odd. */
static uint64_t search_gnu_hash(const struct tables *tables, const char *name)
{
    uint32_t bucket_count = item(tables, tables->gnu_hash, 0);
    uint32_t first = item(tables, tables->gnu_hash, 1);
    uint64_t buckets = tables->gnu_hash + 16 + item(tables, tables->gnu_hash, 2) * WORD;
    uint64_t index = bucket_count ? item(tables, buckets, elf_gnu_hash(name) % bucket_count) : 0;
    for (int step = 0; index != 0 && step < MAX_ENTRIES; step++, index++) {
        uint64_t value = value_if_named(tables, index, name);
        if (value != 0 || item(tables, buckets, bucket_count + index - first) % 2 == 1)
            return value;
    }
    return 0;
}

/* Two counts, the buckets, and for each symbol the next of its chain. */
static uint64_t search_hash(const struct tables *tables, const char *name)
{
    uint64_t bucket_count = item(tables, tables->hash, 0);
    uint64_t index =
        bucket_count ? item(tables, tables->hash, 2 + elf_hash(name) % bucket_count) : 0;
    for (int step = 0; index != 0 && step < MAX_ENTRIES; step++) {
        uint64_t value = value_if_named(tables, index, name);
        if (value != 0)
            return value;
        index = item(tables, tables->hash, 2 + bucket_count + index);
    }
    return 0;
}

uint64_t dynamic_find(const struct binary *binary, const char *name)
{
    struct tables tables = find_tables(binary);
    uint64_t value = tables.gnu_hash ? search_gnu_hash(&tables, name) : search_hash(&tables, name);
    return value != 0 ? binary->bias + value : 0;
}
