#include "analyzer/analysis/objects/owners.h"

#include <string.h>

#include "schema/read/holders.h"

static int compare_patterns(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void add_owners(struct snapshot *snapshot, uint32_t holder, vec_patterns *patterns)
{
    AUTO_VEC vec_u32 owners = snapshot_owners(snapshot, holder);
    AUTO_MAP added = {0};
    vec_each (owner, &owners) {
        struct holder_row row;
        if (!snapshot_holder(snapshot, *owner, &row) || map_get(&added, row.route) != NONE)
            continue;
        *map_entry(&added, row.route) = 0;
        vec_push(patterns, routes_text(snapshot->routes, row.route));
    }
    vec_sort(patterns, compare_patterns);
}

const struct path_step *owners_on_path(struct snapshot *snapshot, const struct path *path,
                                       vec_patterns *patterns)
{
    for (size_t i = path->steps.count; i-- > 0;) {
        add_owners(snapshot, snapshot_object(snapshot, path->steps.items[i].object).holder,
                   patterns);
        if (patterns->count > 0)
            return &path->steps.items[i];
    }
    return NULL;
}
