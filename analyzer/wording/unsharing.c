#include "analyzer/wording/unsharing.h"

#include "analyzer/wording/finding_rows.h"

static void say_remedies(struct answer *answer)
{
    answer_say(answer, "Reading an object writes its reference count, and so copies its page. Keep "
                       "shared data in a few flat");
    answer_say(answer, "buffers (numpy, Arrow, bytes, mmap), and call gc.freeze() before the fork, "
                       "so that collections leave it alone.");
}

void say_if_unshared(struct answer *answer, const struct ranking *growth)
{
    int64_t total = unsharing_total(&growth->tree);
    if (snapshot_has_private(growth->tree.first) && snapshot_has_private(growth->tree.last))
        answer_extra(answer, "unshared", json_integer(total));
    if (!unsharing_is_the_story(total, growth))
        return;
    AUTO_RANKING ranking;
    ranking_by_private(&ranking, growth->tree.first, growth->tree.last, 0);
    const struct finding *most = NULL;
    vec_each (finding, &ranking.notable)
        if (unsharing_of(&(*finding)->change) > (most != NULL ? unsharing_of(&most->change) : 0))
            most = *finding;
    AUTO_TEXT where = {0};
    if (most != NULL)
        text_printf(&where, ", %s of it in %s",
                    format_bytes(MIN(total, unsharing_of(&most->change))).text,
                    outline_make(&ranking.findings, most).name);
    answer_say(answer, "Copy-on-write: %s that the process shared has become private%s.",
               format_bytes(total).text, text_string(&where));
    say_remedies(answer);
    answer_break(answer);
}

void say_step_for_unshared(struct answer *answer, const struct holder_tree *tree)
{
    AUTO_TEXT command = {0};
    text_append(&command, "pyheapq diff");
    text_append_argument(&command, tree->first->path);
    text_append_argument(&command, tree->last->path);
    text_append(&command, " --by private");
    answer_next_step(answer, text_string(&command));
}

static void say_totals(struct answer *answer, const struct holder_tree *tree, int64_t unshared)
{
    const struct facts *before = &tree->first->facts;
    const struct facts *after = &tree->last->facts;
    answer_say(answer, "Private bytes %s (%s to %s), of which %s had been shared.",
               format_bytes_delta(after->private - before->private).text,
               format_bytes(before->private).text, format_bytes(after->private).text,
               unshared > 0 ? format_bytes(unshared).text : "none");
    answer_extra(answer, "private_delta", json_integer(after->private - before->private));
    answer_extra(answer, "unshared", json_integer(unshared));
    answer_break(answer);
}

void list_private(struct answer *answer, const struct ranking *ranking, size_t limit)
{
    static const struct column columns[] = {
        {"private_delta", "PRIVATE", UNIT_BYTES_DELTA, false},
        {"unshared", "UNSHARED", UNIT_BYTES, false},
        {"size_delta", NULL, UNIT_BYTES_DELTA, false},
        {"native_delta", NULL, UNIT_BYTES_DELTA, false},
        {"count_delta", NULL, UNIT_COUNT_DELTA, false},
        FINDING_COLUMNS,
        {0},
    };
    int64_t unshared = unsharing_total(&ranking->tree);
    say_totals(answer, &ranking->tree, unshared);
    struct section *section = answer_section(answer, "rows", columns);
    vec_each (entry, &ranking->notable) {
        const struct finding *finding = *entry;
        if (!section_has_room(section, limit))
            continue;
        struct outline outline = outline_make(&ranking->findings, finding);
        cell_integer(section, finding->weight);
        cell_integer(section, MIN(unshared, unsharing_of(&finding->change)));
        cell_integer(section, finding->change.size);
        cell_integer(section, finding->change.native);
        cell_integer(section, finding->change.count);
        cells_finding(section, &outline);
        if (finding->weight > 0)
            asides_leads(section, &outline);
    }
    if (ranking_first(ranking) == NULL)
        answer_say(answer, "No holder's private bytes grew by %s or more.",
                   format_bytes(ranking->least).text);
    else if (unshared >= ranking->least)
        say_remedies(answer);
}
