/* Reading the segments of any copy of mimalloc, given where that copy keeps things. Segments are
 * found by their alignment rather than through the threads' heaps, so those that exited threads
 * have abandoned are read like any other. */
#ifndef DUMPER_ALLOCATORS_MIMALLOC_H
#define DUMPER_ALLOCATORS_MIMALLOC_H

#include "dumper/allocators/block_reader.h"

/* Sizes and offsets, some of which may be ABSENT. cpython/layout/fields.def says what each is,
 * under the same name. */
struct mimalloc_layout {
    int64_t segment_alignment;
    int64_t segment_slice_bytes;
    int64_t segment_size;
    int64_t segment_slice_total;
    int64_t segment_info_slices;
    int64_t segment_slice_entries;
    int64_t segment_slices;
    int64_t page_size;
    int64_t page_slice_count;
    int64_t page_capacity;
    int64_t page_used;
    int64_t page_block_size;
    int64_t page_start;
    int64_t page_free;
    int64_t page_local_free;
    int64_t page_thread_free;
    int64_t page_tag_bit;
};

/* Records the segment that starts at the address, if one does. */
void mimalloc_read_segment(const struct block_reader *reader, const struct mimalloc_layout *layout,
                           uint64_t address);

#endif
