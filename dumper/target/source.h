/* One interface over a live process and a core file, for what needs no image: finding the programs
 * that are loaded, and reading a few words. */
#ifndef DUMPER_TARGET_SOURCE_H
#define DUMPER_TARGET_SOURCE_H

#include "common/file.h"
#include "dumper/target/mappings.h"

/* A loaded program or shared library. */
struct binary {
    const struct source *source;
    uint64_t start;       /* its ELF header */
    uint64_t end;         /* the end of its zero-filled data */
    uint64_t bias;        /* added to the addresses in its file */
    uint64_t dynamic;     /* its dynamic section, or 0 */
    struct range gaps[3]; /* between its segments, without the bias; anything may be there */
    uint64_t inode;
    char *path;
    int fd;        /* the very file that is loaded, or -1 */
    uint64_t data; /* the start of its first writable segment, or 0 */
};

struct source {
    char name[64];      /* "process 1234", for messages */
    uint64_t page_size; /* of the target's kernel: a power of two, and at least PAGE_BYTES */
    struct mappings mappings;
    VEC(struct binary) binaries;
    int root_fd; /* the directory that the target's paths start from, or -1 */

    void *owner; /* the process or core, for the functions */
    /* Reads all of the bytes, or returns false. Any address and length are safe. */
    bool (*read)(const struct source *source, uint64_t address, void *bytes, size_t length);
    /* The same for many bytes and any thread, but only if they are all anonymous and in memory. A
     * core has no such function, and no bulk data. */
    bool (*read_resident)(const struct source *source, uint64_t address, void *bytes,
                          size_t length);
    /* Opens the file behind a mapping and no other of the same name, or returns -1. */
    int (*open_mapped)(const struct source *source, const struct mapping *mapping);
};

/* These return 0 for memory that can't be read. */
uint64_t source_word(const struct source *source, uint64_t address);
uint32_t source_u32(const struct source *source, uint64_t address);

/* Brings `binaries` up to date with `mappings`. */
void source_find_binaries(struct source *source);
bool binary_has(const struct binary *binary, uint64_t address);
/* The binary that the address belongs to, or NULL. */
const struct binary *source_binary_at(const struct source *source, uint64_t address);
void source_free(struct source *source);

#endif
