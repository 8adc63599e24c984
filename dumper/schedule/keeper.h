/* A job's own process, which makes one dump for the supervisor.
 *
 * A dump on a trigger can't be made again, so its process only copies and then keeps the copy, on
 * disk and with no more than the usual OOM score. Each try at decoding it is in a child, which may
 * give up or be killed at no loss. */
#ifndef DUMPER_SCHEDULE_KEEPER_H
#define DUMPER_SCHEDULE_KEEPER_H

#include "dumper/process/statm.h"
#include "dumper/schedule/schedule.h"

/* What it tells the supervisor, as one packet. Any byte that comes back means: decode now. */
struct report {
    enum report_kind {
        REPORT_COPIED, /* and if `decoder` is 0, it waits for that word */
        REPORT_DECODING,
        REPORT_POSTPONED, /* the decoder has failed or died; it waits again */
    } kind;
    pid_t decoder;
    struct reading copy;
    double paused;
};

/* Its exit status. EXIT_FAILED is that of a process that gave up for want of memory. */
enum {
    KEEPER_FAILED = 10, /* and has said why */
    KEEPER_TOO_LATE,    /* the process, or its interpreter, was gone before it could be copied */
};

struct keeper_input {
    const struct schedule *schedule;
    struct turn turn; /* without its proxy and keeper */
    bool is_triggered;
    int pauses;  /* the socket of proxy.h */
    int reports; /* one for packets */
};

_Noreturn void keeper_run(struct keeper_input input);

#endif
