/* The one growable array. A zeroed VEC is empty and ready; set `budget` on those that grow with
 * the target's heap. The macros evaluate `vec` more than once. */
#ifndef COMMON_VEC_H
#define COMMON_VEC_H

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
        struct budget *budget;                                                                     \
    }

typedef VEC(uint32_t) vec_u32;
typedef VEC(uint64_t) vec_u64;

/* `items` comes first, so the address of a VEC is also the address of its block's pointer. */
#define AUTO_VEC CLEANUP(memory_cleanup)

#define vec_item_size(vec) sizeof(__typeof__(*(vec)->items))

/* Makes room for `wanted` items in all. */
#define vec_reserve(vec, wanted)                                                                   \
    ((void)((wanted) > (vec)->capacity &&                                                          \
            ((vec)->items = vec_grow((vec)->budget, (vec)->items, &(vec)->capacity, wanted,        \
                                     vec_item_size(vec)))))

/* The item, which may be a compound literal, must not itself change the array. */
#define vec_push(vec, ...)                                                                         \
    (vec_reserve(vec, (vec)->count + 1), (vec)->items[(vec)->count] = (__VA_ARGS__),               \
     (void)(vec)->count++)

/* Pushes all the items of another. */
#define vec_append(vec, other)                                                                     \
    (vec_reserve(vec, (vec)->count + (other)->count),                                              \
     (void)((other)->count > 0 && memcpy((vec)->items + (vec)->count, (other)->items,              \
                                         (other)->count * vec_item_size(vec))),                    \
     (void)((vec)->count += (other)->count))

#define vec_pop(vec) ((vec)->items[--(vec)->count])
#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

/* Loops with a pointer to each item. The body must not grow the array. */
#define vec_each(item, vec)                                                                        \
    for (__typeof__(*(vec)->items) *item = (vec)->items;                                           \
         (item) != NULL && (item) < (vec)->items + (vec)->count; (item)++)

#define vec_sort(vec, compare)                                                                     \
    vec_sort_items((vec)->budget, (vec)->items, (vec)->count, vec_item_size(vec), compare)

#define vec_free(vec)                                                                              \
    (memory_free((vec)->items), (vec)->items = NULL, (void)((vec)->count = (vec)->capacity = 0))

static inline void *vec_grow(struct budget *budget, void *items, size_t *capacity, size_t wanted,
                             size_t item_size)
{
    *capacity = MAX(wanted, *capacity + *capacity / 2 + 8);
    return memory_resize(budget, items, *capacity, item_size);
}

/* qsort, within a budget and by its workers. The budget may be NULL. */
void vec_sort_items(struct budget *budget, void *items, size_t count, size_t item_size,
                    int (*compare)(const void *, const void *));

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline int compare_u32(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static inline int compare_u64(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

#endif
