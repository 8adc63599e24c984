/* The file that a process's memory is copied into: a memfd while the budget lasts, and an unlinked
 * file on disk otherwise. It is made ready before the pause, because faulting in a page takes
 * several times as long as copying one. */
#ifndef DUMPER_CAPTURE_STORE_H
#define DUMPER_CAPTURE_STORE_H

#include "dumper/capture/process.h"

struct store {
    int fd;
    uint8_t *memory; /* the memfd, mapped; NULL on disk */
    uint64_t length;
    struct budget *budget;
    uint64_t reserved;
};

/* A range of the process's memory, and where in the store it goes. */
struct transfer {
    uint64_t address;
    uint64_t length;
    uint64_t offset;
};

typedef VEC(struct transfer) vec_transfer;

enum store_result {
    STORE_COPIED,
    STORE_LATE,       /* the deadline passed */
    STORE_NO_PROCESS, /* the process has exited */
    STORE_FAILED,     /* the store could not be written; errno says why */
};

#define STORE_CLOSED ((struct store){.fd = -1})

bool store_open(struct store *store, uint64_t length, struct budget *budget, struct error *error);
/* Makes the store at least this long. Returns false with errno set. */
bool store_extend(struct store *store, uint64_t length);
/* Copies on two cores. Pages that can't be read are left as zeros, and counted in *unreadable. */
enum store_result store_copy(const struct store *store, pid_t reader, const vec_transfer *transfers,
                             double deadline, uint64_t *unreadable);
void store_close(struct store *store);

#endif
