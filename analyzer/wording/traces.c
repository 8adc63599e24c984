#include "analyzer/wording/traces.h"

#include <inttypes.h>

#include "common/format.h"

void append_allocation(struct text *text, struct snapshot *snapshot, int64_t trace, size_t most)
{
    AUTO_VEC vec_detail_rows frames = snapshot_trace(snapshot, trace);
    for (size_t i = 0; i < MIN(most, frames.count); i++)
        text_printf(text, "%s %s:%" PRId64, i > 0 ? " <" : "allocated at",
                    string_after_last(frames.items[i].file, '/'), frames.items[i].line);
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

json_t *nested_frames(const vec_frame_rows *frames)
{
    json_t *nested = json_array();
    vec_each (frame, frames)
        json_array_append_new(nested,
                              json_pack("{so sI so}", "file", nested_text(frame->place.file),
                                        "line", (json_int_t)frame->place.line, "function",
                                        nested_text(frame->place.name)));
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
    cell_printf(section, "%s:%" PRId64, site->place.file, site->place.line);
    AUTO_VEC vec_detail_rows frames = snapshot_trace(snapshot, site->trace);
    for (size_t i = 1; i < frames.count; i++)
        section_aside(section, "%22sfrom %s:%" PRId64, "", frames.items[i].file,
                      frames.items[i].line);
}

size_t list_sites(struct answer *answer, struct snapshot *snapshot, bool by_stack, size_t limit)
{
    static const struct column columns[] = {
        {"size", "SIZE", UNIT_BYTES, false},
        {"count", "BLOCKS", UNIT_COUNT, false},
        {"file", NULL, UNIT_PLAIN, false},
        {"line", NULL, UNIT_PLAIN, false},
        {"stack", NULL, UNIT_PLAIN, false},
        {NULL, "ALLOCATED AT", UNIT_PLAIN, false},
        {0},
    };
    struct site_row all = snapshot_all_sites(snapshot);
    answer_extra(answer, "tracemalloc", json_boolean(snapshot->facts.tracemalloc));
    if (snapshot->facts.tracemalloc != 0)
        answer_say(answer, "tracemalloc has traced %s in %s live blocks.",
                   format_bytes(all.size).text, format_count(all.count).text);
    else
        answer_say(answer, "tracemalloc was off: start the process with PYTHONTRACEMALLOC=10, or "
                           "call tracemalloc.start(10) in it.");
    answer_break(answer);

    struct section *section = answer_section(answer, "rows", columns);
    AUTO_VEC vec_site_rows sites = snapshot_sites(snapshot, by_stack);
    vec_each (site, &sites)
        if (section_has_room(section, limit))
            add_site(section, snapshot, site);
    return section_row_count(section);
}
