#include "schema/read/references.h"

#include "schema/read/database.h"

#define SELECT_REFERENCES(index)                                                                   \
    "SELECT e.src, e.dst, e.form, e.ord, coalesce(e.label, e.ord), s.text FROM edge AS e " index   \
    " LEFT JOIN string AS s ON s.id = e.label "
/* In `dict_owners`, where NONE is a dict that has not been asked about. */
#define NO_OWNER SNAPSHOT_MAX_OBJECTS
#define SELECT_ROOTS "SELECT object, kind, label FROM root "

bool references_next(struct reference_cursor *cursor, struct reference_row *reference)
{
    struct query *query = &cursor->query;
    if (!query_next(query))
        return false;
    uint8_t form = (uint8_t)query_integer(query, 2);
    *reference = (struct reference_row){
        .source = query_object(query, 0),
        .target = query_object(query, 1),
        .ord = query_integer(query, 3),
        .kind = edge_kind_of(form),
        .label = {.form = label_form_of(form), .text = "", .function = ""},
    };
    struct label *label = &reference->label;
    if (label->form >= LABEL_FORM_COUNT)
        query_damaged(query, "a reference is malformed");
    label->number = (uint32_t)query_integer(query, label_is_index(label->form) ? 4 : 3);
    if (!label_is_index(label->form))
        label->text = query_text(query, 5);
    if (label->form == LABEL_LOCAL)
        label->function = snapshot_object(query->snapshot, reference->source).detail.name;
    return !query->done;
}

struct reference_cursor snapshot_references(struct snapshot *snapshot)
{
    static const char sql[] = SELECT_REFERENCES("") "ORDER BY e.src, e.ord";
    return (struct reference_cursor){query_open(snapshot, sql)};
}

struct reference_cursor snapshot_references_from(struct snapshot *snapshot, uint32_t source)
{
    static const char sql[] = SELECT_REFERENCES("") "WHERE e.src = ?1 ORDER BY e.ord";
    return (struct reference_cursor){query_with(snapshot, sql, source)};
}

struct reference_cursor snapshot_reference_number(struct snapshot *snapshot, uint32_t source,
                                                  int64_t ord)
{
    static const char sql[] = SELECT_REFERENCES("") "WHERE e.src = ?1 AND e.ord = ?2";
    return (struct reference_cursor){query_with(snapshot, sql, source, ord)};
}

struct reference_cursor snapshot_references_onwards(struct snapshot *snapshot, uint32_t source,
                                                    int64_t ord)
{
    static const char sql[] =
        SELECT_REFERENCES("") "WHERE e.src = ?1 AND e.ord >= ?2 ORDER BY e.ord";
    return (struct reference_cursor){query_with(snapshot, sql, source, ord)};
}

int64_t snapshot_count_references_from(struct snapshot *snapshot, uint32_t source)
{
    AUTO_QUERY query = query_with(snapshot, "SELECT max(ord) + 1 FROM edge WHERE src = ?1", source);
    return query_next(&query) ? query_amount(&query, 0) : 0;
}

struct reference_cursor snapshot_references_by_size(struct snapshot *snapshot, uint32_t source)
{
    static const char sql[] =
        SELECT_REFERENCES("") "JOIN object AS o ON o.id = e.dst " JOIN_NATIVE
                              "WHERE e.src = ?1 ORDER BY " WEIGHT " DESC, e.ord";
    return (struct reference_cursor){query_with(snapshot, sql, source)};
}

struct reference_cursor snapshot_references_with_dict(struct snapshot *snapshot, uint32_t source,
                                                      size_t most)
{
    static const char sql[] =
        SELECT_REFERENCES("") "WHERE e.src IN (SELECT ?1 UNION ALL SELECT dst FROM edge "
                              "WHERE src = ?1 AND ord < ?2 AND form >> ?3 = ?4) LIMIT ?2";
    return (struct reference_cursor){
        query_with(snapshot, sql, source, (int64_t)most, EDGE_KIND_BITS, LABEL_NAMESPACE)};
}

struct reference_cursor snapshot_references_to(struct snapshot *snapshot, uint32_t target)
{
    static const char sql[] = SELECT_REFERENCES("") "WHERE e.dst = ?1";
    return (struct reference_cursor){query_with(snapshot, sql, target)};
}

bool snapshot_reference_between(struct snapshot *snapshot, uint32_t source, uint32_t target,
                                struct reference_row *reference)
{
    /* By the primary key, this would walk all the references of a big container. */
    static const char sql[] = SELECT_REFERENCES(
        "INDEXED BY edge_by_dst") "WHERE e.dst = ?2 AND e.src = ?1 ORDER BY e.ord";
    AUTO_CURSOR struct reference_cursor cursor = {query_with(snapshot, sql, source, target)};
    bool found = false;
    for (struct reference_row candidate; references_next(&cursor, &candidate);) {
        bool is_name = candidate.kind == EDGE_STRONG && candidate.label.form == LABEL_ATTRIBUTE;
        bool is_better = !found || (reference->kind == EDGE_GUESSED
                                        ? candidate.kind != EDGE_GUESSED
                                        : is_name && label_is_better_name(candidate.label.text,
                                                                          reference->label.text));
        if (candidate.kind == EDGE_WEAK || !is_better)
            continue;
        *reference = candidate;
        reference->label.text = database_keep(snapshot->database, candidate.label.text);
        found = true;
        if (candidate.kind != EDGE_GUESSED &&
            !(is_name && label_is_better_name("", reference->label.text)))
            break;
    }
    return found;
}

uint32_t snapshot_dict_owner(struct snapshot *snapshot, uint32_t dict)
{
    uint32_t known = map_get(&snapshot->database->dict_owners, dict);
    if (known != NONE)
        return known != NO_OWNER ? known : NONE;
    AUTO_QUERY query =
        query_with(snapshot, "SELECT src FROM edge WHERE dst = ?1 AND form >> ?2 = ?3", dict,
                   EDGE_KIND_BITS, LABEL_NAMESPACE);
    uint32_t owner = query_next(&query) ? query_object(&query, 0) : NONE;
    *map_entry(&snapshot->database->dict_owners, dict) = owner != NONE ? owner : NO_OWNER;
    return owner;
}

uint32_t snapshot_attribute(struct snapshot *snapshot, uint32_t object, const char *name)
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
        "ON s.id = e.label WHERE e.form >> ?3 = ?5 AND s.text = ?6",
        object, MOST_ATTRIBUTES, EDGE_KIND_BITS, LABEL_NAMESPACE, LABEL_ATTRIBUTE);
    query_bind_text(&query, 6, name);
    return query_next(&query) ? query_object(&query, 0) : NONE;
}

uint64_t snapshot_count_references(struct snapshot *snapshot, uint32_t *counts)
{
    uint64_t sum = 0;
    AUTO_QUERY query =
        query_open(snapshot, "SELECT src, count(*) FROM edge NOT INDEXED GROUP BY src");
    for (uint32_t id; query_next(&query) && (id = query_object(&query, 0)) != NONE;) {
        counts[id] += (uint32_t)query_integer(&query, 1);
        sum += (uint64_t)query_integer(&query, 1);
    }
    return sum;
}

struct edge_cursor snapshot_edges(struct snapshot *snapshot, uint32_t first, uint32_t last)
{
    static const char sql[] =
        "SELECT src, dst, form FROM edge WHERE src BETWEEN ?1 AND ?2 ORDER BY src";
    return (struct edge_cursor){query_with(snapshot, sql, first, last)};
}

bool edges_next(struct edge_cursor *cursor, struct edge_row *edge)
{
    struct query *query = &cursor->query;
    if (query_next(query))
        *edge = (struct edge_row){query_object(query, 0), query_object(query, 1),
                                  (uint8_t)query_integer(query, 2)};
    return !query->done;
}

struct root_cursor snapshot_roots(struct snapshot *snapshot, enum root_kind last)
{
    return (struct root_cursor){query_with(snapshot, SELECT_ROOTS "WHERE kind <= ?1", last)};
}

struct root_cursor snapshot_roots_of(struct snapshot *snapshot, uint32_t object)
{
    return (struct root_cursor){
        query_with(snapshot, SELECT_ROOTS "WHERE object = ?1 ORDER BY ord", object)};
}

bool roots_next(struct root_cursor *cursor, struct root_row *root)
{
    struct query *query = &cursor->query;
    if (!query_next(query))
        return false;
    uint64_t kind = (uint64_t)query_integer(query, 1);
    *root = (struct root_row){
        query_object(query, 0), (enum root_kind)MIN(kind, ROOT_EXTERNAL),
        query->snapshot->database->reader->root_route(query->snapshot, query_integer(query, 2))};
    return !query->done && root->route != NONE;
}
