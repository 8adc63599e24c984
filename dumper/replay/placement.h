/* Where the helper lives. It shares its address space with the image, so it goes where the target
 * had nothing. */
#ifndef DUMPER_REPLAY_PLACEMENT_H
#define DUMPER_REPLAY_PLACEMENT_H

#include "dumper/target/ranges.h"

/* The start of the lowest window that none of the sorted spans reaches into. Low, because a kernel
 * may have only 39 address bits, and puts the helper's first stack at the top. */
uint64_t placement_find_window(const vec_range *spans);

/* Returns a file in memory that has the helper's program, to be loaded at `base`; or -1. */
int placement_open_program(uint64_t base);

#endif
