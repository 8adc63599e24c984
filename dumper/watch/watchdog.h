/* A process that turns off each watchpoint that has passed its limit, whatever we are doing.
 *
 * A watchpoint on a busy word makes the target a hundred times slower, so one must not stay on
 * while we are stopped. perf can limit an event's hits, but not of one that new threads inherit.
 * The watchdog can't be kept stopped, as a timer continues it, and it dies when we do. */
#ifndef DUMPER_WATCH_WATCHDOG_H
#define DUMPER_WATCH_WATCHDOG_H

#include "dumper/watch/events.h"

/* Returns its process id, or -1 with errno set. */
pid_t watchdog_start(const struct events *events, const struct hit_program *program);
/* Sets *watchdog to 0 if it has ended. */
bool watchdog_is_alive(pid_t *watchdog);
/* It may be 0 or -1. */
void watchdog_end(pid_t watchdog);

#endif
