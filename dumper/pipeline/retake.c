#include "dumper/pipeline/retake.h"

#include "dumper/image/bulk.h"

/* A missed page is often an allocator's header, and the block that it tells of is read next. */
#define LOOK_AHEAD (128 * KIB)

/* By how many retakes there have been. Two add pages: records lead to blocks, and those to objects.
 */
enum {
    WITH_STRETCHES = 3,
    WITH_ALL
};

const vec_range *retake_begin(struct retake *retake)
{
    retake->is_due = false;
    return retake->process != NULL && retake->count < WITH_ALL ? &retake->wanted : NULL;
}

bool retake_check(struct retake *retake, const struct image *image)
{
    if (retake->is_due || retake->is_too_late)
        return retake->is_due;
    AUTO_VEC vec_range missed = {0};
    bulk_list_missed(image, &missed);
    if (missed.count == 0)
        return false;
    retake->is_too_late = !process_is_alive(retake->process);
    retake->is_due = !retake->is_too_late;
    retake->count++;
    vec_each (range, &missed)
        vec_push(&retake->wanted, retake->count < WITH_STRETCHES
                                      ? (struct range){range->start, range->end + LOOK_AHEAD}
                                      : *ranges_find(&image->bulk, range->start));
    ranges_normalize(&retake->wanted);
    return retake->is_due;
}

void retake_note_unchecked(struct retake *retake)
{
    retake->is_too_late = !process_is_alive(retake->process);
}

void retake_describe(const struct retake *retake, struct facts *facts)
{
    if (retake->is_too_late)
        facts_note_partial(facts, "Memory that looked like bulk data was left out of the copy, and "
                                  "the process ended before the part that matters could be read.");
}

void retake_free(struct retake *retake)
{
    vec_free(&retake->wanted);
}
