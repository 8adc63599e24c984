#include "dumper/pipeline/retake.h"

#include "dumper/image/bulk.h"

/* A missed page is often an allocator's header, and the block that it tells of is read next. */
#define LOOK_AHEAD (128 * KIB)

/* By the number of retakes. Two add pages, as records lead to blocks, and those to objects. */
enum {
    WITH_STRETCHES = 3,
    WITH_ALL
};

const vec_range *retake_begin(struct retake *retake)
{
    retake->is_due = false;
    return retake->process != NULL && retake->count < WITH_ALL ? &retake->wanted : NULL;
}

bool retake_is_hindered(const struct retake *retake)
{
    return text_length(&retake->obstacle) > 0;
}

static bool note_if_ended(struct retake *retake)
{
    if (!retake_is_hindered(retake) && retake->is_too_late)
        text_append(&retake->obstacle, "the moment had passed before that could be read");
    if (!retake_is_hindered(retake) && !process_is_alive(retake->process))
        text_append(&retake->obstacle, "the process ended before that could be read");
    return retake_is_hindered(retake);
}

bool retake_check(struct retake *retake, const struct image *image)
{
    if (retake->is_due || retake_is_hindered(retake))
        return retake->is_due;
    AUTO_VEC vec_range missed = {0};
    bulk_list_missed(image, &missed);
    if (missed.count == 0 || note_if_ended(retake))
        return false;
    uint64_t bulk = ranges_length(&image->bulk);
    retake->in_vain += ranges_length(&image->written) - bulk;
    retake->count = retake->in_vain > bulk ? WITH_ALL : retake->count + 1;
    vec_each (range, &missed)
        vec_push(&retake->wanted, retake->count < WITH_STRETCHES
                                      ? (struct range){range->start, range->end + LOOK_AHEAD}
                                      : *ranges_find(&image->bulk, range->start));
    ranges_normalize(&retake->wanted);
    retake->is_due = true;
    return true;
}

void retake_note_failure(struct retake *retake, const struct error *error)
{
    if (!note_if_ended(retake))
        text_printf(&retake->obstacle, "another copy failed: %s", error->cause);
}

void retake_note_unchecked(struct retake *retake)
{
    note_if_ended(retake);
}

void retake_describe(const struct retake *retake, struct facts *facts)
{
    if (retake_is_hindered(retake))
        facts_note_partial(facts,
                           "Memory that looked like bulk data was left out of the copy. A part of "
                           "it may matter, and %s. --copy-all leaves nothing out.",
                           text_string(&retake->obstacle));
}

void retake_free(struct retake *retake)
{
    vec_free(&retake->wanted);
    text_free(&retake->obstacle);
}
