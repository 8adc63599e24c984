/* Short names, for drawings that show a path's start elsewhere. */
#ifndef ANALYZER_HOLDERS_HOP_H
#define ANALYZER_HOLDERS_HOP_H

#include <string.h>

#include "analyzer/holders/tree.h"

/* What `path` adds to `above`, or all of it if it doesn't go on from there. */
static inline const char *hop_after(const char *path, const char *above)
{
    size_t length = strlen(above);
    bool continues = string_starts_with(path, above) && strspn(path + length, ".[(") > 0;
    return continues ? path + length : path;
}

static inline const char *holder_hop(const struct holder_tree *tree, uint32_t index)
{
    const struct holder *holder = &tree->holders.items[index];
    return hop_after(holder->path,
                     holder->parent != NONE ? tree->holders.items[holder->parent].path : "");
}

#endif
