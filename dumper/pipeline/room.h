/* How much memory a dump may take, so that neither it nor the target runs out: whether there is
 * enough to start, the budget, and a guard that keeps looking while the dump runs. */
#ifndef DUMPER_PIPELINE_ROOM_H
#define DUMPER_PIPELINE_ROOM_H

#include "common/file.h"
#include "common/parallel.h"
#include "dumper/process/limits.h"
#include "dumper/process/status.h"

/* The least headroom that a dump works in, with all that can be on disk there. `target` is NULL for
 * a core. */
uint64_t room_needed(const struct process_status *target, bool capture_only);
/* The budget for this much headroom. `is_exposed` says that the target would be killed before us.
 */
uint64_t room_usable(uint64_t spare, bool is_exposed);

/* Fails, with the figures and the ways out, if there is less than room_needed. It takes next to no
 * memory itself, so it comes before anything that does. */
bool room_check(const struct limits *limits, const struct process_status *target, bool capture_only,
                struct error *error);

struct room {
    const struct limits *limits;
    uint64_t max_memory;
    _Atomic uint64_t input_bytes; /* the size of a core, for the caller to set */
    struct budget budget;
    bool is_exposed;
    bool is_guarded;
    pthread_t guard;
    sem_t closing;
};

/* Sets the budget and starts the guard. That lowers the budget as the headroom shrinks. If that is
 * not enough, or if the dump is thrashing, it ends the program with a message and status 1, which
 * frees everything at once. The limits and the output are borrowed. `max_memory` caps the budget,
 * unless it is 0. */
void room_open(struct room *room, const struct limits *limits, uint64_t max_memory,
               const struct output *output);
/* Fails if so many bytes of output would be memory, as on tmpfs, and can't be spared. */
bool room_check_output(const struct room *room, const struct output *output, uint64_t bytes,
                       struct error *error);
/* Stops the guard. The budget stays good. A zeroed room may be closed too. */
void room_close(struct room *room);
/* Sets a closed room's budget by the headroom that there is now, and starts the guard again. */
void room_reopen(struct room *room);

#endif
