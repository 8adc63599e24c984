#include "analyzer/heap/walk.h"

#include <ctype.h>
#include <string.h>

/* An object, and how much of the text leads to it. */
struct position {
    uint32_t object;
    uint32_t offset;
};

struct walker {
    struct snapshot *snapshot;
    const char *text;
    VEC(struct position) pending;
    struct map seen;
    struct text hop;
    struct walk result;
};

uint32_t walk_address(struct snapshot *snapshot, uint64_t address)
{
    AUTO_QUERY query =
        query_with(snapshot, "SELECT id FROM object WHERE address = ?1", (int64_t)address);
    return query_next(&query) ? query_object(&query, 0) : NONE;
}

static void arrive(struct walker *walker, uint32_t object, size_t offset)
{
    uint32_t *seen = map_entry(&walker->seen, (uint64_t)offset << 32 | object);
    if (object == NONE || *seen != NONE)
        return;
    *seen = 1;
    if (walker->text[offset] == '\0')
        vec_push(&walker->result.matches, object);
    else
        vec_push(&walker->pending, (struct position){object, (uint32_t)offset});
    if (offset > walker->result.followed) {
        walker->result.followed = offset;
        walker->result.last = object;
    }
}

/* Arrives at `object` if the text at `offset` starts with the whole of `hop`. */
static bool try_hop(struct walker *walker, size_t offset, const char *hop, uint32_t object)
{
    size_t length = strlen(hop);
    const char *rest = walker->text + offset;
    if (length == 0 || strncmp(rest, hop, length) != 0 || strchr(".[", rest[length]) == NULL)
        return false;
    arrive(walker, object, offset + length);
    return true;
}

static bool try_references(struct walker *walker, struct position at, struct query *query)
{
    bool found = false;
    AUTO_VEC vec_u32 namespaces = {0};
    while (query_next(query)) {
        struct reference reference = reference_read(query);
        if (reference.label.form == LABEL_NAMESPACE)
            vec_push(&namespaces, reference.target);
        text_truncate(&walker->hop, 0);
        label_append_path(&walker->hop, &reference.label);
        found |= try_hop(walker, at.offset, text_string(&walker->hop), reference.target);
        if (!label_is_plural(reference.label.form) && reference.label.form != LABEL_FIELD &&
            reference.label.form != LABEL_KEY)
            continue;
        /* [*] takes every item, also those whose own pattern has their index or key. */
        reference.label.form =
            label_is_plural(reference.label.form) ? reference.label.form : LABEL_INDEX;
        text_truncate(&walker->hop, 0);
        label_append_pattern(&walker->hop, &reference.label);
        found |= try_hop(walker, at.offset, text_string(&walker->hop), reference.target);
    }
    /* An object's own fields come before the entries of its __dict__, as in Python. */
    for (size_t i = 0; !found && i < namespaces.count; i++)
        arrive(walker, namespaces.items[i], at.offset);
    return found;
}

/* The number in a hop such as [3], [#3] or .<key #3>, or -1. It is the likely `ord`. */
static int64_t number_of_hop(const char *hop)
{
    size_t length = strcspn(hop, "]>");
    size_t digits = length;
    while (digits > 0 && isdigit((unsigned char)hop[digits - 1]))
        digits--;
    bool numbered = digits > 0 && digits < length && strchr("[#", hop[digits - 1]) != NULL;
    return numbered && length - digits <= 10 ? strtoll(hop + digits, NULL, 10) : -1;
}

static void advance(struct walker *walker, struct position at)
{
    int64_t ord = number_of_hop(walker->text + at.offset);
    if (ord >= 0) {
        AUTO_QUERY one = query_with(
            walker->snapshot, SELECT_REFERENCES "WHERE e.src = ?1 AND e.ord = ?2", at.object, ord);
        if (try_references(walker, at, &one) || string_starts_with(walker->text + at.offset, "[#"))
            return;
    }
    AUTO_QUERY all = query_with(walker->snapshot, SELECT_REFERENCES "WHERE e.src = ?1", at.object);
    try_references(walker, at, &all);
}

static void start_at_address(struct walker *walker, const char *digits)
{
    char *end;
    uint64_t address = strtoull(digits, &end, string_starts_with(digits, "0x") ? 16 : 10);
    if (strchr(".[", *end) != NULL)
        arrive(walker, walk_address(walker->snapshot, address), (size_t)(end - walker->text));
}

static void start_at_roots(struct walker *walker)
{
    /* The roots that many objects share can be most of the table. Only a "<" asks for them. */
    AUTO_QUERY query = query_with(walker->snapshot,
                                  "SELECT r.object, s.text FROM root AS r CROSS JOIN string AS s "
                                  "ON s.id = r.label WHERE r.kind <= ?1",
                                  walker->text[0] == '<' ? ROOT_KIND_COUNT : ROOT_MODULE);
    while (query_next(&query))
        try_hop(walker, 0, query_text(&query, 1), query_object(&query, 0));
}

static void start(struct walker *walker)
{
    const char *last_address = NULL;
    for (const char *at = walker->text; (at = strstr(at, "@0x")) != NULL; at++)
        last_address = at + 1;
    if (last_address != NULL)
        start_at_address(walker, last_address);
    else if (isdigit((unsigned char)walker->text[0]))
        start_at_address(walker, walker->text);
    if (walker->result.last == NONE)
        start_at_roots(walker);
}

struct walk walk_path(struct snapshot *snapshot, const char *text)
{
    struct walker walker = {.snapshot = snapshot, .text = text, .result.last = NONE};
    start(&walker);
    while (walker.pending.count > 0)
        advance(&walker, vec_pop(&walker.pending));
    vec_free(&walker.pending);
    map_free(&walker.seen);
    text_free(&walker.hop);
    return walker.result;
}
