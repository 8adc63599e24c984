/* Reading a core whose pages are smaller than ours.
 *
 * An extent is mapped, so it must be whole pages of this kernel's, both in memory and in its file.
 * Those of a core from a machine with 4 KiB pages are not, on one with 16 or 64. Then the image is
 * copied into a new file, in pieces that are. */
#ifndef DUMPER_IMAGE_REALIGN_H
#define DUMPER_IMAGE_REALIGN_H

#include "dumper/image/image.h"

/* Leaves extents that are aligned to `page`, and read as before. It does nothing where they already
 * are. The image's `data` is complete. */
bool realign_extents(struct image *image, uint64_t page, struct error *error);

#endif
