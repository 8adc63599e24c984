#include "analyzer/wording/objects.h"

#include <inttypes.h>

#include "analyzer/analysis/objects/native.h"
#include "analyzer/analysis/objects/resolve.h"
#include "common/format.h"

void append_place(struct text *text, const struct detail_row *detail)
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

void append_detail(struct text *text, const struct detail_row *detail)
{
    text_append(text, detail->name);
    if (*detail->name != '\0' && *detail->file != '\0')
        text_append(text, ", ");
    append_place(text, detail);
}

static const char *reference_kind_name(enum edge_kind kind)
{
    if (kind == EDGE_WEAK)
        return "weak";
    return kind == EDGE_GUESSED ? "guessed" : "strong";
}

/* The attribute, index, key or variable alone, with no punctuation. */
static void reference_append_name(struct text *text, const struct label *label)
{
    if (label_is_index(label->form))
        text_printf(text, "%u", label->number);
    else if (*label->text == '\0')
        text_printf(text, "#%u", label->number);
    else
        text_append(text, label->text);
}

void cells_object(struct section *section, const struct object_row *object)
{
    cell_integer(section, object->retained);
    cell_integer(section, object->size);
    cell_integer(section, object->native);
    cell_integer(section, (int64_t)object->address);
    cell_text(section, object->type);
}

const char *spell_number(const struct object_row *object, const char *value)
{
    if (string_equal(object->type, "bool"))
        return string_equal(value, "0") ? "False" : "True";
    return *value != '\0' ? value : "nan"; /* which SQLite stores as NULL */
}

static void append_content(struct text *text, const struct object_row *object, const char *value)
{
    append_detail(text, &object->detail);
    if (object->length >= 0 && text_length(text) == 0)
        text_printf(text, "len %s", format_count(object->length).text);
    if (value != NULL)
        text_printf(text, object->length >= 0 ? "%s'%s'" : "%s%s",
                    text_length(text) > 0 ? ", " : "",
                    object->length >= 0 ? value : spell_number(object, value));
}

void cells_content(struct section *section, struct snapshot *snapshot,
                   const struct object_row *object)
{
    const char *value = snapshot_value(snapshot, object->id);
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

void cells_reference(struct section *section, const struct reference_row *reference)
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

void append_weight(struct text *text, int64_t size, int64_t native)
{
    text_append(text, format_bytes(size + native).text);
    if (native != 0)
        text_printf(text, " (%s, and %s native)", format_bytes(size).text,
                    format_bytes(native).text);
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

void cell_datum(struct section *section, struct datum datum)
{
    if (datum.kind == DATUM_REAL) {
        cell_real(section, datum.real);
    } else if (datum.kind == DATUM_TEXT) {
        cell_bytes(section, datum.bytes, datum.length);
    } else if (datum.kind == DATUM_BLOB) {
        AUTO_TEXT hex = {0};
        for (size_t i = 0; i < datum.length; i++)
            text_printf(&hex, "%02x", datum.bytes[i]);
        cell_text(section, text_string(&hex));
    } else {
        cell_integer_if(section, datum.kind == DATUM_INTEGER, datum.integer);
    }
}

void append_instances(struct text *text, const char *count, const char *type)
{
    text_printf(text, "%s %s", count, *type != '\0' ? type : "small");
    if (*type == '\0' || string_equal(type, "bytes") || string_equal(type, "code"))
        text_append(text, string_equal(count + (*count == '+'), "1") ? " object" : " objects");
}

static json_t *nested_object(struct pathfinder *finder, const struct object_row *object,
                             const struct path *path)
{
    const char *value = snapshot_value(finder->snapshot, object->id);
    int generation = object_generation(object->flags);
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
        nested_text(path_pattern(finder, object->id).text), "guessed", path->guessed);
}

static void say_object(struct answer *answer, struct pathfinder *finder,
                       const struct object_row *object)
{
    AUTO_PATH path = path_find(finder, object->id, PATH_HOPS_SUBJECT);
    AUTO_TEXT content = {0};
    append_content(&content, object, snapshot_value(finder->snapshot, object->id));
    bool has_content = text_length(&content) > 0;
    answer_say(answer, "%s%s", text_string(&path.text), guess_mark(path.guessed));
    answer_say(answer, "  %s%s%s%s at %s: %s, retains %s", object->type, has_content ? " (" : "",
               text_string(&content), has_content ? ")" : "", format_address(object->address).text,
               format_bytes(object->size).text, format_bytes(object->retained).text);
    bool estimated = (object->flags & OBJECT_ESTIMATED) != 0;
    if (object->native > 0)
        answer_say(answer, "  and %s of native memory, %s", format_bytes(object->native).text,
                   estimated ? "estimated" : "inferred");
    int64_t shared = native_shared_by(finder->snapshot, object->id);
    if (shared > 0)
        answer_say(answer, "  shares %s of native memory with other objects",
                   format_bytes(shared).text);
    json_t *nested = nested_object(finder, object, &path);
    json_object_set_new(nested, "estimated", json_boolean(estimated));
    json_object_set_new(nested, "native_shared", json_integer(shared));
    answer_extra(answer, "object", nested);
}

bool say_subject(struct answer *answer, struct pathfinder *finder, const char *name,
                 struct object_row *object, struct error *error)
{
    int64_t count = 0;
    if (!resolve_one(finder, name, object, &count, error))
        return false;
    if (count > 1) {
        answer_say(answer, "%s matches %s objects. This is the one that retains most.", name,
                   format_count(count).text);
        answer_break(answer);
    }
    answer_extra(answer, "matches", json_integer(count));
    say_object(answer, finder, object);
    return true;
}

void say_collector(struct answer *answer, struct snapshot *snapshot)
{
    if (!snapshot->facts.known.gc_enabled)
        return;
    int64_t threshold = snapshot->facts.gc_threshold0;
    const char *state = "on";
    if (snapshot->facts.gc_enabled == 0)
        state = "OFF: gc.disable() was called";
    else if (threshold == 0)
        state = "OFF: its first threshold is 0";
    answer_say(answer,
               "The collector is %s. Thresholds (%" PRId64 ", %" PRId64 ", %" PRId64
               "), %s collections, %s frozen, %s in gc.garbage.",
               state, threshold, snapshot->facts.gc_threshold1, snapshot->facts.gc_threshold2,
               format_count(snapshot->facts.gc_epoch).text,
               format_count(snapshot->facts.gc_frozen).text,
               format_count(snapshot->facts.gc_garbage).text);
}
