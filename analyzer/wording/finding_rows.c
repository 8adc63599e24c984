#include "analyzer/wording/finding_rows.h"

#include <string.h>

#include "analyzer/wording/mentions.h"
#include "analyzer/wording/objectless.h"
#include "analyzer/wording/traces.h"

enum {
    WIDEST_PART = 80
};

static json_t *nested_holder(const struct holder_tree *tree, uint32_t index)
{
    const struct holder_node *holder = &tree->holders.items[index];
    const struct detail_row *place =
        *holder->detail.file != '\0' ? &holder->detail : &holder->variable;
    struct measure change = holder_change(tree, index);
    bool series = tree->snapshot_count > 1;
    return json_pack("{so so sI sI sI sI so so so}", "path", nested_text(holder_path(tree, holder)),
                     "type", nested_text(holder->type), series ? "count_delta" : "count",
                     (json_int_t)change.count, series ? "size_delta" : "size",
                     (json_int_t)change.size, series ? "native_delta" : "native",
                     (json_int_t)change.native, "folded", (json_int_t)holder->folded, "detail",
                     nested_text(holder->detail.name), "file", nested_text(place->file), "line",
                     place->line > 0 ? json_integer(place->line) : json_null());
}

static json_t *nested_chain(const struct holder_tree *tree, uint32_t last)
{
    AUTO_VEC vec_u32 upwards = {0};
    for (uint32_t index = last; index != NONE; index = tree->holders.items[index].parent)
        vec_push(&upwards, index);
    json_t *chain = json_array();
    while (upwards.count > 0)
        json_array_append_new(chain, nested_holder(tree, vec_pop(&upwards)));
    return chain;
}

static json_t *nested_parts(const struct holder_tree *tree, const struct finding *finding)
{
    json_t *parts = json_array();
    for (size_t i = 0; i < finding->part_count; i++) {
        json_t *part = nested_holder(tree, finding->parts[i].holder);
        json_object_set_new(part, tree->snapshot_count > 1 ? "count_delta" : "count",
                            json_integer(finding->parts[i].count));
        json_object_set_new(part, "bytes", json_integer(finding->parts[i].weight));
        json_object_set_new(part, "rest", json_boolean(finding->parts[i].is_rest));
        json_array_append_new(parts, part);
    }
    return parts;
}

static json_t *nested_stack(const struct outline *outline)
{
    if (!outline_is_threads(outline))
        return json_null();
    AUTO_VEC vec_frame_rows frames = outline_stack(outline);
    return nested_frames(&frames);
}

static json_t *nested_in_step(const struct outline *outline)
{
    const struct holder_tree *tree = outline->tree;
    json_t *growers = json_array();
    for (size_t i = 0; i < outline->in_step_count; i++) {
        const struct grower *grower = outline->in_step[i];
        const char *type = grower->objects != NONE ? tree->holders.items[grower->objects].type : "";
        json_array_append_new(
            growers, json_pack("{so sI so sI}", "holder",
                               nested_text(holder_path(tree, &tree->holders.items[grower->holder])),
                               "entries_delta", (json_int_t)grower->entries, "type",
                               nested_text(type), "count_delta", (json_int_t)grower->count));
    }
    return growers;
}

static json_t *nested_writer(const struct outline *outline)
{
    if (outline->writer.writes == 0)
        return json_null();
    AUTO_VEC vec_detail_rows frames =
        snapshot_writer_stack(outline->tree->last, outline->writer.stack);
    return nested_places(&frames);
}

void cells_finding(struct section *section, const struct outline *outline)
{
    const struct holder_tree *tree = outline->tree;
    const struct finding *finding = outline->finding;
    AUTO_TEXT line = {0};
    text_printf(&line, "%s  ", outline->name);
    finding_append_what(&line, outline);
    AUTO_TEXT native = {0};
    finding_append_native(&native, outline);
    if (text_length(&native) > 0)
        text_printf(&line, "  (%s)", text_string(&native));

    cell_text(section, text_string(&line));
    cell_text(section, outline->name);
    cell_text_if_any(section, outline->type);
    cell_integer_if(section, finding->entries > 0, finding->entries);
    cell_text_if_any(section, outline->place.file);
    cell_integer_if(section, outline->place.line > 0, outline->place.line);
    cell_boolean(section, outline->guessed);

    json_t *owners = json_array();
    for (size_t i = 0; i < outline->owner_count; i++)
        json_array_append_new(owners, nested_text(outline->owners[i]));
    cell_nested(section, owners);
    cell_nested(section, nested_chain(tree, outline->heaviest));
    cell_nested(section, nested_parts(tree, finding));
    cell_nested(section, nested_trace(tree->last, outline->trace));
    cell_text(section, holder_kind_name(outline->head->flags));
    cell_boolean(section, outline->estimated);
    cell_text_if_any(section, outline->library);
    cell_nested(section, nested_stack(outline));
    cell_nested(section, nested_in_step(outline));
    cell_nested(section, nested_mentions(outline));
    cell_nested(section, nested_writer(outline));
    cell_boolean(section, outline->samples > 0);
    cell_integer_if(section, outline->samples > 0, outline->samples);
}

static void aside_if_any(struct section *section, const struct outline *outline,
                         void (*append)(struct text *, const struct outline *))
{
    AUTO_TEXT line = {0};
    append(&line, outline);
    if (text_length(&line) > 0)
        section_aside(section, "      %s", text_string(&line));
}

void asides_leads(struct section *section, const struct outline *outline)
{
    aside_if_any(section, outline, finding_append_in_step);
    aside_if_any(section, outline, finding_append_growth);
    aside_if_any(section, outline, finding_append_mentions);
}

void asides_finding(struct section *section, const struct outline *outline)
{
    aside_if_any(section, outline, finding_append_owners);
    aside_if_any(section, outline, finding_append_in_step);
    size_t width = 0;
    for (size_t i = 0; i < outline->part_count; i++)
        width = MAX(width, strlen(part_name(&outline->parts[i])));
    for (size_t i = 0; i < finding_listed_parts(outline); i++) {
        const struct part_outline *part = &outline->parts[i];
        AUTO_TEXT what = {0};
        part_append_what(&what, outline, part);
        section_aside(section, "      %10s  %-*s  %s",
                      format_weight(outline->tree, part->weight).text, (int)MIN(width, WIDEST_PART),
                      part_name(part), text_string(&what));
    }
    aside_if_any(section, outline, finding_append_growth);
    aside_if_any(section, outline, finding_append_allocation);
    aside_if_any(section, outline, finding_append_mentions);
}
