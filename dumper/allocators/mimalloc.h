/* Reading the segments of any copy of mimalloc, given where that copy keeps things. Segments are
 * found by their alignment rather than through the threads' heaps, so those that exited threads
 * have abandoned are read like any other. */
#ifndef DUMPER_ALLOCATORS_MIMALLOC_H
#define DUMPER_ALLOCATORS_MIMALLOC_H

#include "dumper/allocators/block_reader.h"

/* The members are those of struct layout, for the copy in CPython. fields.def says what each is. */
#define MIMALLOC_FIELDS(FIELD)                                                                     \
    FIELD(segment_alignment)                                                                       \
    FIELD(segment_slice_bytes) FIELD(segment_size) FIELD(segment_slice_total)                      \
        FIELD(segment_info_slices) FIELD(segment_slice_entries) FIELD(segment_slices)              \
            FIELD(page_size) FIELD(page_slice_count) FIELD(page_capacity) FIELD(page_used)         \
                FIELD(page_block_size) FIELD(page_free) FIELD(page_local_free)                     \
                    FIELD(page_thread_free) FIELD(page_tag_bit)

#define MIMALLOC_MEMBER(name) int64_t name;

struct mimalloc_layout {
    MIMALLOC_FIELDS(MIMALLOC_MEMBER)
};

/* Records the segment that starts at the address, if one does. */
void mimalloc_read_segment(const struct block_reader *reader, const struct mimalloc_layout *layout,
                           uint64_t address);

#endif
