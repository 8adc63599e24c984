#include "dumper/cli/finding.h"

#include <stdio.h>

#include "analyzer/analysis/holders/ranking.h"
#include "analyzer/render/render.h"
#include "analyzer/wording/finding_rows.h"
#include "dumper/schedule/isolate.h"

static void say(struct answer *answer, struct snapshot *snapshot)
{
    static const struct column columns[] = {
        {NULL, "RETAINED", UNIT_BYTES, false},
        FINDING_COLUMNS,
        {0},
    };
    AUTO_RANKING ranking;
    ranking_by_size(&ranking, snapshot, 0);
    const struct finding *first = ranking_first(&ranking);
    answer_say(answer, "pyheapdump: at an RSS of %s, %s", format_bytes(snapshot->facts.rss).text,
               first != NULL ? "the biggest holder was:" : "no holder stood out.");
    if (first == NULL)
        return;
    struct section *section = answer_section(answer, "rows", columns);
    section->headless = true;
    struct outline outline = outline_make(&ranking.findings, first);
    cell_integer(section, first->weight);
    cells_finding(section, &outline);
    asides_finding(section, &outline);
}

static bool read_and_say(void *path, struct error *error)
{
    struct routes routes = {0};
    struct snapshot snapshot;
    AUTO_ANSWER answer = {.for_readers = true};
    bool ok = snapshot_open(&snapshot, path, &routes, error);
    if (ok)
        say(&answer, &snapshot);
    ok = ok && !snapshot_take_failure(&snapshot, error);
    if (ok)
        render_table(&answer, stdout);
    snapshot_close(&snapshot);
    routes_free(&routes);
    return ok;
}

void finding_say_first(const char *path)
{
    isolate_run(read_and_say, (void *)path);
}
