/* Copying a process again, because bulk data that was left out has turned out to matter. The second
 * and third copies add the pages that were missed, the fourth the whole stretches around them, and
 * the fifth everything. Everything is copied sooner if the copies in vain come to more than the
 * bulk data. So all of them together are at most about twice a whole one. */
#ifndef DUMPER_PIPELINE_RETAKE_H
#define DUMPER_PIPELINE_RETAKE_H

#include "dumper/image/image.h"
#include "dumper/process/process.h"
#include "schema/facts.h"

/* It is ready with all but `process` zeroed. */
struct retake {
    const struct process *process; /* NULL where all is copied from the start */
    bool is_too_late;              /* its moment can't be had again */
    unsigned count;
    uint64_t in_vain; /* the bytes of the copies so far */
    vec_range wanted;
    bool is_due;
    struct text obstacle; /* why a copy that was due can't be made; otherwise empty */
};

/* For capture_request: what the next copy must have. That copy is then no longer due. */
const vec_range *retake_begin(struct retake *retake);
/* Returns `is_due`, which it sets if any of the image's bulk data has been missed. */
bool retake_check(struct retake *retake, const struct image *image);
/* Notes that the copy which was due has failed. The image before it has to do. */
void retake_note_failure(struct retake *retake, const struct error *error);
/* Notes that some bulk data was gone before it could be looked through. That is harmless if the
 * process has freed it, and lives on. */
void retake_note_unchecked(struct retake *retake);
bool retake_is_hindered(const struct retake *retake);
/* Marks the snapshot as partial if a copy was due that can't be made. */
void retake_describe(const struct retake *retake, struct facts *facts);
void retake_free(struct retake *retake);

#endif
