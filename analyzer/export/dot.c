/* Chooses the paths to draw. In the drawing of an object each box is an object. In the others a box
 * stands for all the objects of one pattern, and the paths are those of examples. */
#include "analyzer/analysis/holders/merge.h"
#include "analyzer/analysis/objects/resolve.h"
#include "analyzer/analysis/objects/type_paths.h"
#include "analyzer/export/drawing.h"
#include "analyzer/export/export.h"
#include "analyzer/wording/findings.h"
#include "analyzer/wording/objects.h"
#include "common/format.h"

enum {
    SMALLEST_SHARE = 100, /* of the heap, for a finding to be drawn */
    MOST_OWNERS_DRAWN = 4,
};

/* A box that stands for many objects, and where paths end. */
struct target {
    uint32_t example;
    uint32_t box;
};

struct artist {
    struct drawing drawing;
    struct pathfinder finder;
    bool by_pattern;
    bool native;
    VEC(struct target) targets;
};

static void append_bytes(struct text *label, const struct artist *artist, int64_t size,
                         int64_t native)
{
    append_weight(label, size, artist->native ? native : 0);
}

static void append_key(struct text *key, struct artist *artist, const struct object_row *object)
{
    if (artist->by_pattern) {
        text_printf(key, "%s %s", path_pattern(&artist->finder, object->id).text, object->type);
    } else {
        text_printf(key, "%u", object->id);
    }
}

static uint32_t draw_object(struct artist *artist, uint32_t id, enum box_style style)
{
    struct object_row object = snapshot_object(artist->finder.snapshot, id);
    AUTO_TEXT key = {0};
    AUTO_TEXT label = {0};
    append_key(&key, artist, &object);
    text_append(&label, object.type);
    if (!artist->by_pattern) {
        text_append(&label, *object.detail.name != '\0' ? " " : "");
        append_detail(&label, &object.detail);
        text_printf(&label, "\n%s, retains ", format_address(object.address).text);
        append_bytes(&label, artist, object.retained, object.native);
    }
    return drawing_box(&artist->drawing, text_string(&key), text_string(&label), style);
}

/* Appends what an object's pattern adds to `*above`, which it then becomes. */
static void append_further_hops(struct text *hops, struct artist *artist, uint32_t object,
                                uint32_t *above)
{
    struct path_pattern pattern = path_pattern(&artist->finder, object);
    text_append(hops, pattern.text + routes_shared_length(artist->finder.snapshot->routes,
                                                          pattern.route, *above));
    *above = pattern.route;
}

/* Draws the best path to the object, which ends in the box `end`. */
static void draw_path(struct artist *artist, uint32_t object, uint32_t end)
{
    AUTO_PATH path = path_find(&artist->finder, object, PATH_HOPS_SUBJECT);
    uint32_t above = NONE;
    uint32_t from = NONE;
    size_t start = 0;
    vec_each (step, &path.steps) {
        AUTO_TEXT text = {0};
        if (artist->by_pattern)
            append_further_hops(&text, artist, step->object, &above);
        else
            text_append_bytes(&text, text_string(&path.text) + start, step->end - start);
        const char *hop = text_string(&text);

        uint32_t to = step->object == object ? end : draw_object(artist, step->object, BOX_PLAIN);
        if (from == NONE) {
            from = drawing_box(&artist->drawing, hop, hop, BOX_START);
            hop = "";
        }
        if (from != to)
            drawing_arrow(&artist->drawing, from, to, hop, step->guessed);
        from = to;
        start = step->end;
    }
}

static void draw_referrers(struct artist *artist, uint32_t object, uint32_t target, size_t limit)
{
    AUTO_CURSOR struct reference_cursor cursor =
        snapshot_references_to(artist->finder.snapshot, object);
    uint32_t parent = snapshot_object(artist->finder.snapshot, object).parent;
    size_t count = 0;
    for (struct reference_row reference; references_next(&cursor, &reference);) {
        if (reference.kind == EDGE_WEAK || reference.source == parent || count++ >= limit)
            continue;
        AUTO_TEXT hop = {0};
        label_append_path(&hop, &reference.label);
        uint32_t box = draw_object(artist, reference.source, BOX_PLAIN);
        draw_path(artist, reference.source, box);
        drawing_arrow(&artist->drawing, box, target, text_string(&hop),
                      reference.kind == EDGE_GUESSED);
    }
    if (count <= limit)
        return;
    AUTO_TEXT rest = {0};
    text_printf(&rest, "%s more references", format_count((int64_t)(count - limit)).text);
    drawing_arrow(&artist->drawing,
                  drawing_box(&artist->drawing, "", text_string(&rest), BOX_PLAIN), target, "",
                  false);
}

static bool draw_subject(struct artist *artist, const struct export_order *order,
                         struct error *error)
{
    struct object_row object;
    int64_t matches; /* not shown: the drawing says which of several matches it is of */
    if (!resolve_one(&artist->finder, order->object, &object, &matches, error))
        return false;
    AUTO_TEXT title = {0};
    AUTO_PATH path = path_find(&artist->finder, object.id, PATH_HOPS_LISTED);
    text_printf(&title, "What keeps %s alive", text_string(&path.text));
    drawing_start(&artist->drawing, text_string(&title));
    uint32_t target = draw_object(artist, object.id, BOX_TARGET);
    draw_path(artist, object.id, target);
    draw_referrers(artist, object.id, target, order->limit);
    drawing_finish(&artist->drawing);
    return true;
}

/* The box takes the place of the example's own, unless another target has done so. */
static void add_target(struct artist *artist, uint32_t example, const char *what, int64_t size,
                       int64_t native)
{
    struct object_row object = snapshot_object(artist->finder.snapshot, example);
    AUTO_TEXT key = {0};
    AUTO_TEXT label = {0};
    append_key(&key, artist, &object);
    if (drawing_has_box(&artist->drawing, text_string(&key)))
        text_printf(&key, " %zu", artist->targets.count);
    text_printf(&label, "%s\n", what);
    append_bytes(&label, artist, size, native);
    uint32_t box =
        drawing_box(&artist->drawing, text_string(&key), text_string(&label), BOX_TARGET);
    vec_push(&artist->targets, (struct target){example, box});
}

/* Where containers share an object on the way to a target, draws those that the way misses. */
static void draw_owners(struct artist *artist, const struct target *target)
{
    struct snapshot *snapshot = artist->finder.snapshot;
    AUTO_PATH path = path_find(&artist->finder, target->example, PATH_HOPS_LISTED);
    AUTO_MAP passed = {0};
    vec_each (step, &path.steps) {
        uint32_t holder = snapshot_object(snapshot, step->object).holder;
        *map_entry(&passed, holder) = 0;
        AUTO_VEC vec_u32 owners = snapshot_owners(snapshot, holder);
        for (size_t i = 0; i < MIN(owners.count, MOST_OWNERS_DRAWN); i++) {
            struct holder_row row;
            if (map_get(&passed, owners.items[i]) != NONE ||
                !snapshot_holder(snapshot, owners.items[i], &row) || row.example == NONE)
                continue;
            uint32_t owner = row.example;
            uint32_t box = draw_object(artist, owner, BOX_PLAIN);
            draw_path(artist, owner, box);
            uint32_t shared = step->object == target->example
                                  ? target->box
                                  : draw_object(artist, step->object, BOX_PLAIN);
            drawing_arrow(&artist->drawing, box, shared, "also holds", false);
        }
    }
}

static void draw_targets(struct artist *artist)
{
    vec_each (target, &artist->targets) {
        draw_path(artist, target->example, target->box);
        draw_owners(artist, target);
    }
}

static void draw_type_rows(struct artist *artist, const struct type_paths *paths, const char *type,
                           size_t limit)
{
    int64_t count = paths->count;
    int64_t size = paths->size;
    int64_t native = paths->native;
    for (size_t i = 0; i < MIN(limit, paths->list.count); i++) {
        const struct type_path *row = &paths->list.items[i];
        AUTO_TEXT what = {0};
        append_instances(&what, format_count(row->count).text, type);
        add_target(artist, row->example, text_string(&what), row->size, row->native);
        count -= row->count;
        size -= row->size;
        native -= row->native;
    }
    draw_targets(artist);
    AUTO_TEXT rest = {0};
    append_instances(&rest, format_count(count).text, type);
    text_append(&rest, "\n");
    append_bytes(&rest, artist, size, native);
    text_append(&rest, ", on other paths");
    if (count > 0)
        drawing_box(&artist->drawing, "", text_string(&rest), BOX_TARGET);
}

static bool draw_type(struct artist *artist, const struct export_order *order, struct error *error)
{
    AUTO_TYPE_CHOICE choice = {0};
    if (!type_choose(artist->finder.snapshot, order->type, &choice, error))
        return false;
    struct type_paths paths = type_paths_find(&artist->finder, &choice);
    AUTO_TEXT title = {0};
    text_printf(&title, "What keeps %s %s alive", format_count(paths.count).text,
                text_string(&choice.name));
    drawing_start(&artist->drawing, text_string(&title));
    draw_type_rows(artist, &paths, text_string(&choice.name), order->limit);
    vec_free(&paths.list);
    drawing_finish(&artist->drawing);
    return true;
}

static int64_t weigh_objects(const struct holder_tree *tree, uint32_t holder)
{
    return holder_latest(tree, holder)->size;
}

/* No path leads to a library, to threads or to shared buffers, so only their names are drawn. */
static void draw_objectless(struct artist *artist, const struct outline *outline,
                            const struct part_outline *part)
{
    const char *name = holder_path(outline->tree, part->holder);
    AUTO_TEXT label = {0};
    AUTO_TEXT key = {0};
    if (outline_is_unheld(outline))
        text_append(&label, "C memory");
    else
        part_append_what(&label, outline, part);
    text_printf(&label, "\n%s%s", format_bytes(part->weight).text,
                outline->estimated ? ", estimated" : "");
    text_printf(&key, "%s %s", name, text_string(&label));
    uint32_t start = drawing_box(&artist->drawing, name, name, BOX_START);
    uint32_t end =
        drawing_box(&artist->drawing, text_string(&key), text_string(&label), BOX_TARGET);
    drawing_arrow(&artist->drawing, start, end, "", false);
}

static void draw_suspects(struct artist *artist, size_t limit)
{
    AUTO_HOLDER_TREE tree = holder_tree_load(&artist->finder.snapshot, 1);
    AUTO_FINDINGS findings = findings_compute(&tree, artist->native ? weigh_change : weigh_objects,
                                              (struct threshold){0});
    drawing_start(&artist->drawing, "Where the biggest holders have their bytes");
    for (size_t i = 0; i < MIN(limit, findings.list.count); i++) {
        const struct finding *finding = &findings.list.items[i];
        if (i > 0 && finding->weight < findings.gains / SMALLEST_SHARE)
            break;
        struct outline outline = outline_make(&findings, finding);
        for (const struct part_outline *part = outline.parts;
             part < outline.parts + outline.part_count; part++) {
            const struct holder_node *holder = part->holder;
            AUTO_TEXT what = {0};
            append_instances(&what, format_count(part->count).text, holder->type);
            if (holder->example != NONE)
                add_target(artist, holder->example, text_string(&what), part->weight, 0);
            else if (artist->native)
                draw_objectless(artist, &outline, part);
        }
    }
    draw_targets(artist);
    drawing_finish(&artist->drawing);
}

bool export_dot(const struct export_order *order, FILE *out, struct error *error)
{
    bool has_subject = order->object != NULL;
    if (has_subject && order->type != NULL)
        return error_usage(error, "give either an object or --type");
    struct artist artist = {.drawing = {.out = out},
                            .finder = {.snapshot = order->snapshot},
                            .by_pattern = !has_subject,
                            .native = order->native};
    bool done = true;
    if (has_subject)
        done = draw_subject(&artist, order, error);
    else if (order->type != NULL)
        done = draw_type(&artist, order, error);
    else
        draw_suspects(&artist, order->limit);
    pathfinder_free(&artist.finder);
    vec_free(&artist.targets);
    return done;
}
