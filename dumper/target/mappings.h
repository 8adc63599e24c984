/* The layout of an address space: what is mapped where, and which programs and libraries those
 * mappings make up. */
#ifndef DUMPER_TARGET_MAPPINGS_H
#define DUMPER_TARGET_MAPPINGS_H

#include "common/intern.h"
#include "common/text.h"
#include "dumper/arch/arch.h"
#include "dumper/target/ranges.h"

struct mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset; /* in the file */
    uint64_t inode;  /* 0 where it is unknown */
    uint32_t name;   /* a path, a name in brackets or "", in mappings.names */
    int protection;  /* PROT_READ and the like */
    bool shared;
    bool has_file;
};

struct mappings {
    VEC(struct mapping) list; /* in address order */
    struct intern_table names;
};

/* Appends the lines of /proc/PID/maps. Lines that are not mappings are passed over. */
void mappings_parse(struct mappings *mappings, const char *maps);
/* Parses one such line, up to its newline. */
bool mappings_parse_line(struct mappings *mappings, const char *line, struct mapping *mapping);
/* Appends the text that mappings_parse reads. */
void mappings_format(const struct mappings *mappings, struct text *maps);
/* Returns the mapping that has the address, or NULL. */
const struct mapping *mappings_find(const struct mappings *mappings, uint64_t address);
const char *mapping_name(const struct mappings *mappings, const struct mapping *mapping);
/* Whether it is the one that brk grows. Another tool's core doesn't tell. */
bool mapping_is_break(const struct mappings *mappings, const struct mapping *mapping);
/* True for the private memory that a heap can be in. Shared, device and kernel mappings are never
 * read: reading some of them has effects. */
bool mapping_is_private_memory(const struct mappings *mappings, const struct mapping *mapping);
/* True for shared memory, which has no file on a disk behind it, and so can't be dropped. */
bool mapping_is_shared_memory(const struct mappings *mappings, const struct mapping *mapping);
/* True if it is the start of a file that is mapped in parts, as a binary is when it is loaded and
 * not when it is merely read. */
bool mapping_may_start_binary(const struct mappings *mappings, const struct mapping *mapping);
void mappings_free(struct mappings *mappings);

#endif
