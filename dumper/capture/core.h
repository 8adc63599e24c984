/* A core file as a source and as an image: gcore's, the kernel's, or one of our own. The first two
 * lack the unchanged pages of programs and libraries, which are taken from the files. */
#ifndef DUMPER_CAPTURE_CORE_H
#define DUMPER_CAPTURE_CORE_H

#include "dumper/capture/core_format.h"
#include "dumper/capture/origin.h"

enum core_file_state {
    CORE_FILE_UNNEEDED, /* not a binary, or the core has all of it */
    CORE_FILE_OPEN,
    CORE_FILE_MISSING,
    CORE_FILE_MISMATCHED,
};

struct core_file {
    enum core_file_state state;
    int fd;
};

struct core {
    struct source source;
    const char *path;    /* borrowed */
    const char *sysroot; /* borrowed; NULL for this machine's own files */
    int fd;
    struct core_format format;
    bool is_ours;
    VEC(struct core_file) files; /* by the mapping's name */
};

#define AUTO_CORE CLEANUP(core_close) struct core
#define CORE_CLOSED ((struct core){.source.root_fd = -1, .fd = -1})

/* A binary that can't be had is no error here: see core_list_lacking. The budget is for
 * unpacking a compressed core. */
bool core_open(struct core *core, const char *path, const char *sysroot, struct budget *budget,
               struct error *error);
void core_close(struct core *core);

/* Appends a phrase that names the binaries which are missing or are not the ones that were loaded,
 * those that matter most first; or nothing if there are none. */
void core_list_lacking(const struct core *core, bool (*matters_most)(const char *path),
                       struct text *phrase);

/* Fills an empty image and an empty origin. The caller frees both whatever the result. */
bool core_load(const struct core *core, struct budget *budget, struct image *image,
               struct origin *origin, struct error *error);

/* Writes a core that needs no other file, and gives the same image and origin when it is loaded.
 * Pages that were copied into the output stay where they are. The caller commits it. */
bool core_write(const struct image *image, const struct origin *origin, const struct output *output,
                struct error *error);

#endif
