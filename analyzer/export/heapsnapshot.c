/* The arrays of nodes and edges are streamed, so this takes five bytes of memory an object, and the
 * names. Readers want the root first with id 1, "nodes" right after "snapshot", and every number
 * below 2^32.
 *
 * The nodes are: three that stand for no object; the objects, in the order of their ids; the
 * further pieces of objects that are too big for one node; and pieces for native bytes that are no
 * object's. */

#include "analyzer/analysis/objects/types.h"
#include "analyzer/export/export.h"
#include "analyzer/render/answer.h"
#include "common/format.h"
#include "schema/read/native.h"
#include "schema/read/references.h"

/* Places in the lists of `meta`. */
enum node_type {
    NODE_STRING = 2,
    NODE_OBJECT = 3,
    NODE_CLOSURE = 5,
    NODE_NATIVE = 8,
    NODE_SYNTHETIC = 9,
};

enum link_type {
    LINK_CONTEXT = 0,
    LINK_ELEMENT = 1,
    LINK_PROPERTY = 2,
    LINK_INTERNAL = 3,
    LINK_WEAK = 6,
};

static const char meta[] =
    "{\"node_fields\":[\"type\",\"name\",\"id\",\"self_size\",\"edge_count\",\"trace_node_id\","
    "\"detachedness\"],\"node_types\":[[\"hidden\",\"array\",\"string\",\"object\",\"code\","
    "\"closure\",\"regexp\",\"number\",\"native\",\"synthetic\",\"concatenated string\","
    "\"sliced string\",\"symbol\",\"bigint\",\"object shape\"],\"string\",\"number\",\"number\","
    "\"number\",\"number\",\"number\"],\"edge_fields\":[\"type\",\"name_or_index\",\"to_node\"],"
    "\"edge_types\":[[\"context\",\"element\",\"property\",\"internal\",\"hidden\",\"shortcut\","
    "\"weak\"],\"string_or_number\",\"node\"],\"trace_function_info_fields\":[\"function_id\","
    "\"name\",\"script_name\",\"script_id\",\"line\",\"column\"],\"trace_node_fields\":[\"id\","
    "\"function_info_index\",\"count\",\"size\",\"children\"],\"sample_fields\":[\"timestamp_us\","
    "\"last_assigned_id\"],\"location_fields\":[\"object_index\",\"script_id\",\"line\","
    "\"column\"]}";

/* Browsers measure distance from what the root refers to directly. So only modules and threads are
 * there, and their paths come first among an object's retainers. */
enum {
    TOP_ROOT,
    TOP_RUNTIME,
    TOP_GARBAGE,
    TOP_COUNT
};

enum {
    NODE_FIELDS = 7,
    MOST_PIECES = 1 << 20
};
#define LARGEST_NODE ((int64_t)UINT32_MAX)

struct link {
    enum link_type type;
    uint32_t name; /* a string's id, or an element's index */
    uint32_t node;
};

struct piece {
    uint32_t object; /* or NONE */
    uint32_t size;
    const char *name;
};

struct writer {
    struct snapshot *snapshot;
    FILE *out;
    bool native;           /* an object's size takes in its own native bytes */
    const char *separator; /* before the next item of the array being written */
    struct intern_table strings;
    VEC(struct link) top[TOP_COUNT];
    VEC(struct piece) pieces; /* in the order of their objects */
    uint32_t *link_counts;
    bool *garbage;
    uint64_t link_count;
};

static void writer_free(struct writer *writer)
{
    intern_free(&writer->strings);
    for (size_t i = 0; i < TOP_COUNT; i++)
        vec_free(&writer->top[i]);
    vec_free(&writer->pieces);
    memory_free(writer->link_counts);
    memory_free(writer->garbage);
}

static void add_top(struct writer *writer, size_t top, const char *name, uint32_t node)
{
    struct link link = {LINK_PROPERTY, intern_string(&writer->strings, name), node};
    vec_push(&writer->top[top], link);
    writer->link_count++;
}

static void survey_roots(struct writer *writer)
{
    add_top(writer, TOP_ROOT, "runtime", TOP_RUNTIME);
    add_top(writer, TOP_ROOT, "garbage", TOP_GARBAGE);
    AUTO_CURSOR struct root_cursor cursor = snapshot_roots(writer->snapshot, ROOT_EXTERNAL);
    for (struct root_row root; roots_next(&cursor, &root);)
        add_top(writer, root.kind <= ROOT_THREAD ? TOP_ROOT : TOP_RUNTIME,
                routes_text(writer->snapshot->routes, root.route), TOP_COUNT + root.object);
}

static int64_t size_of(const struct writer *writer, const struct object_outline *object)
{
    return object->size + (writer->native ? object->native : 0);
}

static void add_pieces(struct writer *writer, uint32_t object, const char *name, int64_t size)
{
    for (; size > 0; size -= LARGEST_NODE) {
        if (writer->pieces.count == MOST_PIECES) {
            snapshot_damaged(writer->snapshot, "its objects are impossibly big");
            return;
        }
        vec_push(&writer->pieces, (struct piece){object, (uint32_t)MIN(size, LARGEST_NODE), name});
        if (object != NONE) {
            writer->link_counts[object]++;
            writer->link_count++;
        } else {
            add_top(writer, TOP_RUNTIME, name,
                    TOP_COUNT + writer->snapshot->object_count + (uint32_t)writer->pieces.count -
                        1);
        }
    }
}

static void survey_objects(struct writer *writer)
{
    AUTO_CURSOR struct object_cursor cursor =
        snapshot_garbage_or_larger(writer->snapshot, LARGEST_NODE);
    for (struct object_outline object; objects_next(&cursor, &object);) {
        writer->garbage[object.id] = (object.flags & OBJECT_GARBAGE) != 0;
        if (writer->garbage[object.id] && object.dominator == NONE)
            add_top(writer, TOP_GARBAGE, "<garbage>", TOP_COUNT + object.id);
        add_pieces(writer, object.id, "(bytes beyond 4 GiB)",
                   size_of(writer, &object) - LARGEST_NODE);
    }
}

static void survey_objectless(struct writer *writer)
{
    struct snapshot *snapshot = writer->snapshot;
    AUTO_VEC vec_unheld_rows unheld = snapshot_unheld(snapshot);
    vec_each (row, &unheld)
        add_pieces(writer, NONE, row->name, row->bytes);
    AUTO_VEC vec_thread_group_rows groups = snapshot_thread_groups(snapshot);
    struct holder_row holder;
    vec_each (group, &groups)
        if (snapshot_holder(snapshot, group->holder, &holder))
            add_pieces(writer, NONE, routes_text(snapshot->routes, holder.route),
                       group->stack_bytes);
    AUTO_SHARE_LIST shares = snapshot_shares(snapshot);
    int64_t shared = 0;
    vec_each (share, &shares.rows)
        shared += share->object == NONE ? share->bytes : 0;
    add_pieces(writer, NONE, "(shared buffers)", shared);
}

static void start_array(struct writer *writer, const char *key)
{
    fprintf(writer->out, ",\n\"%s\":[", key);
    writer->separator = "";
}

/* Ids are odd, as those of JavaScript's own objects are. */
static void write_node(struct writer *writer, enum node_type type, uint32_t name, uint32_t index,
                       uint32_t size, size_t links)
{
    fprintf(writer->out, "%s%d,%u,%u,%u,%zu,0,0\n", writer->separator, type, name, 2 * index + 1,
            size, links);
    writer->separator = ",";
}

static void write_objects(struct writer *writer)
{
    AUTO_TYPE_NAMES types = type_names_load(writer->snapshot, &writer->strings);
    uint32_t str = intern_string(&writer->strings, "str");
    uint32_t function = intern_string(&writer->strings, "function");
    AUTO_CURSOR struct object_cursor cursor = snapshot_objects_described(writer->snapshot);
    uint32_t id = 0;
    for (struct object_outline object; objects_next(&cursor, &object) && object.id == id; id++) {
        uint32_t name = type_names_get(&types, object.type);
        enum node_type type = NODE_OBJECT;
        if (name == str && object.value != NULL)
            type = NODE_STRING;
        else if (name == function && object.detail != NULL)
            type = NODE_CLOSURE;
        if (type != NODE_OBJECT)
            name =
                intern_string(&writer->strings, type == NODE_STRING ? object.value : object.detail);
        write_node(writer, type, name, TOP_COUNT + id,
                   (uint32_t)MIN(size_of(writer, &object), LARGEST_NODE), writer->link_counts[id]);
    }
    if (id != writer->snapshot->object_count)
        snapshot_damaged(writer->snapshot, "an object is missing");
}

static void write_nodes(struct writer *writer)
{
    static const char *const names[TOP_COUNT] = {"", "(runtime)", "(garbage)"};
    start_array(writer, "nodes");
    for (uint32_t i = 0; i < TOP_COUNT; i++)
        write_node(writer, NODE_SYNTHETIC, intern_string(&writer->strings, names[i]), i, 0,
                   writer->top[i].count);
    write_objects(writer);
    uint32_t index = TOP_COUNT + writer->snapshot->object_count;
    vec_each (piece, &writer->pieces)
        write_node(writer, NODE_NATIVE, intern_string(&writer->strings, piece->name), index++,
                   piece->size, 0);
    fputc(']', writer->out);
}

static void write_link(struct writer *writer, struct link link)
{
    fprintf(writer->out, "%s%d,%u,%u\n", writer->separator, link.type, link.name,
            link.node * NODE_FIELDS);
    writer->separator = ",";
}

/* Garbage keeps nothing alive, so what it has of the living is weak. */
static enum link_type link_type_of(const struct writer *writer,
                                   const struct reference_row *reference)
{
    enum label_form form = reference->label.form;
    if (reference->kind == EDGE_WEAK ||
        (writer->garbage[reference->source] && !writer->garbage[reference->target]))
        return LINK_WEAK;
    if (label_is_index(form) && reference->kind != EDGE_GUESSED)
        return LINK_ELEMENT;
    if (form == LABEL_LOCAL)
        return LINK_CONTEXT;
    return form == LABEL_INTERNAL || form == LABEL_EACH ? LINK_INTERNAL : LINK_PROPERTY;
}

/* A label with no text is written as its pattern, or each would be a string of its own. */
static struct link link_of(struct writer *writer, const struct reference_row *reference,
                           struct text *name)
{
    struct link link = {link_type_of(writer, reference), reference->label.number,
                        TOP_COUNT + reference->target};
    if (link.type == LINK_ELEMENT)
        return link;
    text_truncate(name, 0);
    if (*reference->label.text != '\0')
        text_append(name, reference->label.text);
    else
        label_append_pattern(name, &reference->label);
    if (reference->kind == EDGE_GUESSED)
        text_append(name, " (guessed)");
    link.name = intern_string(&writer->strings, text_string(name));
    return link;
}

/* Links the pieces from number `next` on, of objects before `object`. Returns the next number. */
static uint32_t link_pieces(struct writer *writer, uint32_t next, uint32_t object)
{
    for (; next < writer->pieces.count && writer->pieces.items[next].object < object; next++)
        write_link(writer, (struct link){LINK_INTERNAL, intern_string(&writer->strings, "data"),
                                         TOP_COUNT + writer->snapshot->object_count + next});
    return next;
}

static void write_links(struct writer *writer)
{
    start_array(writer, "edges");
    for (size_t i = 0; i < TOP_COUNT; i++)
        vec_each (link, &writer->top[i])
            write_link(writer, *link);
    AUTO_TEXT name = {0};
    uint32_t next_piece = 0;
    AUTO_CURSOR struct reference_cursor cursor = snapshot_references(writer->snapshot);
    for (struct reference_row reference; references_next(&cursor, &reference);) {
        next_piece = link_pieces(writer, next_piece, reference.source);
        write_link(writer, link_of(writer, &reference, &name));
    }
    link_pieces(writer, next_piece, NONE);
    fputc(']', writer->out);
}

static void write_strings(struct writer *writer)
{
    start_array(writer, "strings");
    for (uint32_t id = 0; id < intern_count(&writer->strings); id++) {
        const char *text = intern_text(&writer->strings, id);
        json_t *string = *text != '\0' ? nested_text(text) : json_string("");
        fputs(id > 0 ? ",\n" : "", writer->out);
        json_dumpf(string, writer->out, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
        json_decref(string);
    }
    fputc(']', writer->out);
}

bool export_heapsnapshot(const struct export_order *order, FILE *out, struct error *error)
{
    struct snapshot *snapshot = order->snapshot;
    const uint32_t most_objects = UINT32_MAX / NODE_FIELDS - TOP_COUNT - MOST_PIECES;
    if (snapshot->object_count > most_objects) {
        (void)error_set(error, "%s has more objects than this format can hold (%s)", snapshot->path,
                        format_count(most_objects).text);
        return error_remedy(error, "The pprof format has no such limit.");
    }
    CLEANUP(writer_free)
    struct writer writer = {.snapshot = snapshot,
                            .out = out,
                            .native = order->native,
                            .link_counts = NEW_ARRAY(NULL, uint32_t, snapshot->object_count),
                            .garbage = NEW_ARRAY(NULL, bool, snapshot->object_count)};
    survey_roots(&writer);
    survey_objects(&writer);
    if (order->native)
        survey_objectless(&writer);
    writer.link_count += snapshot_count_references(snapshot, writer.link_counts);
    fprintf(out,
            "{\"snapshot\":{\"meta\":%s,\"node_count\":%zu,\"edge_count\":%ju,"
            "\"trace_function_count\":0}",
            meta, TOP_COUNT + snapshot->object_count + writer.pieces.count,
            (uintmax_t)writer.link_count);
    write_nodes(&writer);
    write_links(&writer);
    fputs(",\n\"trace_function_infos\":[],\n\"trace_tree\":[],\n\"samples\":[],\n\"locations\":[]",
          out);
    write_strings(&writer);
    fputs("}\n", out);
    return true;
}
