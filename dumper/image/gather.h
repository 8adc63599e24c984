/* Keeping an image within the kernel's limit on mappings.
 *
 * Each extent takes a mapping of ours and of the helper's, and so does each gap between two. The
 * kernel allows 65,530, and a process with 25,000 greenlets has that many separate pages. So the
 * extents that lie closest together are moved into a sparse file, where holes stand for the gaps,
 * and each such group is then one extent. It takes no more room than before. */
#ifndef DUMPER_IMAGE_GATHER_H
#define DUMPER_IMAGE_GATHER_H

#include "dumper/image/image.h"

/* Leaves at most `most` extents, as far as it can. The image's slots have been placed. */
bool gather_extents(struct image *image, size_t most, struct error *error);

#endif
