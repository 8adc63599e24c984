#include "analyzer/wording/traces.h"

#include <inttypes.h>

#include "common/format.h"

void append_stack(struct text *text, const vec_detail_rows *frames, size_t most)
{
    for (size_t i = 0; i < MIN(most, frames->count); i++) {
        const struct detail_row *frame = &frames->items[i];
        text_printf(text, "%s%s:%" PRId64, i > 0 ? " < " : "", string_after_last(frame->file, '/'),
                    frame->line);
        if (i == 0 && *frame->name != '\0')
            text_printf(text, " in %s", frame->name);
    }
}

void append_allocation(struct text *text, struct snapshot *snapshot, int64_t trace, size_t most)
{
    AUTO_VEC vec_detail_rows frames = snapshot_trace(snapshot, trace);
    text_append(text, frames.count > 0 ? "allocated at " : "");
    append_stack(text, &frames, most);
}

json_t *nested_trace(struct snapshot *snapshot, int64_t trace)
{
    if (trace == NO_TRACE)
        return json_null();
    json_t *nested = json_array();
    AUTO_VEC vec_detail_rows frames = snapshot_trace(snapshot, trace);
    vec_each (frame, &frames)
        json_array_append_new(nested, json_pack("{so sI}", "file", nested_text(frame->file), "line",
                                                (json_int_t)frame->line));
    return nested;
}

static json_t *nested_place(const struct detail_row *place)
{
    return json_pack("{so sI so}", "file", nested_text(place->file), "line",
                     (json_int_t)place->line, "function", nested_text(place->name));
}

json_t *nested_frames(const vec_frame_rows *frames)
{
    json_t *nested = json_array();
    vec_each (frame, frames)
        json_array_append_new(nested, nested_place(&frame->place));
    return nested;
}

json_t *nested_places(const vec_detail_rows *frames)
{
    json_t *nested = json_array();
    vec_each (frame, frames)
        json_array_append_new(nested, nested_place(frame));
    return nested;
}

static void add_site(struct section *section, struct snapshot *snapshot,
                     const struct site_row *site)
{
    cell_integer(section, site->size);
    cell_integer(section, site->count);
    cell_text(section, site->place.file);
    cell_integer(section, site->place.line);
    cell_nested(section, nested_trace(snapshot, site->trace));
    cell_integer_if(section, site->samples > 0, site->samples);
    cell_printf(section, "%s:%" PRId64, site->place.file, site->place.line);
    AUTO_VEC vec_detail_rows frames = snapshot_trace(snapshot, site->trace);
    for (size_t i = 1; i < frames.count; i++)
        section_aside(section, "%22sfrom %s:%" PRId64, "", frames.items[i].file,
                      frames.items[i].line);
}

static void say_sampled(struct answer *answer, const struct facts *facts,
                        const struct site_row *all)
{
    answer_say(answer, "Sampled: of %s allocations that a watch saw, %s were seen to last.",
               format_count(facts->sampled_births).text, format_count(all->samples).text);
    if (all->samples > 0)
        answer_say(answer,
                   "Sizes and counts are estimates: each holder is shared out as its samples are.");
}

void say_before_sites(struct answer *answer, struct snapshot *snapshot)
{
    struct site_row all = snapshot_all_sites(snapshot);
    answer_extra(answer, "tracemalloc", json_boolean(snapshot->facts.tracemalloc));
    answer_extra(answer, "sampled", json_boolean(snapshot_is_sampled(snapshot)));
    if (snapshot_is_sampled(snapshot))
        say_sampled(answer, &snapshot->facts, &all);
    else if (snapshot->facts.tracemalloc != 0)
        answer_say(answer, "tracemalloc has traced %s in %s live blocks.",
                   format_bytes(all.size).text, format_count(all.count).text);
    else
        answer_say(answer, "tracemalloc was off: start the process with PYTHONTRACEMALLOC=10, or "
                           "call tracemalloc.start(10) in it. pyheapdump --watch samples "
                           "allocations without either.");
    answer_break(answer);
}

void list_sites(struct answer *answer, struct snapshot *snapshot, bool by_stack, size_t limit)
{
    static const struct column columns[] = {
        {"size", "SIZE", UNIT_BYTES, false},       {"count", "BLOCKS", UNIT_COUNT, false},
        {"file", NULL, UNIT_PLAIN, false},         {"line", NULL, UNIT_PLAIN, false},
        {"stack", NULL, UNIT_PLAIN, false},        {"samples", "SAMPLES", UNIT_COUNT, true},
        {NULL, "ALLOCATED AT", UNIT_PLAIN, false}, {0},
    };
    say_before_sites(answer, snapshot);
    struct section *section = answer_section(answer, "rows", columns);
    AUTO_VEC vec_site_rows sites = snapshot_sites(snapshot, by_stack);
    vec_each (site, &sites)
        if (section_has_room(section, limit))
            add_site(section, snapshot, site);
}
