/* The lines of code of data.h: a finding's, the allocation sites, and a watch's writers. */
#include "analyzer/analysis/holders/mentions.h"
#include "analyzer/html/data.h"
#include "analyzer/wording/mentions.h"
#include "analyzer/wording/traces.h"
#include "analyzer/wording/writers.h"
#include "common/format.h"

enum {
    MOST_FRAMES = 40,
    MOST_STACKS = 3, /* of one allocating line */
};

static json_t *place_of(const struct detail_row *place)
{
    return json_pack("{so sI so}", "file", page_text(place->file), "line", (json_int_t)place->line,
                     "function", page_text(place->name));
}

/* {"frames": [...], "more": how many outer ones are left out}. Takes over the frames. */
static json_t *stack_of(vec_detail_rows frames)
{
    json_t *places = json_array();
    for (size_t i = 0; i < MIN(frames.count, MOST_FRAMES); i++)
        json_array_append_new(places, place_of(&frames.items[i]));
    json_int_t more = (json_int_t)(frames.count - json_array_size(places));
    vec_free(&frames);
    return json_pack("{so sI}", "frames", places, "more", more);
}

static json_t *mentions_of(const struct outline *outline)
{
    struct mentions mentions = mentions_choose(outline->tree, outline->finding, snapshot_mentions);
    json_t *places = json_array();
    for (size_t i = 0; i < mentions.count; i++) {
        AUTO_TEXT use = {0};
        mention_append_use(&use, &mentions.list[i].row);
        json_t *place = place_of(&mentions.list[i].row.place);
        json_object_set_new(place, "use", page_text(text_string(&use)));
        json_array_append_new(places, place);
    }
    return json_pack("{so si}", "frames", places, "more", 0);
}

json_t *page_code(const struct outline *outline)
{
    struct snapshot *snapshot = outline->tree->last;
    vec_detail_rows grown = {0};
    if (outline->writer.writes > 0)
        grown = snapshot_writer_stack(snapshot, outline->writer.stack);
    vec_detail_rows waiting = {0};
    if (outline_is_threads(outline)) {
        AUTO_VEC vec_frame_rows frames = outline_stack(outline);
        vec_each (frame, &frames)
            vec_push(&waiting, frame->place);
    }
    return json_pack("{so so so so}", "grown", stack_of(grown), "allocated",
                     stack_of(snapshot_trace(snapshot, outline->trace)), "waiting",
                     stack_of(waiting), "mentioned", mentions_of(outline));
}

static json_t *site_of(struct snapshot *snapshot, const struct site_row *site,
                       const vec_site_rows *by_stack)
{
    json_t *stacks = json_array();
    json_int_t count = 0;
    vec_each (each, by_stack)
        if (each->place.line == site->place.line &&
            string_equal(each->place.file, site->place.file) && count++ < MOST_STACKS)
            json_array_append_new(stacks,
                                  json_pack("{sI so}", "size", (json_int_t)each->size, "stack",
                                            stack_of(snapshot_trace(snapshot, each->trace))));
    return json_pack("{sI sI so so so sI}", "size", (json_int_t)site->size, "count",
                     (json_int_t)site->count, "samples",
                     site->samples > 0 ? json_integer(site->samples) : json_null(), "place",
                     place_of(&site->place), "stacks", stacks, "stack_count", count);
}

json_t *page_sites(struct snapshot *snapshot, size_t limit)
{
    AUTO_VEC vec_site_rows by_line = snapshot_sites(snapshot, false);
    if (by_line.count == 0)
        return json_null();
    AUTO_VEC vec_site_rows by_stack = snapshot_sites(snapshot, true);
    AUTO_SURROUNDINGS around = {0};
    say_before_sites(&around.before, snapshot);
    json_t *rows = json_array();
    for (size_t i = 0; i < MIN(limit, by_line.count); i++)
        json_array_append_new(rows, site_of(snapshot, &by_line.items[i], &by_stack));
    return page_list(rows, by_line.count, &around, limit);
}

static json_t *writer_of(const struct holder_tree *tree, const struct watched_group *group,
                         const struct writer_row *writer)
{
    AUTO_TEXT name = {0};
    watched_append_name(&name, tree, group);
    return json_pack(
        "{so sb sI sI ss so sI}", "holder", page_name(text_string(&name), group->first.holder),
        "of_references", group->first.measure == WATCHED_REFERENCES, "net", (json_int_t)writer->net,
        "writes", (json_int_t)writer->writes, "watched", format_duration(group->first.seconds).text,
        "stack", stack_of(snapshot_writer_stack(tree->last, writer->stack)), "other_stacks",
        (json_int_t)writer->other_stacks);
}

json_t *page_writers(const struct holder_tree *tree, size_t limit)
{
    if (!snapshot_was_watched(tree->last))
        return json_null();
    AUTO_WATCHED_GROUPS groups = watched_groups_load(tree, false);
    AUTO_SURROUNDINGS around = {0};
    say_before_writers(&around.before, &tree->last->facts, groups.count);
    json_t *rows = json_array();
    size_t count = 0;
    vec_each (group, &groups)
        vec_each (writer, &group->writers)
            if (count++ < limit)
                json_array_append_new(rows, writer_of(tree, group, writer));
    return page_list(rows, count, &around, limit);
}
