/* The files that a process's memory is copied into, page after page with no gaps: in memory while
 * the budget lasts, and on disk otherwise. The first is made ready before the pause, because
 * faulting in a page takes several times as long as copying one. More follow if it is too short. */
#ifndef DUMPER_CAPTURE_STORE_H
#define DUMPER_CAPTURE_STORE_H

#include "common/file.h"

/* The unit of copying: small enough for the processor's cache, on the way to a disk. No block lies
 * in two files. */
#define STORE_BLOCK (256 * KIB)

struct store_part {
    uint64_t start; /* its place in the store */
    uint64_t end;
    struct budget_file file;
    uint64_t offset; /* of its start, in the file */
    uint8_t *memory; /* the file, mapped; NULL on disk */
};

/* It is empty and ready with all but the budget zeroed. */
struct store {
    struct budget *budget;
    bool prefers_disk; /* whatever the budget has left, if that has a directory */
    /* If it is set, the store is in this file, behind room for a header. */
    const struct output *output;
    VEC(struct store_part) parts;
};

/* Makes the store at least this long. */
bool store_reserve(struct store *store, uint64_t length, struct error *error);
/* The part that has the offset, which is within the store. */
const struct store_part *store_part_at(const struct store *store, uint64_t offset);
/* Closes the files, but for those that the caller has taken and marked as closed. */
void store_close(struct store *store);

#endif
