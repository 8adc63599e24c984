/* Pages that an older kernel's pagemap shows as the process's own, though they hold nothing and
 * take no memory. Only the copy tells them apart, and this keeps them out of the process's figures.
 */
#ifndef DUMPER_CAPTURE_PHANTOMS_H
#define DUMPER_CAPTURE_PHANTOMS_H

#include "dumper/image/image.h"
#include "dumper/process/pagemap.h"

/* Linux 6.13 and 6.14 show a guard region as swapped, and it can't be read. Takes such pages out of
 * `pages` and `unreadable`, unless the `swap` bytes that the kernel counts leave no room for them.
 */
void phantoms_drop_guards(struct pages *pages, vec_range *unreadable, uint64_t swap);

/* Makes a mapped image forget the `doubtful` pages that were only read. They are all zeros, and as
 * many as smaps doesn't count as shared. */
void phantoms_drop_zeros(struct image *image, const vec_range *doubtful,
                         const vec_residency *residency);

#endif
