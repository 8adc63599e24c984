#include "analyzer/wording/previews.h"

#include <ctype.h>

#include "analyzer/wording/objects.h"
#include "common/format.h"

enum {
    DEEPEST = 3,
    MOST_OPENED = 6, /* entries or attributes */
    WIDEST = 70,     /* in bytes; from there on, nothing more is opened */
    MOST_ALTERNATIVES = 3,
};

struct brackets {
    const char *type;
    const char *open;
    const char *close;
};

static const struct brackets *brackets_of(const char *type)
{
    static const struct brackets known[] = {{"tuple", "(", ")"},
                                            {"list", "[", "]"},
                                            {"dict", "{", "}"},
                                            {"set", "{", "}"},
                                            {"frozenset", "frozenset({", "})"}};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (string_equal(known[i].type, type))
            return &known[i];
    return NULL;
}

static bool is_text(const struct object_row *object)
{
    return string_equal(object->type, "str") || string_equal(object->type, "bytes") ||
           string_equal(object->type, "bytearray");
}

/* With the quotes that repr() chooses. Nothing tells whether a subclass is of str or of bytes. */
static void append_quoted(struct text *text, const struct object_row *object, const char *value,
                          bool is_cut)
{
    const char quote = strchr(value, '\'') != NULL && strchr(value, '"') == NULL ? '"' : '\'';
    if (!is_text(object))
        text_printf(text, "%s(", string_after_last(object->type, '.'));
    text_printf(text, is_text(object) && !string_equal(object->type, "str") ? "b%c" : "%c", quote);
    for (; *value != '\0'; value++) {
        text_append(text, *value == quote ? "\\" : "");
        text_append_bytes(text, value, 1);
    }
    text_printf(text, "%s%c%s", is_cut ? "..." : "", quote, is_text(object) ? "" : ")");
}

static void append_closed(struct text *text, struct snapshot *snapshot,
                          const struct object_row *object)
{
    const char *value = snapshot_value(snapshot, object->id);
    if (value != NULL && object->length >= 0)
        append_quoted(text, object, value, object->length > snapshot->facts.values);
    else if (value != NULL)
        text_append(text, spell_number(object, value));
    else if (string_equal(object->type, "NoneType"))
        text_append(text, "None");
    else if (*object->detail.name != '\0')
        text_printf(text, "<%s %s>", object->type, object->detail.name);
    else if (object->length >= 0)
        text_printf(text, "%s[%s]", object->type, format_count(object->length).text);
    else
        text_append(text, object->type);
}

/* A key that the program's code has is a name, and is there without --values too. */
static bool append_label(struct text *text, const struct container_entry *entry)
{
    const struct label *label = &entry->label;
    if (*label->text == '\0' || label->form == LABEL_EACH ||
        (label->form != LABEL_KEY && entry->key != NONE && label->form != LABEL_ATTRIBUTE))
        return false;
    text_printf(text, label->form == LABEL_NUMBER_KEY ? "%s" : "'%s'", label->text);
    return true;
}

static void append_opened(struct text *text, struct snapshot *snapshot, uint32_t id, int depth,
                          size_t end);

/* NOLINTNEXTLINE(misc-no-recursion): to DEEPEST */
static void append_entries(struct text *text, struct snapshot *snapshot, const vec_entries *entries,
                           bool are_attributes, int depth, size_t end)
{
    for (size_t i = 0; i < entries->count; i++) {
        const struct container_entry *entry = &entries->items[i];
        text_append(text, i > 0 ? ", " : "");
        if (i == MOST_OPENED || (i > 0 && text_length(text) > end)) {
            text_append(text, "...");
            return;
        }
        if (are_attributes) {
            text_printf(text, "%s=", *entry->label.text != '\0' ? entry->label.text : "?");
        } else if (append_label(text, entry)) {
            text_append(text, ": ");
        } else if (entry->key != NONE) {
            append_opened(text, snapshot, entry->key, depth + 1, end);
            text_append(text, ": ");
        }
        append_opened(text, snapshot, entry->value, depth + 1, end);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): to DEEPEST */
static void append_opened(struct text *text, struct snapshot *snapshot, uint32_t id, int depth,
                          size_t end)
{
    const struct object_row object = snapshot_object(snapshot, id);
    const struct brackets *brackets = brackets_of(object.type);
    const bool has_room = depth < DEEPEST && text_length(text) <= end;
    AUTO_VEC vec_entries entries = {0};
    const bool is_nameless = *object.detail.name == '\0';
    /* A long tuple is a record, whose first fields tell more than its length does. */
    if (has_room && is_nameless && object.length < 0)
        entries = entries_of_instance(snapshot, id, MOST_OPENED + 1);
    else if (has_room && is_nameless &&
             (object.length <= MOST_OPENED || string_equal(object.type, "tuple")))
        entries = entries_first(snapshot, &object, MOST_OPENED + 1);
    if (entries.count == 0) {
        append_closed(text, snapshot, &object);
        return;
    }
    if (brackets == NULL)
        text_append(text, string_after_last(object.type, '.'));
    text_append(text, brackets != NULL ? brackets->open : "(");
    append_entries(text, snapshot, &entries, object.length < 0, depth, end);
    text_append(text, entries.count == 1 && string_equal(object.type, "tuple") ? "," : "");
    text_append(text, brackets != NULL ? brackets->close : ")");
}

void append_preview(struct text *text, struct snapshot *snapshot, uint32_t object)
{
    append_opened(text, snapshot, object, 0, text_length(text) + WIDEST);
}

void append_key_preview(struct text *text, struct snapshot *snapshot,
                        const struct container_entry *entry)
{
    if (label_is_index(entry->label.form))
        text_printf(text, "%u", entry->label.number);
    else if (!append_label(text, entry) && entry->key != NONE)
        append_preview(text, snapshot, entry->key);
}

/* So that no character or escape is cut in two, backslashes and all beyond ASCII count. */
static bool is_in_word(char byte)
{
    return isalnum((unsigned char)byte) || byte == '\\' || (byte & 0x80) != 0;
}

void append_common_ends(struct text *text, const char *const *texts, size_t count)
{
    const char *first = texts[0];
    const size_t length = strlen(first);
    size_t head = length, tail = length, shortest = length;
    for (size_t i = 1; i < count; i++) {
        const size_t other = strlen(texts[i]);
        size_t same = 0;
        while (same < MIN(head, other) && texts[i][same] == first[same])
            same++;
        head = same;
        for (same = 0;
             same < MIN(tail, other) && texts[i][other - 1 - same] == first[length - 1 - same];)
            same++;
        tail = same;
        shortest = MIN(shortest, other);
    }
    while (head > 0 && is_in_word(first[head - 1]))
        head--;
    tail = MIN(tail, shortest - head);
    while (tail > 0 && is_in_word(first[length - tail]))
        tail--;
    text_append_bytes(text, first, head);
    text_printf(text, "*%s", first + length - tail);
}

/* Appends the distinct ones, unless there are too many; or hardly more of them than of their kinds.
 */
static bool append_alternatives(struct text *text, const char *const *texts, size_t count,
                                bool must_repeat)
{
    const char *distinct[MOST_ALTERNATIVES];
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        size_t at = 0;
        while (at < found && !string_equal(distinct[at], texts[i]))
            at++;
        if (at == MOST_ALTERNATIVES)
            return false;
        distinct[at] = texts[i];
        found += at == found;
    }
    if (must_repeat && found > 1 && 2 * found > count)
        return false;
    for (size_t i = 0; i < found; i++)
        text_printf(text, "%s%s", i > 0 ? " | " : "", distinct[i]);
    return true;
}

typedef VEC(char *) vec_strings;

static void strings_free(vec_strings *strings)
{
    vec_each (string, strings)
        memory_free(*string);
    vec_free(strings);
}

static void append_flat_likeness(struct text *text, struct snapshot *snapshot,
                                 const vec_u32 *objects)
{
    CLEANUP(strings_free) vec_strings previews = {0};
    AUTO_VEC VEC(const char *) types = {0};
    AUTO_VEC VEC(const char *) values = {0};
    const struct object_row first = snapshot_object(snapshot, objects->items[0]);
    vec_each (id, objects) {
        const struct object_row object = snapshot_object(snapshot, *id);
        const char *value = snapshot_value(snapshot, *id);
        AUTO_TEXT preview = {0};
        append_closed(&preview, snapshot, &object);
        vec_push(&previews, memory_copy_string(text_string(&preview)));
        vec_push(&types, object.type);
        if (value != NULL && is_text(&object) && string_equal(object.type, first.type))
            vec_push(&values, value);
    }
    if (append_alternatives(text, (const char *const *)previews.items, previews.count, true))
        return;
    if (values.count == objects->count) {
        AUTO_TEXT common = {0};
        append_common_ends(&common, values.items, values.count);
        append_quoted(text, &first, text_string(&common), false);
    } else if (!append_alternatives(text, types.items, types.count, false)) {
        text_append(text, "objects of many types");
    }
}

/* Fills a column for each place, and returns their number; or 0 unless they are all short tuples of
 * one type and length. That type may be a namedtuple. */
static size_t split_tuples(struct snapshot *snapshot, const vec_u32 *objects, const char *type,
                           vec_u32 *columns)
{
    size_t length = 0;
    vec_each (id, objects) {
        const struct object_row object = snapshot_object(snapshot, *id);
        if (!string_equal(object.type, type) || object.length > MOST_OPENED)
            return 0;
        AUTO_VEC vec_entries items = entries_first(snapshot, &object, MOST_OPENED);
        if ((id != objects->items && items.count != length) || items.count == 0 ||
            !label_is_index(items.items[0].label.form))
            return 0;
        length = items.count;
        for (size_t i = 0; i < length; i++)
            vec_push(&columns[i], items.items[i].value);
    }
    return length;
}

/* NOLINTNEXTLINE(misc-no-recursion): to DEEPEST */
static void append_nested_likeness(struct text *text, struct snapshot *snapshot,
                                   const vec_u32 *objects, int depth)
{
    vec_u32 columns[MOST_OPENED] = {0};
    const char *type = snapshot_object(snapshot, objects->items[0]).type;
    const bool is_plain = string_equal(type, "tuple");
    const bool may_be_tuple = depth < DEEPEST && (is_plain || brackets_of(type) == NULL);
    const size_t length = may_be_tuple ? split_tuples(snapshot, objects, type, columns) : 0;
    if (length == 0)
        append_flat_likeness(text, snapshot, objects);
    else if (!is_plain)
        text_append(text, string_after_last(type, '.'));
    for (size_t i = 0; i < length; i++) {
        text_append(text, i == 0 ? "(" : ", ");
        append_nested_likeness(text, snapshot, &columns[i], depth + 1);
    }
    text_append(text, length == 0 ? "" : length == 1 && is_plain ? ",)" : ")");
    for (size_t i = 0; i < MOST_OPENED; i++)
        vec_free(&columns[i]);
}

void append_likeness(struct text *text, struct snapshot *snapshot, const vec_u32 *objects)
{
    append_nested_likeness(text, snapshot, objects, 0);
}
