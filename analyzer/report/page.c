#include "analyzer/report/page.h"

#include <string.h>

#include "analyzer/series.h"

extern const char web_page_html[], web_page_css[], web_dom_js[], web_answers_js[], web_holders_js[],
    web_flame_js[], web_types_js[], web_plot_js[], web_page_js[];

/* The limits are halved until the data fits, so the page is under 5 MB whatever the heap. */
#define MOST_DATA_BYTES 4500000
enum {
    MOST_HOLDERS = 12000,
    MOST_TYPES = 2000,
    MOST_ROWS = 200,
    MOST_HALVINGS = 16,
};

enum scope {
    SCOPE_SUBJECT,
    SCOPE_PAIR, /* the base and the subject */
    SCOPE_SERIES,
};

/* The commands whose answers are on the page. */
static const struct question {
    const struct command *command;
    enum scope scope;
    const char *by;
    size_t limit; /* or 0 for the request's */
} questions[] = {
    {&command_trend, SCOPE_SERIES, NULL, 8},     {&command_diff, SCOPE_PAIR, "holder", 0},
    {&command_suspects, SCOPE_SUBJECT, NULL, 0}, {&command_memory, SCOPE_SUBJECT, NULL, 0},
    {&command_sites, SCOPE_SUBJECT, NULL, 0},    {&command_threads, SCOPE_SUBJECT, NULL, MOST_ROWS},
};

struct sources {
    struct request *request;
    struct report *report;
    struct report answers[COUNT_OF(questions)]; /* `command` is NULL where there is none */
    struct holder_tree tree;
    json_t *snapshots;
};

static void add_warnings(struct report *report, const struct report *answer)
{
    for (const char *line = text_string(&answer->warnings); *line != '\0';) {
        size_t length = strcspn(line, "\n");
        const struct text *known = &report->warnings;
        if (memmem(text_string(known), text_length(known), line, length) == NULL)
            report_warn(report, "%.*s", (int)length, line);
        line += length + 1;
    }
}

/* A command that fails, for want of what it is about, has no part on the page. */
static void ask(struct sources *sources, enum scope scope, struct snapshot *snapshots, size_t count)
{
    for (size_t i = 0; i < COUNT_OF(questions); i++) {
        const struct question *question = &questions[i];
        if (question->scope != scope || count < question->command->snapshots.least)
            continue;
        struct request request = {
            .snapshots = {.items = snapshots, .count = count},
            .limit = question->limit != 0 ? question->limit : sources->request->limit,
            .by = question->by,
        };
        struct report *answer = &sources->answers[i];
        struct error error = {0};
        answer->for_readers = true;
        if (question->command->run(&request, answer, &error))
            answer->command = question->command->name;
        if (scope != SCOPE_SUBJECT)
            add_warnings(sources->report, answer);
    }
}

static json_t *facts_of(struct snapshot *snapshot, bool all)
{
    static const char *const texts[] = {"command", "python_version", "python_build", "source"};
    static const char *const numbers[] = {"size", "rss",     "objects",
                                          "pid",  "threads", "garbage_size"};
    json_t *facts = json_object();
    json_object_set_new(facts, "time", json_real(series_time(snapshot)));
    if (!all)
        return facts;
    json_object_set_new(facts, "file", page_text(string_after_last(snapshot->path, '/')));
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        json_object_set_new(facts, texts[i], page_text(snapshot_fact_text(snapshot, texts[i])));
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        json_object_set_new(facts, numbers[i], json_integer(snapshot_fact(snapshot, numbers[i])));
    return facts;
}

/* Leaves the base and the subject as the last two of the request's snapshots. */
static void gather(struct sources *sources)
{
    struct snapshot *snapshots = sources->request->snapshots.items;
    size_t count = sources->request->snapshots.count;
    if (count > 2)
        series_sort(sources->request);
    sources->snapshots = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(sources->snapshots,
                              facts_of(&snapshots[i], i == 0 || i == count - 1));
    ask(sources, SCOPE_SERIES, snapshots, count);

    size_t compared = MIN(count, 2);
    struct snapshot base = snapshots[0];
    snapshots[0] = snapshots[count - compared];
    snapshots[count - compared] = base;
    ask(sources, SCOPE_PAIR, &snapshots[count - compared], compared);
    ask(sources, SCOPE_SUBJECT, &snapshots[count - 1], 1);
    sources->tree = holder_tree_load(&snapshots[count - compared], compared);
}

/* In a script element, only a '<' can end the data early. */
static int append_inert(const char *bytes, size_t length, void *data)
{
    for (const char *mark; (mark = memchr(bytes, '<', length)) != NULL;) {
        text_append_bytes(data, bytes, (size_t)(mark - bytes));
        text_append(data, "\\u003c");
        length -= (size_t)(mark + 1 - bytes);
        bytes = mark + 1;
    }
    text_append_bytes(data, bytes, length);
    return 0;
}

static void encode(const struct sources *sources, unsigned halvings, struct text *data)
{
    const struct holder_tree *tree = &sources->tree;
    json_t *answers = json_object();
    for (size_t i = 0; i < COUNT_OF(questions); i++)
        if (sources->answers[i].command != NULL)
            json_object_set_new(answers, sources->answers[i].command,
                                page_answer(&sources->answers[i], MOST_ROWS >> halvings));
    json_t *warnings = page_lines(&sources->report->warnings);
    while (json_array_size(warnings) > MOST_ROWS)
        json_array_remove(warnings, json_array_size(warnings) - 1);
    json_t *value = json_pack(
        "{ss sO so so so so}", "version", PYHEAP_VERSION, "snapshots", sources->snapshots,
        "warnings", warnings, "answers", answers, "holders",
        page_holders(tree, MOST_HOLDERS >> halvings), "types",
        page_types(tree, tree->snapshot_count > 1 ? tree->last - 1 : NULL, MOST_TYPES >> halvings));
    if (value == NULL || json_dump_callback(value, append_inert, data, JSON_COMPACT) != 0)
        memory_exhausted();
    json_decref(value);
}

/* Writes the template up to the marker, and returns what follows that. */
static const char *write_until(const char *rest, const char *marker, FILE *out)
{
    const char *at = strstr(rest, marker);
    fwrite(rest, 1, (size_t)(at - rest), out);
    return at + strlen(marker);
}

static void fill_template(const char *data, FILE *out)
{
    const char *const scripts[] = {web_dom_js,   web_answers_js, web_holders_js, web_flame_js,
                                   web_types_js, web_plot_js,    web_page_js};
    const char *rest = write_until(web_page_html, "/* STYLE */", out);
    fputs(web_page_css, out);
    rest = write_until(rest, "/* DATA */", out);
    fputs(data, out);
    rest = write_until(rest, "/* SCRIPTS */", out);
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        fputs(scripts[i], out);
    fputs(rest, out);
}

void page_write(struct request *request, struct report *report, FILE *out)
{
    struct sources sources = {.request = request, .report = report};
    gather(&sources);
    AUTO_TEXT data = {0};
    for (unsigned halvings = 0; halvings < MOST_HALVINGS; halvings++) {
        text_truncate(&data, 0);
        encode(&sources, halvings, &data);
        if (text_length(&data) <= MOST_DATA_BYTES)
            break;
    }
    fill_template(text_string(&data), out);
    for (size_t i = 0; i < COUNT_OF(questions); i++)
        report_free(&sources.answers[i]);
    holder_tree_free(&sources.tree);
    json_decref(sources.snapshots);
}
