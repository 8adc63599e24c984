/* Gives equal byte strings equal ids, counted from 0. It serves for text and for small records
 * without padding. A zeroed table is empty and ready. */
#ifndef COMMON_INTERN_H
#define COMMON_INTERN_H

#include "common/map.h"
#include "common/vec.h"

struct intern_table {
    VEC(char) bytes; /* the entries, each followed by a NUL */
    vec_u64 starts;
    struct map ids;
};

void intern_init(struct intern_table *table, struct budget *budget);
/* `bytes` must not point into the table. */
uint32_t intern_bytes(struct intern_table *table, const void *bytes, size_t length);
uint32_t intern_string(struct intern_table *table, const char *string);
/* Returns NONE for bytes that are not in the table. */
uint32_t intern_find(const struct intern_table *table, const void *bytes, size_t length);

/* The entry, NUL-terminated and unaligned. The pointer is good until the next entry is added. */
const char *intern_text(const struct intern_table *table, uint32_t id);
size_t intern_length(const struct intern_table *table, uint32_t id);
/* Copies a record out of the table. */
void intern_read(const struct intern_table *table, uint32_t id, void *record);
void intern_free(struct intern_table *table);

static inline uint32_t intern_count(const struct intern_table *table)
{
    return (uint32_t)table->starts.count;
}

#endif
