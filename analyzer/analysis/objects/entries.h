/* A container's entries, with keys beside values, and an instance's attributes. A snapshot has them
 * only as references: a dict's value and then its key, a lru_cache's key and then its result. The
 * caller frees the lists. */
#ifndef ANALYZER_ANALYSIS_OBJECTS_ENTRIES_H
#define ANALYZER_ANALYSIS_OBJECTS_ENTRIES_H

#include "schema/read/objects.h"
#include "schema/read/references.h"

struct container_entry {
    struct label label; /* of the reference to the value; its text lasts as long as the snapshot */
    uint32_t key;       /* NONE where there is no such object, as in a list or a set */
    uint32_t value;
};

typedef VEC(struct container_entry) vec_entries;

/* Its first entries. */
vec_entries entries_first(struct snapshot *snapshot, const struct object_row *container,
                          size_t most);
/* So many, about evenly from its first to its last. It reads few others. */
vec_entries entries_spread(struct snapshot *snapshot, const struct object_row *container,
                           size_t most);
/* Its first attributes, with those in its __dict__. */
vec_entries entries_of_instance(struct snapshot *snapshot, uint32_t object, size_t most);
/* The object itself if it has entries. Otherwise the container that has most of what it retains, as
 * a Queue's deque has; or NONE. */
uint32_t entries_find_container(struct snapshot *snapshot, uint32_t object);

#endif
