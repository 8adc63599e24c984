#include "analyzer/holders/describe.h"

#include <string.h>

#include "analyzer/cells.h"
#include "analyzer/heap/types.h"
#include "analyzer/holders/place.h"
#include "analyzer/memory/traces.h"
#include "common/format.h"

enum {
    FRAMES_NAMED = 3,
    LEAST_NATIVE_SHARE = 20,
    MOST_OWNERS_NAMED = 6,
    WIDEST_PART = 80,
    SHORTEST_CHAIN = 3
};

static const struct holder *holder_at(const struct holder_tree *tree, uint32_t index)
{
    return &tree->holders.items[index];
}

static struct formatted format_number(const struct holder_tree *tree, int64_t count)
{
    return tree->snapshot_count > 1 ? format_count_delta(count) : format_count(count);
}

static struct formatted format_size(const struct holder_tree *tree, int64_t bytes)
{
    return tree->snapshot_count > 1 ? format_bytes_delta(bytes) : format_bytes(bytes);
}

/* The class that has most instances in garbage tells more than its lists and strings do. */
static void append_garbage(struct text *text, const struct findings *findings,
                           const struct finding *finding)
{
    const struct holder_tree *tree = findings->tree;
    AUTO_NAMES names = {0};
    AUTO_VEC VEC(int64_t) counts = {0};
    uint32_t most = NONE;
    for (uint32_t i = 0; i < tree->holders.count; i++) {
        const char *type = holder_at(tree, i)->type;
        if (findings->finding_of[i] != finding->number || strchr(type, '.') == NULL)
            continue;
        uint32_t name = intern_string(&names, type);
        if (name >= counts.count)
            vec_push(&counts, 0);
        counts.items[name] += holder_change(tree, i).count;
    }
    for (uint32_t name = 0; name < counts.count; name++)
        if (counts.items[name] > (most != NONE ? counts.items[most] : 0))
            most = name;
    text_printf(text, "%s unreachable object%s", format_number(tree, finding->change.count).text,
                plural(finding->change.count));
    if (most != NONE)
        text_printf(text, ", among them %s %s", format_number(tree, counts.items[most]).text,
                    intern_text(&names, most));
}

static void append_what(struct text *text, const struct findings *findings,
                        const struct finding *finding)
{
    const struct holder_tree *tree = findings->tree;
    const struct holder *head = holder_at(tree, finding->head);
    if (head->flags & HOLDER_GARBAGE) {
        append_garbage(text, findings, finding);
        return;
    }
    if (finding->heads == 1 && *head->type != '\0')
        text_append(text, head->type);
    else if (finding->heads_change == 0)
        append_instances(text, format_count(finding->heads).text, head->type);
    else
        append_instances(text, format_number(tree, finding->heads_change).text, head->type);
    if (finding->entries / MAX(1, finding->heads) >=
            (finding->heads > 1 ? COLLECTION_ENTRIES : 1) ||
        (finding->heads == 1 && finding->change.entries != 0)) {
        text_printf(text, ", %s entr%s", format_count(finding->entries).text,
                    finding->entries == 1 ? "y" : "ies");
        if (tree->snapshot_count > 1)
            text_printf(text, ", was %s",
                        format_count(finding->entries - finding->change.entries).text);
    }
    struct detail place = holder_place(tree, finding->head);
    text_append(text, *place.file != '\0' ? ", " : "");
    detail_append_place(text, &place);
}

/* Garbage is one finding, whichever of its cycles is the biggest. */
static const char *name_of(const struct holder *head)
{
    return head->flags & HOLDER_GARBAGE ? "<garbage>" : head->path;
}

static json_t *nested_holder(const struct holder_tree *tree, uint32_t index)
{
    const struct holder *holder = holder_at(tree, index);
    const struct detail *place = *holder->detail.file != '\0' ? &holder->detail : &holder->variable;
    struct measure change = holder_change(tree, index);
    bool series = tree->snapshot_count > 1;
    return json_pack("{so so sI sI sI so so so}", "path", nested_text(holder->path), "type",
                     nested_text(holder->type), series ? "count_delta" : "count",
                     (json_int_t)change.count, series ? "size_delta" : "size",
                     (json_int_t)change.size, "folded", (json_int_t)holder->folded, "detail",
                     nested_text(holder->detail.name), "file", nested_text(place->file), "line",
                     place->line > 0 ? json_integer(place->line) : json_null());
}

static json_t *nested_chain(const struct holder_tree *tree, uint32_t last)
{
    AUTO_VEC vec_u32 upwards = {0};
    for (uint32_t index = last; index != NONE; index = holder_at(tree, index)->parent)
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
        json_array_append_new(parts, part);
    }
    return parts;
}

/* Where the biggest object of its heaviest part was allocated, or -1. */
static int64_t trace_of_finding(const struct holder_tree *tree, const struct finding *finding)
{
    uint32_t heaviest = finding->part_count > 0 ? finding->parts[0].holder : finding->head;
    return trace_of_object(tree->last, holder_at(tree, heaviest)->example);
}

void describe_finding(struct section *section, const struct findings *findings,
                      const struct finding *finding)
{
    const struct holder_tree *tree = findings->tree;
    const struct holder *head = holder_at(tree, finding->head);
    struct detail place = holder_place(tree, finding->head);
    uint32_t heaviest = finding->part_count > 0 ? finding->parts[0].holder : finding->head;
    AUTO_TEXT what = {0};
    append_what(&what, findings, finding);
    AUTO_TEXT native = {0};
    if (llabs(finding->change.native) > llabs(finding->weight) / LEAST_NATIVE_SHARE)
        text_printf(&native, "and %s native  ", format_size(tree, finding->change.native).text);
    cell_printf(section, "%s%s  (%s)%s", text_string(&native), name_of(head), text_string(&what),
                guess_mark(head->flags & HOLDER_GUESSED));
    cell_text(section, name_of(head));
    cell_text_if_any(section, head->type);
    cell_integer_if(section, finding->entries > 0, finding->entries);
    cell_text_if_any(section, place.file);
    cell_integer_if(section, place.line > 0, place.line);
    cell_boolean(section, (head->flags | holder_at(tree, heaviest)->flags) & HOLDER_GUESSED);
    json_t *owners = json_array();
    for (uint32_t i = 0; i < head->owner_count; i++)
        json_array_append_new(owners, nested_text(holder_owner(tree, head, i)->path));
    cell_nested(section, owners);
    cell_nested(section, nested_chain(tree, heaviest));
    cell_nested(section, nested_parts(tree, finding));
    cell_nested(section, trace_nested(tree->last, trace_of_finding(tree, finding)));
}

static void describe_owners(struct section *section, const struct holder_tree *tree,
                            const struct holder *head)
{
    AUTO_TEXT owners = {0};
    uint32_t named = MIN(head->owner_count, MOST_OWNERS_NAMED);
    for (uint32_t i = 0; i < named; i++) {
        if (i > 0)
            text_append(&owners, i + 1 == head->owner_count ? " and " : ", ");
        text_append(&owners, holder_owner(tree, head, i)->path);
    }
    if (named < head->owner_count)
        text_printf(&owners, " and %u more", head->owner_count - named);
    if (named > 0)
        section_aside(section, "      held jointly by %s", text_string(&owners));
}

static const char *last_hop(const char *path)
{
    const char *hop = path + strlen(path);
    while (hop > path && *hop != '.' && *hop != '[')
        hop--;
    return hop;
}

/* What the part's path adds to the finding's name, or all of it. */
static const char *part_path(const struct holder *head, const struct holder *part)
{
    const char *name = name_of(head);
    if (head->flags & HOLDER_GARBAGE)
        return part->form >= 0 ? last_hop(part->path) : "";
    size_t length = strlen(name);
    if (!string_starts_with(part->path, name) || strchr(".[(", part->path[length]) == NULL)
        return part->path;
    return part->path[length] != '\0' ? part->path + length : "itself";
}

/* Appends the nearest function or frame on the way to the part, and the longest folded chain. */
static void append_way(struct text *text, const struct holder_tree *tree, uint32_t head,
                       uint32_t part)
{
    const struct detail *place = NULL;
    const char *link = "";
    int64_t length = 0;
    for (uint32_t at = part; at != head && at != NONE; at = holder_at(tree, at)->parent) {
        const struct holder *holder = holder_at(tree, at);
        if (place == NULL && holder->detail.line > 0 && !(holder->flags & HOLDER_OVERHEAD))
            place = &holder->detail;
        int64_t links = holder_latest(tree, at)->count;
        if (holder->folded > 0 && links / MAX(1, links - holder->folded) > length) {
            length = links / MAX(1, links - holder->folded);
            link = last_hop(holder->path);
        }
    }
    if (place != NULL) {
        text_append(text, "  (");
        detail_append(text, place);
        text_append(text, ")");
    }
    if (length >= SHORTEST_CHAIN)
        text_printf(text, "  (%s repeats: %s links)", link, format_count(length).text);
}

static void list_parts(struct section *section, const struct findings *findings,
                       const struct finding *finding)
{
    const struct holder_tree *tree = findings->tree;
    const struct holder *head = holder_at(tree, finding->head);
    if (!(head->flags & HOLDER_GARBAGE))
        describe_owners(section, tree, head);
    if (finding->part_count == 1 && finding->parts[0].holder == finding->head &&
        !(head->flags & HOLDER_GARBAGE))
        return;
    size_t width = 0;
    for (size_t i = 0; i < finding->part_count; i++)
        width = MAX(width, strlen(part_path(head, holder_at(tree, finding->parts[i].holder))));
    for (size_t i = 0; i < finding->part_count; i++) {
        const struct part *part = &finding->parts[i];
        const struct holder *holder = holder_at(tree, part->holder);
        AUTO_TEXT what = {0};
        if (holder_latest(tree, part->holder)->count == 1 && llabs(part->count) <= 1) {
            text_append(&what, holder->type);
        } else {
            append_instances(&what, format_number(tree, part->count).text, holder->type);
        }
        append_way(&what, tree, finding->head, part->holder);
        section_aside(section, "      %10s  %-*s  %s%s", format_size(tree, part->weight).text,
                      (int)MIN(width, WIDEST_PART), part_path(head, holder), text_string(&what),
                      guess_mark(holder->flags & ~head->flags & HOLDER_GUESSED));
    }
}

void describe_parts(struct section *section, const struct findings *findings,
                    const struct finding *finding)
{
    list_parts(section, findings, finding);
    AUTO_TEXT stack = {0};
    trace_append(&stack, findings->tree->last, trace_of_finding(findings->tree, finding),
                 FRAMES_NAMED);
    if (text_length(&stack) > 0)
        section_aside(section, "      allocated at %s", text_string(&stack));
}

void describe_rest(struct report *report, const struct findings *findings, int64_t least)
{
    const struct holder_tree *tree = findings->tree;
    bool series = tree->snapshot_count > 1;
    int64_t remainder = findings_remainder(findings, least);
    report_extra(report, series ? "overhead_delta" : "overhead",
                 json_integer(findings->overhead.size));
    if (llabs(findings->overhead.size) >= least || llabs(remainder) >= least || !series)
        report_say(
            report,
            "Modules, classes, code and the interpreter's own objects: %s. Smaller holders: %s.",
            format_size(tree, findings->overhead.size).text, format_size(tree, remainder).text);
}

void describe_next_step(struct report *report, const struct findings *findings,
                        const struct finding *finding)
{
    const struct holder_tree *tree = findings->tree;
    struct snapshot *snapshot = tree->last;
    const struct holder *head = holder_at(tree, finding->head);
    bool unheld = (head->flags & (HOLDER_GARBAGE | HOLDER_EXTERNAL)) != 0;
    AUTO_TEXT command = {0};
    text_append(&command, unheld ? "pyheapq garbage" : "pyheapq path");
    text_append_argument(&command, snapshot->path);
    const struct holder *last =
        holder_at(tree, finding->part_count > 0 ? finding->parts[0].holder : finding->head);
    if (!unheld && last->in_family && last->example != NONE)
        text_append_argument(&command,
                             format_address(object_get(snapshot, last->example).address).text);
    else if (!unheld)
        text_append_argument(&command, last->path);
    if (head->flags & HOLDER_GARBAGE)
        say_collector(report, snapshot);
    report_say(report, "Next: %s", text_string(&command));
}
