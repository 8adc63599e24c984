#include "analyzer/wording/findings.h"

#include <inttypes.h>
#include <string.h>

#include "analyzer/wording/objectless.h"
#include "analyzer/wording/objects.h"
#include "analyzer/wording/traces.h"

enum {
    FRAMES_NAMED = 3,
    LONGEST_OWNERS = 140, /* in bytes; beyond that, joint holders are only counted */
    FEWEST_OWNERS = 3,
    LONGEST_SUBJECT = 100, /* of the next step; a longer path gives way to the address */
    NATIVE_SHARE =
        20, /* native bytes, and the others, are named if they are this part of a finding */
};

static struct formatted format_number(const struct holder_tree *tree, int64_t count)
{
    return tree->snapshot_count > 1 ? format_count_delta(count) : format_count(count);
}

struct formatted format_weight(const struct holder_tree *tree, int64_t bytes)
{
    return tree->snapshot_count > 1 ? format_bytes_delta(bytes) : format_bytes(bytes);
}

static void append_garbage(struct text *text, const struct outline *outline)
{
    int64_t count = outline->finding->change.count;
    text_printf(text, "%s unreachable object%s", format_number(outline->tree, count).text,
                plural(count));
    if (outline->commonest_class != NULL)
        text_printf(text, ", among them %s %s",
                    format_number(outline->tree, outline->commonest_count).text,
                    outline->commonest_class);
}

static void append_buffers(struct text *text, const char *type)
{
    text_printf(text, "shared buffers%s%s", *type != '\0' ? " of " : "", type);
}

static void append_threads(struct text *text, const struct outline *outline)
{
    const struct finding *finding = outline->finding;
    text_printf(text, "%s thread%s", format_count(finding->entries).text, plural(finding->entries));
    if (outline->tree->snapshot_count > 1)
        text_printf(text, ", was %s",
                    format_count(finding->entries - finding->change.entries).text);
    if (*outline->place.file != '\0') {
        text_append(text, ", in ");
        append_detail(text, &outline->place);
    }
}

static void append_heads(struct text *text, const struct outline *outline)
{
    const struct finding *finding = outline->finding;
    const char *type = outline->type;
    /* One new object would not be "of several types". */
    const bool tells_change = llabs(finding->heads_change) > finding->is_mixed;
    int64_t count = tells_change ? finding->heads_change : finding->heads;
    if (finding->is_mixed)
        text_printf(
            text, "%s objects of several types",
            (tells_change ? format_number(outline->tree, count) : format_count(count)).text);
    else if (string_equal(outline->name, "<interpreter>.<interned>"))
        text_append(text, "the interned strings");
    else if (finding->heads == 1 && *type != '\0')
        text_append(text, type);
    else if (finding->heads == 0 && finding->heads_change == 0 && finding->change.native != 0)
        append_buffers(text, type);
    else if (finding->heads_change == 0)
        append_instances(text, format_count(finding->heads).text, type);
    else
        append_instances(text, format_number(outline->tree, finding->heads_change).text, type);
}

static void append_entries(struct text *text, const struct outline *outline)
{
    const struct finding *finding = outline->finding;
    bool is_collection =
        finding->entries / MAX(1, finding->heads) >= (finding->heads > 1 ? COLLECTION_ENTRIES : 1);
    if (finding->is_mixed)
        return;
    if (!is_collection && (finding->heads != 1 || finding->change.entries == 0))
        return;
    text_printf(text, ", %s entr%s", format_count(finding->entries).text,
                finding->entries == 1 ? "y" : "ies");
    if (outline->tree->snapshot_count > 1)
        text_printf(text, ", was %s",
                    format_count(finding->entries - finding->change.entries).text);
}

void finding_append_what(struct text *text, const struct outline *outline)
{
    text_append(text, "(");
    if (outline_is_garbage(outline)) {
        append_garbage(text, outline);
    } else if (outline_is_threads(outline)) {
        append_threads(text, outline);
    } else if (outline_is_unheld(outline)) {
        text_append(text, holder_kind_meaning(outline->head->flags));
    } else {
        append_heads(text, outline);
        append_entries(text, outline);
        text_append(text, *outline->place.file != '\0' ? ", " : "");
        append_place(text, &outline->place);
    }
    text_printf(text, ")%s", guess_mark(outline->head->flags & HOLDER_GUESSED));
}

void finding_append_native(struct text *text, const struct outline *outline)
{
    const struct measure *change = &outline->finding->change;
    int64_t least = llabs(measure_weight(change)) / NATIVE_SHARE;
    if (outline_is_unheld(outline) || llabs(change->native) <= least) {
        text_append(text, outline->estimated ? "estimated" : "");
        return;
    }
    if (llabs(change->size) > least)
        text_printf(text, "%s of it ", format_weight(outline->tree, change->native).text);
    text_append(text, outline_is_threads(outline) ? "stacks" : "native");
    text_append(text, outline->estimated ? ", estimated" : "");
}

static void append_grower(struct text *text, vec_name_spans *spans, const struct holder_tree *tree,
                          const struct grower *grower)
{
    append_holder_name(text, spans, holder_path(tree, &tree->holders.items[grower->holder]),
                       grower->holder);
    text_append(text, " (");
    if (grower->entries > 0)
        text_printf(text, "%s entr%s%s", format_count_delta(grower->entries).text,
                    grower->entries == 1 ? "y" : "ies", grower->objects != NONE ? ", " : "");
    if (grower->objects != NONE)
        append_instances(text, format_count_delta(grower->count).text,
                         tree->holders.items[grower->objects].type);
    text_append(text, ")");
}

void finding_phrase_in_step(struct text *text, vec_name_spans *spans, const struct outline *outline)
{
    for (size_t i = 0; i < outline->in_step_count; i++) {
        text_append(text, i == 0 ? "places to look, which grew in step: " : ", ");
        append_grower(text, spans, outline->tree, outline->in_step[i]);
    }
}

void finding_append_in_step(struct text *text, const struct outline *outline)
{
    finding_phrase_in_step(text, NULL, outline);
}

static int compare_lengths(const void *first, const void *second)
{
    const char *a = *(const char *const *)first;
    const char *b = *(const char *const *)second;
    return strlen(a) != strlen(b) ? COMPARE(strlen(a), strlen(b)) : strcmp(a, b);
}

/* The holder of this pattern that shares one on the way to the finding's parts. It is NONE for a
 * variable that only refers to what is shared. */
static uint32_t find_owner(const struct outline *outline, const char *pattern)
{
    const struct holder_tree *tree = outline->tree;
    for (size_t i = 0; i <= outline->part_count; i++) {
        uint32_t at = i < outline->part_count ? part_holder(outline, &outline->parts[i])
                                              : outline->finding->head;
        for (; at != NONE; at = tree->holders.items[at].parent) {
            const struct holder_node *shared = &tree->holders.items[at];
            for (uint32_t j = 0; j < shared->owner_count; j++)
                if (string_equal(holder_path(tree, holder_owner(tree, shared, j)), pattern))
                    return tree->owners.items[shared->first_owner + j];
        }
    }
    return NONE;
}

/* After the first, the shortest are the likeliest to be the program's own. */
void finding_phrase_owners(struct text *text, vec_name_spans *spans, const struct outline *outline)
{
    size_t count = outline->owner_count;
    const char *owners[MOST_OWNERS];
    memcpy(owners, outline->owners, sizeof owners);
    if (count > 1)
        qsort(owners + 1, count - 1, sizeof *owners, compare_lengths);
    for (size_t i = 0, length = 0; i < count; i++) {
        length += strlen(owners[i]);
        if (i >= FEWEST_OWNERS && length > LONGEST_OWNERS) {
            text_printf(text, " and %zu more", count - i);
            return;
        }
        text_append(text, i == 0 ? "held jointly by " : i + 1 == count ? " and " : ", ");
        append_holder_name(text, spans, owners[i],
                           spans != NULL ? find_owner(outline, owners[i]) : NONE);
    }
}

void finding_append_owners(struct text *text, const struct outline *outline)
{
    finding_phrase_owners(text, NULL, outline);
}

void finding_append_allocation(struct text *text, const struct outline *outline)
{
    append_allocation(text, outline->tree->last, outline->trace, FRAMES_NAMED);
    if (outline->samples > 0)
        text_printf(text, " (sampled: %s sample%s)", format_count(outline->samples).text,
                    plural(outline->samples));
}

void finding_append_growth(struct text *text, const struct outline *outline)
{
    if (outline->writer.writes == 0)
        return;
    AUTO_VEC vec_detail_rows frames =
        snapshot_writer_stack(outline->tree->last, outline->writer.stack);
    text_append(text,
                frames.count > 0 ? "grows at " : "grows in a thread that runs no Python code");
    append_stack(text, &frames, FRAMES_NAMED);
}

size_t finding_listed_parts(const struct outline *outline)
{
    bool is_all_head = outline->part_count == 1 && outline->parts[0].holder == outline->head &&
                       !outline_is_garbage(outline);
    return is_all_head ? 0 : outline->part_count;
}

const char *part_name(const struct part_outline *part)
{
    if (part->is_rest || *part->name != '\0')
        return part->is_rest ? "in small parts" : part->name;
    return part->is_plural ? "themselves" : "itself";
}

static void append_rest(struct text *text, vec_name_spans *spans, const char *count,
                        const struct part_outline *part, uint32_t holder)
{
    if (part->holder->flags & HOLDER_OTHER) {
        append_instances(text, count, "");
        return;
    }
    if (part->count > 1)
        append_instances(text, count, part->holder->type);
    else
        text_append(text, part->holder->type);
    if (*part->name != '\0') {
        text_append(text, ", such as ");
        append_holder_name(text, spans, part->name, holder);
    }
}

void part_phrase_what(struct text *text, vec_name_spans *spans, const struct outline *outline,
                      const struct part_outline *part)
{
    const struct formatted count = format_number(outline->tree, part->count);
    if (part->holder->flags & HOLDER_THREADS) {
        text_printf(text, "%s thread%s%s",
                    part->count != 0 ? count.text : format_count(part->objects).text,
                    plural(part->count != 0 ? part->count : part->objects),
                    *part->waits_at.file != '\0' ? " in " : "");
        append_detail(text, &part->waits_at);
    } else if (part->is_rest) {
        append_rest(text, spans, count.text, part, part_holder(outline, part));
    } else if (part->is_one_object) {
        text_append(text, part->holder->type);
    } else if (part->count == 0 && part->objects == 0) {
        append_buffers(text, part->holder->type);
    } else {
        append_instances(text, part->count != 0 ? count.text : format_count(part->objects).text,
                         part->holder->type);
    }
    if (*part->via.file != '\0') {
        text_append(text, "  (");
        append_detail(text, &part->via);
        text_append(text, ")");
    }
    if (part->links > 0)
        text_printf(text, "  (%s repeats: %s links)", part->link, format_count(part->links).text);
    text_append(text, guess_mark(part->guessed));
}

void part_append_what(struct text *text, const struct outline *outline,
                      const struct part_outline *part)
{
    part_phrase_what(text, NULL, outline, part);
}

static void append_subject(struct text *command, const struct outline *outline)
{
    struct snapshot *snapshot = outline->tree->last;
    const struct holder_node *heaviest = &outline->tree->holders.items[outline->heaviest];
    uint32_t object = outline_subject(outline);
    if (object == NONE) {
        text_append_argument(command, holder_path(outline->tree, heaviest));
        return;
    }
    AUTO_PATHFINDER finder = {.snapshot = snapshot};
    AUTO_PATH path = path_find(&finder, object, PATH_HOPS_LISTED);
    const struct formatted address = format_address(snapshot_object(snapshot, object).address);
    bool is_plain = text_length(&path.text) <= LONGEST_SUBJECT && !heaviest->in_family;
    text_append_argument(command, is_plain ? text_string(&path.text) : address.text);
}

void say_next_step(struct answer *answer, const struct findings *findings,
                   const struct finding *finding)
{
    struct outline outline = outline_make(findings, finding);
    struct snapshot *snapshot = outline.tree->last;
    const struct holder_node *heaviest = &outline.tree->holders.items[outline.heaviest];
    const char *name = "path";
    if (outline.head->flags & (HOLDER_GARBAGE | HOLDER_EXTERNAL))
        name = "garbage";
    else if (heaviest->flags & HOLDER_OBJECTLESS)
        name = heaviest->flags & HOLDER_THREADS ? "threads" : "memory";

    if (outline_is_garbage(&outline))
        say_collector(answer, snapshot);
    if (snapshot->facts.unread_codes > 0)
        answer_warn(
            answer,
            "the code to look at may be incomplete: %s had too much bytecode to read it all",
            snapshot->path);
    AUTO_TEXT command = {0};
    if (snapshot->facts.brief && (string_equal(name, "path") || string_equal(name, "garbage"))) {
        answer_say(answer, "To follow its objects, take a snapshot without --brief.");
        return;
    }
    text_printf(&command, "pyheapq %s", name);
    text_append_argument(&command, snapshot->path);
    if (string_equal(name, "path"))
        append_subject(&command, &outline);
    answer_next_step(answer, text_string(&command));
}

void say_step_to_writer(struct answer *answer, const struct findings *findings,
                        const struct finding *finding)
{
    const struct snapshot *snapshot = findings->tree->last;
    const unsigned flags = findings->tree->holders.items[finding->head].flags;
    AUTO_TEXT file = {0};
    text_append_argument(&file, snapshot->path);
    if (finding_writer(findings, finding).writes > 0)
        answer_say(answer, "Next, for every line that changed it: pyheapq writers%s",
                   text_string(&file));
    else if (!snapshot_was_watched(snapshot) && string_equal(snapshot->facts.source, "process") &&
             !(flags & (HOLDER_GARBAGE | HOLDER_OBJECTLESS)))
        answer_say(answer,
                   "Next, for the line that adds to it: pyheapdump -p %" PRId64
                   " --watch 30s watched.db",
                   snapshot->facts.pid);
}
