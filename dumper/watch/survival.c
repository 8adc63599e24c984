#include "dumper/watch/survival.h"

#define MOST_SAMPLES 40000
#define MOST_SITES 100000
/* A site's samples are believed together if no more than one in so many is lost. */
#define BIRTHS_PER_LOSS 5
/* The chance that is given to a site of which nothing is known. */
#define UNKNOWN_PROMISE 0.3
/* And to a sample that has outlived several later ones of its site, as when a line keeps one of
 * every hundred things that it makes. */
#define OUTLIVING_PROMISE 0.5
#define OUTLIVED 3

static struct site *site_of(const struct survival *survival, const struct newborn *sample)
{
    return &survival->sites.items[sample->site];
}

static void drop_the_lost(struct survival *survival)
{
    size_t count = 0;
    map_clear(&survival->sample_at);
    vec_each (sample, &survival->samples) {
        if (sample->is_lost)
            continue;
        *map_entry(&survival->sample_at, sample->object) = (uint32_t)count;
        survival->samples.items[count++] = *sample;
    }
    survival->samples.count = count;
    survival->lost = 0;
}

struct newborn *survival_find(const struct survival *survival, uint64_t object)
{
    const uint32_t index = map_get(&survival->sample_at, object);
    return index != NONE && !survival->samples.items[index].is_lost
               ? &survival->samples.items[index]
               : NULL;
}

struct newborn *survival_note_birth(struct survival *survival, uint64_t object, uint64_t site,
                                    double time)
{
    survival_note_loss(survival, survival_find(survival, object), time);
    if (survival->lost > survival->samples.count / 2 + 1000)
        drop_the_lost(survival);
    if (survival->samples.count - survival->lost >= MOST_SAMPLES ||
        (survival->sites.count == MOST_SITES && map_get(&survival->site_of, site) == NONE))
        return NULL;
    uint32_t *index = map_entry(&survival->site_of, site);
    if (*index == NONE) {
        *index = (uint32_t)survival->sites.count;
        vec_push(&survival->sites, (struct site){.stack = NONE});
    }
    *map_entry(&survival->sample_at, object) = (uint32_t)survival->samples.count;
    vec_push(&survival->samples,
             (struct newborn){object, .site = *index,
                              .number = ++survival->sites.items[*index].births, .born = time,
                              .followed_until = time, .is_followed = true});
    return vec_last(&survival->samples);
}

void survival_note_loss(struct survival *survival, struct newborn *sample, double time)
{
    if (sample == NULL || sample->is_lost)
        return;
    struct site *site = site_of(survival, sample);
    site->losses++;
    site->lasting -= sample->is_lasting;
    site->youngest = MAX(site->youngest, sample->number);
    if (sample->is_followed || survival_is_proven(survival, sample))
        site->longest_life = MAX(site->longest_life, time - sample->born);
    sample->is_lost = true;
    survival->lost++;
}

void survival_note_death(struct survival *survival, struct newborn *sample, double time)
{
    if (sample == NULL || sample->born >= time)
        return;
    site_of(survival, sample)->refuted++;
    sample->is_followed = true;
    survival_note_loss(survival, sample, time);
}

void survival_note_followed(struct survival *survival, struct newborn *sample, double time)
{
    struct site *site = site_of(survival, sample);
    sample->followed_until = time;
    site->longest_proof = MAX(site->longest_proof, time - sample->born);
}

void survival_note_lasting(struct survival *survival, struct newborn *sample)
{
    site_of(survival, sample)->lasting += !sample->is_lasting;
    sample->is_lasting = true;
}

/* Where some have died at an age, to reach that age is no proof. */
static double proof_needed(const struct site *site)
{
    return MAX(PROOF_SECONDS, 2 * site->longest_life);
}

double survival_promise(const struct survival *survival, const struct newborn *sample)
{
    const struct site *site = site_of(survival, sample);
    double chance = (site->lasting + UNKNOWN_PROMISE) / (site->lasting + site->losses + 1.0);
    if (site->youngest >= sample->number + OUTLIVED)
        chance = MAX(chance, OUTLIVING_PROMISE);
    const double discount = 1 + site->refuted + site->longest_proof / proof_needed(site);
    return chance / (discount * discount);
}

bool survival_is_proven(const struct survival *survival, const struct newborn *sample)
{
    const bool is_to_end = survival->end > 0 && sample->followed_until >= survival->end;
    return sample->followed_until - sample->born >=
           (is_to_end ? PROOF_SECONDS : proof_needed(site_of(survival, sample)));
}

bool survival_is_believed(const struct survival *survival, const struct newborn *sample)
{
    const struct site *site = site_of(survival, sample);
    const bool is_trusted = site->longest_proof >= proof_needed(site) && site->refuted == 0 &&
                            site->losses * BIRTHS_PER_LOSS <= site->births;
    return !sample->is_lost && (is_trusted || survival_is_proven(survival, sample));
}

void survival_free(struct survival *survival)
{
    vec_free(&survival->sites);
    map_free(&survival->site_of);
    vec_free(&survival->samples);
    map_free(&survival->sample_at);
}
