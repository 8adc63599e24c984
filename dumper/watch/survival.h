/* Which of the objects whose births were seen are still the ones at their addresses. It is only
 * bookkeeping.
 *
 * An address is soon used again, and most often by an object of the same type and size. So what a
 * line that only churns has made ends up looking like what a leak holds, down to its bytes. A
 * sample is therefore believed only if it was *followed*, with no gap from its birth, for a good
 * while: by the burst, which sees every other birth at its address, and then by a *trial*, a
 * watchpoint on its reference count. Few can have a trial. The others of a site are believed with
 * those, if nearly all of them seem to last. */
#ifndef DUMPER_WATCH_SURVIVAL_H
#define DUMPER_WATCH_SURVIVAL_H

#include "common/map.h"
#include "common/vec.h"

/* A request's objects are gone by then. */
#define PROOF_SECONDS 0.25

/* One stack, and one place in the interpreter's own code. */
struct site {
    uint32_t stack; /* NONE until it is needed */
    uint32_t births;
    uint32_t losses;      /* samples that died, or changed */
    uint32_t lasting;     /* those that have seemed the same at a later look, and still do */
    uint32_t youngest;    /* the highest number of a sample that is lost */
    uint32_t refuted;     /* trials that ended in death */
    double longest_life;  /* of a sample that died while it was followed */
    double longest_proof; /* for which one that has not was followed */
};

struct newborn {
    uint64_t object;
    uint64_t type; /* 0 until it has been read */
    uint64_t fingerprint;
    uint32_t site;
    uint32_t number; /* among its site's */
    uint32_t frames; /* for the caller: where its raw stack is */
    uint32_t depth;
    double born;
    double followed_until;
    double next_look;
    bool is_followed; /* still */
    bool is_lasting;
    bool is_lost;
};

/* A zeroed one is empty and ready. Pointers into it are good until the next birth. */
struct survival {
    VEC(struct site) sites;
    struct map site_of;
    VEC(struct newborn) samples;
    struct map sample_at;
    size_t lost;
    double end; /* of the watch, once that has come */
};

/* Adds a sample that is being followed, in place of any other at its address. `site` is any hash.
 * Returns NULL if there are too many. */
struct newborn *survival_note_birth(struct survival *survival, uint64_t object, uint64_t site,
                                    double time);
/* The sample at an address, or NULL. */
struct newborn *survival_find(const struct survival *survival, uint64_t object);
/* It has died by that time, or is no longer known by its fingerprint. It may be NULL. */
void survival_note_loss(struct survival *survival, struct newborn *sample, double time);
/* Its trial has seen it die. It may be NULL. */
void survival_note_death(struct survival *survival, struct newborn *sample, double time);
/* It has been followed until that time, and is alive. */
void survival_note_followed(struct survival *survival, struct newborn *sample, double time);
void survival_note_lasting(struct survival *survival, struct newborn *sample);
/* How much a trial of a sample is worth, from 0 to 1: it is likely to last, and its site unproven.
 */
double survival_promise(const struct survival *survival, const struct newborn *sample);
/* True if it has been followed for long enough to be believed, or for a while and to the end. */
bool survival_is_proven(const struct survival *survival, const struct newborn *sample);
bool survival_is_believed(const struct survival *survival, const struct newborn *sample);
void survival_free(struct survival *survival);

#endif
