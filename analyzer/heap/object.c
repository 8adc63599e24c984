#include "analyzer/heap/object.h"

#include <inttypes.h>

struct object object_get(struct snapshot *snapshot, uint32_t id)
{
    AUTO_QUERY query = query_with(
        snapshot,
        "SELECT o.address, t.name, o.size, o.retained, n.retained, o.refcount, "
        "coalesce(o.length, -1), o.holder, o.flags, o.dominator, "
        "nullif(coalesce(o.parent, o.dominator), -1), d.name, d.file, d.line FROM object AS o "
        "LEFT JOIN type AS t ON t.id = o.type LEFT JOIN detail AS d ON d.id = o.detail "
        "LEFT JOIN object_native AS n ON n.id = o.id WHERE o.id = ?1",
        id);
    if (!query_next(&query)) {
        snapshot_damaged(snapshot, "an object is missing");
        return (struct object){
            .id = id, .type = "", .dominator = NONE, .parent = NONE, .detail = {"", "", 0}};
    }
    return (struct object){
        .id = id,
        .address = (uint64_t)query_integer(&query, 0),
        .type = query_kept(&query, 1),
        .size = query_amount(&query, 2),
        .retained = query_amount(&query, 3),
        .native = query_amount(&query, 4),
        .refcount = query_integer(&query, 5),
        .length = query_integer(&query, 6),
        .holder = query_integer(&query, 7),
        .flags = (unsigned)query_integer(&query, 8),
        .dominator = query_object(&query, 9),
        .parent = query_object(&query, 10),
        .detail = detail_read(&query, 11),
    };
}

const char *object_value(struct snapshot *snapshot, uint32_t id)
{
    AUTO_QUERY query = query_with(snapshot, "SELECT value FROM object_value WHERE id = ?1", id);
    return query_next(&query) ? query_kept(&query, 0) : NULL;
}

struct detail detail_read(const struct query *query, int column)
{
    return (struct detail){query_kept(query, column), query_kept(query, column + 1),
                           query_integer(query, column + 2)};
}

void detail_append_place(struct text *text, const struct detail *detail)
{
    /* The package's name says more than __init__.py alone. */
    const char *name = string_after_last(detail->file, '/');
    if (name > detail->file && string_starts_with(name, "__"))
        for (name--; name > detail->file && name[-1] != '/';)
            name--;
    text_append(text, name);
    if (*name != '\0' && detail->line > 0)
        text_printf(text, ":%" PRId64, detail->line);
}

void detail_append(struct text *text, const struct detail *detail)
{
    text_append(text, detail->name);
    if (*detail->name != '\0' && *detail->file != '\0')
        text_append(text, ", ");
    detail_append_place(text, detail);
}

struct reference reference_read(const struct query *query)
{
    uint8_t form = (uint8_t)query_integer(query, 2);
    struct reference reference = {
        .source = query_object(query, 0),
        .target = query_object(query, 1),
        .kind = edge_kind_of(form),
        .label = {.form = label_form_of(form), .text = "", .function = ""},
    };
    struct label *label = &reference.label;
    if (label->form >= LABEL_FORM_COUNT || reference.target == NONE) {
        snapshot_damaged(query->snapshot, "a reference is malformed");
        label->form = LABEL_INTERNAL;
    }
    label->number = (uint32_t)query_integer(query, label_is_index(label->form) ? 4 : 3);
    if (!label_is_index(label->form))
        label->text = query_text(query, 5);
    if (label->form == LABEL_LOCAL)
        label->function = object_get(query->snapshot, reference.source).detail.name;
    return reference;
}

bool reference_between(struct snapshot *snapshot, uint32_t source, uint32_t target,
                       struct reference *reference)
{
    /* By the primary key, this would walk all the references of a big container. */
    AUTO_QUERY query = query_with(snapshot,
                                  "SELECT e.src, e.dst, e.form, e.ord, coalesce(e.label, e.ord), "
                                  "s.text FROM edge AS e INDEXED BY edge_by_dst "
                                  "LEFT JOIN string AS s ON s.id = e.label "
                                  "WHERE e.dst = ?2 AND e.src = ?1 ORDER BY e.ord",
                                  source, target);
    bool found = false;
    while (query_next(&query)) {
        struct reference candidate = reference_read(&query);
        if (candidate.kind == EDGE_WEAK || (found && candidate.kind == EDGE_GUESSED))
            continue;
        *reference = candidate;
        reference->label.text = snapshot_keep(snapshot, candidate.label.text);
        found = true;
        if (candidate.kind != EDGE_GUESSED)
            break;
    }
    return found;
}

const char *reference_kind_name(enum edge_kind kind)
{
    if (kind == EDGE_WEAK)
        return "weak";
    return kind == EDGE_GUESSED ? "guessed" : "strong";
}

void reference_append_name(struct text *text, const struct label *label)
{
    if (label_is_index(label->form))
        text_printf(text, "%u", label->number);
    else if (*label->text == '\0')
        text_printf(text, "#%u", label->number);
    else
        text_append(text, label->text);
}
