#include "analyzer/cells.h"

#include <inttypes.h>

#include "common/format.h"

void cells_object(struct section *section, const struct object *object)
{
    cell_integer(section, object->retained);
    cell_integer(section, object->size);
    cell_integer(section, object->native);
    cell_integer(section, (int64_t)object->address);
    cell_text(section, object->type);
}

static void append_content(struct text *text, const struct object *object, const char *value)
{
    detail_append(text, &object->detail);
    if (object->length >= 0 && text_length(text) == 0)
        text_printf(text, "len %s", format_count(object->length).text);
    if (value != NULL)
        text_printf(text, object->length >= 0 ? "%s'%s'" : "%s%s",
                    text_length(text) > 0 ? ", " : "", value);
}

void cells_content(struct section *section, struct snapshot *snapshot, const struct object *object)
{
    const char *value = object_value(snapshot, object->id);
    cell_integer_if(section, object->length >= 0, object->length);
    cell_text_if_any(section, object->detail.name);
    if (value != NULL)
        cell_text(section, value);
    else
        cell_null(section);
    AUTO_TEXT content = {0};
    append_content(&content, object, value);
    cell_text(section, text_string(&content));
}

void cells_reference(struct section *section, const struct reference *reference)
{
    AUTO_TEXT name = {0};
    AUTO_TEXT hop = {0};
    reference_append_name(&name, &reference->label);
    label_append_path(&hop, &reference->label);
    cell_text(section, text_string(&name));
    cell_text(section, text_string(&hop));
    cell_text(section, reference_kind_name(reference->kind));
    cell_printf(section, "%s%s", text_string(&hop),
                reference->kind == EDGE_WEAK ? "  (weak)"
                                             : guess_mark(reference->kind == EDGE_GUESSED));
}

const char *guess_mark(bool guessed)
{
    return guessed ? "  (guessed)" : "";
}

void cells_path(struct section *section, const char *path, bool guessed)
{
    cell_text(section, path);
    cell_boolean(section, guessed);
    cell_printf(section, "%s%s", path, guess_mark(guessed));
}

void cells_path_of(struct section *section, struct pathfinder *finder, uint32_t object)
{
    AUTO_PATH path = path_find(finder, object, PATH_HOPS_LISTED);
    cells_path(section, text_string(&path.text), path.guessed);
}

void cell_from_sql(struct section *section, sqlite3_stmt *statement, int column)
{
    int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_INTEGER || type == SQLITE_NULL) {
        cell_integer_if(section, type == SQLITE_INTEGER, sqlite3_column_int64(statement, column));
        return;
    }
    if (type == SQLITE_FLOAT) {
        cell_real(section, sqlite3_column_double(statement, column));
        return;
    }
    const uint8_t *bytes = type == SQLITE_TEXT ? sqlite3_column_text(statement, column)
                                               : sqlite3_column_blob(statement, column);
    size_t length = bytes != NULL ? (size_t)sqlite3_column_bytes(statement, column) : 0;
    if (type == SQLITE_TEXT) {
        cell_bytes(section, bytes, length);
        return;
    }
    AUTO_TEXT hex = {0};
    for (size_t i = 0; i < length; i++)
        text_printf(&hex, "%02x", bytes[i]);
    cell_text(section, text_string(&hex));
}

void append_instances(struct text *text, const char *count, const char *type)
{
    text_printf(text, "%s %s", count, *type != '\0' ? type : "small");
    if (*type == '\0' || string_equal(type, "bytes") || string_equal(type, "code"))
        text_append(text, string_equal(count + (*count == '+'), "1") ? " object" : " objects");
}

static json_t *nested_object(struct pathfinder *finder, const struct object *object,
                             const struct path *path)
{
    const char *value = object_value(finder->snapshot, object->id);
    int generation = object_generation(object->flags);
    bool guessed;
    return json_pack(
        "{so so sI sI sI sI so so sb sb sb so so so so so so sb}", "address",
        nested_address(object->address), "type", nested_text(object->type), "size",
        (json_int_t)object->size, "retained", (json_int_t)object->retained, "native",
        (json_int_t)object->native, "refcount", (json_int_t)object->refcount, "length",
        object->length >= 0 ? json_integer(object->length) : json_null(), "generation",
        generation >= 0 ? json_integer(generation) : json_null(), "immortal",
        object->flags & OBJECT_IMMORTAL, "garbage", object->flags & OBJECT_GARBAGE, "unexplained",
        object->flags & OBJECT_UNEXPLAINED, "detail", nested_text(object->detail.name), "file",
        nested_text(object->detail.file), "line",
        object->detail.line > 0 ? json_integer(object->detail.line) : json_null(), "value",
        value != NULL && *value == '\0' ? json_string("") : nested_text(value != NULL ? value : ""),
        "path", nested_text(text_string(&path->text)), "holder",
        nested_text(path_pattern(finder, object->id, &guessed)), "guessed", path->guessed);
}

void say_subject(struct report *report, struct pathfinder *finder, const struct object *object)
{
    AUTO_PATH path = path_find(finder, object->id, PATH_HOPS_SUBJECT);
    AUTO_TEXT content = {0};
    append_content(&content, object, object_value(finder->snapshot, object->id));
    bool has_content = text_length(&content) > 0;
    report_say(report, "%s%s", text_string(&path.text), guess_mark(path.guessed));
    report_say(report, "  %s%s%s%s at %s: %s, retains %s", object->type, has_content ? " (" : "",
               text_string(&content), has_content ? ")" : "", format_address(object->address).text,
               format_bytes(object->size).text, format_bytes(object->retained).text);
    if (object->native > 0)
        report_say(report, "  and %s of native memory, inferred",
                   format_bytes(object->native).text);
    report_extra(report, "object", nested_object(finder, object, &path));
}

void say_collector(struct report *report, struct snapshot *snapshot)
{
    if (!snapshot_has_fact(snapshot, "gc_enabled"))
        return;
    int64_t threshold = snapshot_fact(snapshot, "gc_threshold0");
    const char *state = "on";
    if (snapshot_fact(snapshot, "gc_enabled") == 0)
        state = "OFF: gc.disable() was called";
    else if (threshold == 0)
        state = "OFF: its first threshold is 0";
    report_say(report,
               "The collector is %s. Thresholds (%" PRId64 ", %" PRId64 ", %" PRId64
               "), %s collections, %s frozen, %s in gc.garbage.",
               state, threshold, snapshot_fact(snapshot, "gc_threshold1"),
               snapshot_fact(snapshot, "gc_threshold2"),
               format_count(snapshot_fact(snapshot, "gc_epoch")).text,
               format_count(snapshot_fact(snapshot, "gc_frozen")).text,
               format_count(snapshot_fact(snapshot, "gc_garbage")).text);
}

size_t list_roots(struct report *report, struct snapshot *snapshot, uint32_t object)
{
    static const struct column columns[] = {
        {"kind", "ROOT", UNIT_PLAIN, false},
        {"label", "HELD AS", UNIT_PLAIN, false},
        {0},
    };
    struct section *section = report_section(report, "roots", columns);
    AUTO_QUERY query =
        query_with(snapshot, "SELECT kind, label FROM roots WHERE object = ?1", object);
    while (query_next(&query)) {
        cell_text(section, query_text(&query, 0));
        cell_text(section, query_text(&query, 1));
    }
    return section_row_count(section);
}
