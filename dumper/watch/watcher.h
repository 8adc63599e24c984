/* A running Python with watchpoints on it, and the time for which it is watched. */
#ifndef DUMPER_WATCH_WATCHER_H
#define DUMPER_WATCH_WATCHER_H

#include "dumper/cpython/python.h"
#include "dumper/process/process.h"
#include "dumper/watch/watchpoints.h"

enum ending {
    ENDING_NONE,
    ENDING_TIME,
    ENDING_SIGNAL,
    ENDING_PROCESS, /* it has ended, or runs another program */
    ENDING_WATCHDOG,
};

struct watcher {
    struct process *process;
    struct python python; /* read as it runs; the copies last until the next wait */
    struct watchpoints watchpoints;
    int waiter;
    int interruption;
    double start; /* on clock_now */
    double end;
    double next_check;
    enum ending ending;
};

#define AUTO_WATCHER CLEANUP(watcher_close) struct watcher

/* Borrows the process and its runtime. The struct must stay where it is, and the caller closes it
 * either way. */
bool watcher_open(struct watcher *watcher, struct process *process, const struct runtime *runtime,
                  struct error *error);
/* The watch lasts so long from now, or until `interruption` is readable. That may be -1. */
void watcher_begin(struct watcher *watcher, double seconds, int interruption);
/* For watchpoints that may take this share of the target's time, and save up to so many seconds.
 * For a short watch that is less, but still enough for so many `traps`. The watch has begun. */
struct allowance watcher_make_purse(const struct watcher *watcher, double share, double saved,
                                    unsigned traps);
/* Waits a few milliseconds at most, or not at all if we are busy, and serves the watchpoints.
 * Returns false when the watch is over, and sets why. */
bool watcher_wait(struct watcher *watcher, bool is_busy);
/* Reads bytes of an object, if they are in memory. */
bool watcher_read(const struct watcher *watcher, uint64_t address, void *bytes, size_t length);
/* The type of the object at an address, or 0 if none is alive there. Sets the first bytes of it. */
uint64_t watcher_read_header(const struct watcher *watcher, uint64_t object,
                             uint8_t header[OBJECT_HEADER_BYTES]);
/* Fails if the watchdog has ended it. */
bool watcher_check(const struct watcher *watcher, struct error *error);
void watcher_close(struct watcher *watcher);

#endif
