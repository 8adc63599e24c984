/* The BPF program of bpf/hits.c, loaded into the kernel. Nothing is pinned: it goes with our
 * descriptors. */
#ifndef DUMPER_WATCH_PROGRAM_H
#define DUMPER_WATCH_PROGRAM_H

#include "common/error.h"
#include "dumper/watch/bpf/protocol.h"

/* Takes a record, which starts with a struct hit and is good for the call. */
typedef void hit_taker(void *context, const struct hit *hit);

struct hit_program {
    struct bpf_object *object;
    struct ring_buffer *ring;
    int fd;
    int records_fd;
    int stackless_fd;
    volatile struct board *board; /* shared with the program, and with our forks */
    hit_taker *take;
    void *context;
};

/* Otherwise libbpf, and through it the kernel, tell on stderr why a program is not loaded. */
void hit_program_keep_quiet(void);
/* Fails with the cause and remedy without the rights, or on a kernel that lacks something. It must
 * stay where it is, and the caller closes it either way. */
bool hit_program_open(struct hit_program *program, struct error *error);
/* A new descriptor for hit_program_wait, or -1. That waits for a wake-up of protocol.h's, and not
 * just for there to be records. */
int hit_program_open_waiter(const struct hit_program *program);
void hit_program_wait(int waiter, int milliseconds);
/* Hands over the records that are there. */
void hit_program_drain(struct hit_program *program, hit_taker *take, void *context);
/* From now on, births that trap at this place are sent without their stacks. */
void hit_program_omit_stacks(const struct hit_program *program, uint64_t place);
void hit_program_close(struct hit_program *program);

/* These set the error, for a refusal with this errno and for what the machine lacks. */
bool watch_refused(int code, const char *call, struct error *error);
#define watch_impossible(error, ...) error_set(error, "cannot watch a process: " __VA_ARGS__)

#endif
