#include "analyzer/holders/place.h"

/* A decorator's object stands for the function that it has as __wrapped__. */
static struct detail wrapped_place(struct snapshot *snapshot, uint32_t object)
{
    /* A container's attributes come before or after all its items. */
    enum {
        MOST_ATTRIBUTES = 64
    };
    AUTO_QUERY query = query_with(
        snapshot,
        "WITH own AS (SELECT * FROM edge WHERE src = ?1 AND ord < ?2 UNION ALL "
        "SELECT * FROM (SELECT * FROM edge WHERE src = ?1 ORDER BY ord DESC LIMIT ?2)) "
        "SELECT e.dst FROM (SELECT * FROM own UNION ALL SELECT * FROM edge WHERE ord < ?2 AND "
        "src IN (SELECT dst FROM own WHERE form >> ?3 = ?4)) AS e CROSS JOIN string AS s "
        "ON s.id = e.label WHERE e.form >> ?3 = ?5 AND s.text = '__wrapped__'",
        object, MOST_ATTRIBUTES, EDGE_KIND_BITS, LABEL_NAMESPACE, LABEL_ATTRIBUTE);
    return query_next(&query) ? object_get(snapshot, query_object(&query, 0)).detail
                              : (struct detail){"", "", 0};
}

struct detail holder_place(const struct holder_tree *tree, uint32_t index)
{
    const struct holder *holder = &tree->holders.items[index];
    if (holder->flags & HOLDER_GARBAGE)
        return (struct detail){"", "", 0};
    struct detail own =
        holder->detail.line > 0 ? holder->detail : wrapped_place(tree->last, holder->example);
    if (own.line > 0)
        return own;
    while (*holder->variable.file == '\0' && holder->detail.line <= 0 && holder->parent != NONE)
        holder = &tree->holders.items[holder->parent];
    return holder->detail.line > 0 ? holder->detail : holder->variable;
}
