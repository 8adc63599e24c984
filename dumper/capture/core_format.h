/* The structure of an ELF core file: its segments and notes. A core that we write has a few notes
 * of our own, with what /proc told of the process. */
#ifndef DUMPER_CAPTURE_CORE_FORMAT_H
#define DUMPER_CAPTURE_CORE_FORMAT_H

#include "common/file.h"
#include "dumper/arch/arch.h"

#define CORE_MAX_SEGMENTS 10000000
#define NOTE_OWNER_KERNEL "CORE"
#define NOTE_OWNER_LINUX "LINUX" /* of the registers that only some processors have */
#define NOTE_OWNER_OURS "PYHEAPDUMP"

/* gdb goes by the number alone, so ours are far from the kernel's. */
enum our_note {
    NOTE_FACTS = 0x50794800, /* JSON */
    NOTE_MAPS,               /* as in /proc/PID/maps */
    NOTE_DATA,               /* these four are the image's arrays of ranges */
    NOTE_WRITTEN,
    NOTE_SWAPPED,
    NOTE_EXCLUSIVE, /* version 1.0 didn't write it */
};

struct note {
    bool ours;
    uint32_t type;
    size_t offset; /* of its contents, in core_format.note_bytes */
    size_t length;
};

struct core_format {
    uint64_t file_size;
    double modified; /* in seconds since 1970 */
    /* In address order. They are whole pages, don't overlap, and lie within the file. */
    VEC(Elf64_Phdr) segments;
    VEC(struct note) notes;
    VEC(char) note_bytes;
};

/* Fails if the file is no core of this architecture, or is truncated. The caller frees `format`
 * whatever the result. */
bool core_format_read(int fd, const char *path, struct core_format *format, struct error *error);
/* The first such note, or NULL. */
const struct note *core_format_note(const struct core_format *format, bool ours, uint32_t type);
/* A note's contents, unaligned. */
const char *core_format_contents(const struct core_format *format, const struct note *note);
/* A value that the kernel gave the program when it started, such as AT_ENTRY; or 0. */
uint64_t core_format_auxiliary(const struct core_format *format, uint64_t type);
/* The segment that has the address, or NULL. */
const Elf64_Phdr *core_format_segment(const struct core_format *format, uint64_t address);
/* PROT_READ and the like. */
int core_segment_protection(const Elf64_Phdr *segment);
void core_format_free(struct core_format *format);

/* Sets the error for a core that contradicts itself, and returns false. */
bool core_is_damaged(const char *path, const char *reason, struct error *error);

#endif
