/* The categories of the ledger, among which a process's resident bytes are divided. */
#ifndef SCHEMA_CATEGORY_H
#define SCHEMA_CATEGORY_H

/* In the order of the ledger's rows. A snapshot has their names, so the numbers may change. */
enum category {
    CATEGORY_OBJECTS,
    CATEGORY_POOL_OTHER,
    CATEGORY_POOL_FREE,
    CATEGORY_MALLOC_OTHER,
    CATEGORY_MALLOC_FREE,
    CATEGORY_OTHER_MALLOC,
    CATEGORY_TRACEMALLOC,
    CATEGORY_STACKS,
    CATEGORY_FILES,
    CATEGORY_ANONYMOUS,
    CATEGORY_UNEXPLAINED,
    CATEGORY_COUNT,
};

enum category_trait {
    CATEGORY_IS_OPTIONAL = 1, /* it has no row where it has no bytes */
    CATEGORY_IS_ITEMIZED = 2, /* the snapshot lists the mappings that make it up */
    CATEGORY_IS_IN_USE = 4,   /* it is neither free, nor pages that the kernel can drop */
};

struct category_description {
    const char *name;
    unsigned traits;
    const char *meaning;
    const char *remedy; /* NULL where there is no usual one */
};

extern const struct category_description category_table[CATEGORY_COUNT];

/* Returns CATEGORY_COUNT for a name that is none of theirs. */
enum category category_named(const char *name);

#endif
