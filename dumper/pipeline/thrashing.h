/* Telling a dump that will never end from one that is slow, by how often it reads its files over.
 * The kernel's read-ahead can be the cause: on some disks a fault reads 8 MiB, and a few of those
 * push all else out of a small cache. So that is turned off first, and the count starts again. It
 * is not off from the start, since reading by the page is several times slower. */
#ifndef DUMPER_PIPELINE_THRASHING_H
#define DUMPER_PIPELINE_THRASHING_H

#include <stdbool.h>
#include <stdint.h>

struct thrashing {
    uint64_t read_before; /* where the count starts */
    uint64_t read_when_advised;
    bool is_by_the_page;
};

/* What this process has read from disks. */
uint64_t thrashing_count_bytes_read(void);
/* To be called again and again while `on_disk` bytes of work exceed the cache, with the count
 * above. It may turn read-ahead off for all of this process's mappings. Returns true if that has
 * not helped. */
bool thrashing_is_hopeless(struct thrashing *thrashing, uint64_t read, uint64_t on_disk);

#endif
