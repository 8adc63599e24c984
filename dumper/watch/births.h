/* Seeing objects being made. Whoever makes one asks whether it is to be traced, even where that
 * code is inlined or takes from a free list. So a watchpoint on that word traps at every birth, and
 * the call that would follow tells which register has the object. */
#ifndef DUMPER_WATCH_BIRTHS_H
#define DUMPER_WATCH_BIRTHS_H

#include "dumper/arch/machine_code.h"
#include "dumper/watch/watcher.h"

struct birth_place {
    struct formula arguments[2];
    bool has_no_stacks;
};

struct births {
    struct watcher *watcher;
    uint64_t word; /* 0 if it could not be found */
    struct map place_of;
    VEC(struct birth_place) places;
};

enum birth_event {
    EVENT_UNKNOWN,
    EVENT_BIRTH,
    EVENT_DEATH, /* from 3.13 */
};

/* Finds the word. It borrows the watcher. */
struct births births_find(struct watcher *watcher);
/* What a hit on the word was for, and for which object. */
enum birth_event births_read(struct births *births, const struct birth_hit *hit, uint64_t *object);
/* A hash of an object's first bytes, less those that change while it stays the same; or 0 if none
 * is alive there. It tells of values, so it must not be stored. Sets the type. */
uint64_t births_fingerprint(const struct watcher *watcher, uint64_t object, uint64_t *type);
void births_free(struct births *births);

#endif
