#include "analyzer/holders/describe.h"

#include <string.h>

#include "analyzer/cells.h"
#include "common/format.h"

enum {
    MOST_OWNERS_NAMED = 6,
    WIDEST_PART = 60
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

/* The best place in the source for a head: its own definition, or else its variable's. */
static const struct detail *place_of(const struct holder_tree *tree, uint32_t index)
{
    const struct holder *holder = holder_at(tree, index);
    if (holder->detail.line > 0)
        return &holder->detail;
    while (*holder->variable.file == '\0' && holder->parent != NONE)
        holder = holder_at(tree, holder->parent);
    return &holder->variable;
}

/* A local's function, as in <thread worker>.<loop>.items, is in the path already. */
static void append_what(struct text *text, const struct findings *findings,
                        const struct finding *finding)
{
    const struct holder_tree *tree = findings->tree;
    const struct holder *head = holder_at(tree, finding->head);
    int64_t count = holder_measure(tree, finding->head, tree->snapshot_count - 1)->count;
    if (head->flags & HOLDER_GARBAGE) {
        append_instances(text, format_number(tree, finding->change.count).text, "unreachable");
        text_printf(text, " object%s", plural(finding->change.count));
        return;
    }
    if (count > 1 || (head->flags & HOLDER_PLURAL) || *head->type == '\0') {
        int64_t change = holder_change(tree, finding->head).count;
        append_instances(text, format_number(tree, change).text, head->type);
    } else {
        text_append(text, head->type);
    }
    if (finding->entries > 0 && count <= 1) {
        text_printf(text, ", %s entr%s", format_count(finding->entries).text,
                    finding->entries == 1 ? "y" : "ies");
        if (tree->snapshot_count > 1)
            text_printf(text, ", was %s",
                        format_count(finding->entries - finding->change.entries).text);
    }
    const struct detail *place = place_of(tree, finding->head);
    text_append(text, *place->file != '\0' ? ", " : "");
    detail_append_place(text, place);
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
        json_object_set_new(part, "bytes", json_integer(finding->parts[i].weight));
        json_array_append_new(parts, part);
    }
    return parts;
}

static const char *owner_path(const struct holder_tree *tree, const struct holder *head, uint32_t i)
{
    return holder_at(tree, tree->owners.items[head->first_owner + i])->path;
}

void describe_finding(struct section *section, const struct findings *findings,
                      const struct finding *finding)
{
    const struct holder_tree *tree = findings->tree;
    const struct holder *head = holder_at(tree, finding->head);
    const struct detail *place = place_of(tree, finding->head);
    uint32_t heaviest = finding->part_count > 0 ? finding->parts[0].holder : finding->head;
    AUTO_TEXT what = {0};
    append_what(&what, findings, finding);
    cell_printf(section, "%s  (%s)%s", name_of(head), text_string(&what),
                guess_mark(head->flags & HOLDER_GUESSED));
    cell_text(section, name_of(head));
    cell_text_if_any(section, head->type);
    cell_integer_if(section, finding->entries > 0, finding->entries);
    cell_text_if_any(section, place->file);
    cell_integer_if(section, place->line > 0, place->line);
    cell_boolean(section, (head->flags | holder_at(tree, heaviest)->flags) & HOLDER_GUESSED);
    json_t *owners = json_array();
    for (uint32_t i = 0; i < head->owner_count; i++)
        json_array_append_new(owners, nested_text(owner_path(tree, head, i)));
    cell_nested(section, owners);
    cell_nested(section, nested_chain(tree, heaviest));
    cell_nested(section, nested_parts(tree, finding));
}

static void describe_owners(struct section *section, const struct holder_tree *tree,
                            const struct holder *head)
{
    AUTO_TEXT owners = {0};
    uint32_t named = MIN(head->owner_count, MOST_OWNERS_NAMED);
    for (uint32_t i = 0; i < named; i++) {
        if (i > 0)
            text_append(&owners, i + 1 == head->owner_count ? " and " : ", ");
        text_append(&owners, owner_path(tree, head, i));
    }
    if (named < head->owner_count)
        text_printf(&owners, " and %u more", head->owner_count - named);
    if (named > 0)
        section_aside(section, "      held jointly by %s", text_string(&owners));
}

/* What the part's path adds to the finding's name, or all of it. */
static const char *part_path(const struct holder *head, const struct holder *part)
{
    const char *name = name_of(head);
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
    int64_t links = 0;
    for (uint32_t at = part; at != head && at != NONE; at = holder_at(tree, at)->parent) {
        const struct holder *holder = holder_at(tree, at);
        if (place == NULL && holder->detail.line > 0 && !(holder->flags & HOLDER_OVERHEAD))
            place = &holder->detail;
        links = MAX(links, holder->folded);
    }
    if (place != NULL) {
        text_append(text, "  (");
        detail_append(text, place);
        text_append(text, ")");
    }
    if (links > 0)
        text_printf(text, "  (through %s link%s of chains)", format_count(links).text,
                    plural(links));
}

void describe_parts(struct section *section, const struct findings *findings,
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
        append_instances(&what, format_number(tree, holder_change(tree, part->holder).count).text,
                         holder->type);
        append_way(&what, tree, finding->head, part->holder);
        section_aside(section, "      %10s  %-*s  %s%s", format_size(tree, part->weight).text,
                      (int)MIN(width, WIDEST_PART), part_path(head, holder), text_string(&what),
                      guess_mark(holder->flags & ~head->flags & HOLDER_GUESSED));
    }
}

/* Appends a word as a shell needs it. */
static void append_quoted(struct text *text, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./-";
    bool quoted = word[strspn(word, plain)] != '\0';
    text_append(text, quoted ? " '" : " ");
    for (; *word != '\0'; word++)
        text_append_bytes(text, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    text_append(text, quoted ? "'" : "");
}

void describe_next_step(struct report *report, const struct findings *findings,
                        const struct finding *finding, struct snapshot *snapshot)
{
    const struct holder_tree *tree = findings->tree;
    const struct holder *head = holder_at(tree, finding->head);
    bool unheld = (head->flags & (HOLDER_GARBAGE | HOLDER_EXTERNAL)) != 0;
    AUTO_TEXT command = {0};
    text_append(&command, unheld ? "pyheapq garbage" : "pyheapq path");
    append_quoted(&command, snapshot->path);
    if (!unheld)
        append_quoted(&command, finding->part_count > 0
                                    ? holder_at(tree, finding->parts[0].holder)->path
                                    : head->path);
    if (head->flags & HOLDER_GARBAGE)
        say_collector(report, snapshot);
    report_say(report, "Next: %s", text_string(&command));
}
