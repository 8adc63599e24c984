#include "analyzer/html/page.h"

#include <string.h>

#include "analyzer/analysis/process/residence.h"
#include "analyzer/html/data.h"
#include "analyzer/wording/ledger.h"
#include "analyzer/wording/workers.h"

extern const char web_page_html[], web_page_css[], web_dom_js[], web_tables_js[], web_lists_js[],
    web_code_js[], web_findings_js[], web_processes_js[], web_holders_js[], web_address_js[],
    web_search_js[], web_flame_js[], web_types_js[], web_plot_js[], web_page_js[];

/* The limits are halved until the data fits, so the page is under 5 MB whatever the heap. */
#define MOST_DATA_BYTES 4500000
enum {
    MOST_HOLDERS = 12000,
    MOST_TYPES = 2000,
    MOST_ROWS = 200,
    MOST_TRENDS = 8,
    MOST_HALVINGS = 16,
};

/* What is worked out once, however often the data has to be encoded. */
struct contents {
    const struct series_list *processes;
    const struct series *series; /* the first of those */
    struct snapshot *subject;
    struct snapshot *base; /* or NULL */
    size_t limit;
    const struct text *warnings;
    struct ranking suspects;
    struct ranking growth; /* if there is a base */
    struct trends trends;
    bool has_trends;
    struct workers workers; /* these two if there are several processes */
    struct tree_trends worker_trends;
    struct answer ledger;
};

static json_t *facts_of(struct snapshot *snapshot)
{
    if (snapshot == NULL)
        return json_null();
    const struct facts *facts = &snapshot->facts;
    return json_pack("{sf sI so so so so sI sI sI sI sI sI}", "time", facts->time, "used",
                     (json_int_t)residence_measure(NULL, snapshot).used, "file",
                     page_text(string_after_last(snapshot->path, '/')), "command",
                     page_text(facts->command), "python_version", page_text(facts->python_version),
                     "python_build", page_text(facts->python_build), "size",
                     (json_int_t)facts->size, "rss", (json_int_t)facts->rss, "objects",
                     (json_int_t)facts->objects, "pid", (json_int_t)facts->pid, "threads",
                     (json_int_t)facts->threads, "garbage_size", (json_int_t)facts->garbage_size);
}

static json_t *times_of(const struct series *series)
{
    json_t *times = json_array();
    vec_each (snapshot, &series->snapshots)
        json_array_append_new(times, json_real((*snapshot)->facts.time));
    return times;
}

static void compare_processes(struct contents *contents, struct text *warnings)
{
    contents->workers = workers_compare(contents->processes);
    contents->worker_trends = tree_trends_find(contents->processes, 0);
    AUTO_ANSWER total = {0};
    say_before_workers(&total, &contents->workers);
    text_append(warnings, text_string(&total.warnings));
}

static void gather(struct contents *contents, struct text *warnings)
{
    if (contents->processes->list.count > 1)
        compare_processes(contents, warnings);
    ranking_by_size(&contents->suspects, contents->subject, 0);
    if (contents->base != NULL)
        ranking_by_growth(&contents->growth, contents->base, contents->subject, 0);
    contents->has_trends = trends_find(&contents->trends, contents->series, 0);
    list_ledger_since(&contents->ledger, contents->base, contents->subject);
    text_append(warnings, text_string(&contents->ledger.warnings));
}

static void contents_free(struct contents *contents)
{
    ranking_free(&contents->suspects);
    ranking_free(&contents->growth);
    trends_free(&contents->trends);
    workers_free(&contents->workers);
    if (contents->worker_trends.processes != NULL)
        tree_trends_free(&contents->worker_trends);
    answer_free(&contents->ledger);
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

static void set(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) != 0)
        memory_exhausted();
}

static void encode(const struct contents *contents, unsigned halvings, struct text *data)
{
    struct snapshot *base = contents->base;
    const struct holder_tree *tree =
        base != NULL ? &contents->growth.tree : &contents->suspects.tree;
    size_t rows = MOST_ROWS >> halvings;
    size_t findings = MIN(rows, contents->limit);
    json_t *warnings = page_lines(contents->warnings);
    while (json_array_size(warnings) > MOST_ROWS)
        json_array_remove(warnings, json_array_size(warnings) - 1);

    json_t *value = json_object();
    set(value, "version", json_string(PYHEAP_VERSION));
    set(value, "warnings", warnings);
    set(value, "subject", facts_of(contents->subject));
    set(value, "base", facts_of(base));
    set(value, "times", times_of(contents->series));
    set(value, "suspects", page_suspects(&contents->suspects, findings));
    if (base != NULL)
        set(value, "growth", page_growth(&contents->growth, base, findings));
    if (contents->has_trends)
        set(value, "trends",
            page_trends(&contents->trends, contents->series, MIN(rows, MOST_TRENDS)));
    if (contents->processes->list.count > 1)
        set(value, "processes", page_workers(&contents->workers, &contents->worker_trends, rows));
    set(value, "ledger", page_sections(&contents->ledger, rows));
    set(value, "libraries", page_libraries(tree, rows));
    set(value, "sites", page_sites(contents->subject, findings));
    set(value, "writers", page_writers(&contents->suspects.tree, findings));
    set(value, "threads", page_threads(contents->subject, rows));
    set(value, "holders", page_holders(tree, MOST_HOLDERS >> halvings));
    set(value, "types", page_types(tree, base, MOST_TYPES >> halvings));
    if (json_dump_callback(value, append_inert, data, JSON_COMPACT) != 0)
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
    const char *const scripts[] = {
        web_dom_js,       web_tables_js,  web_lists_js,   web_code_js,   web_findings_js,
        web_processes_js, web_holders_js, web_address_js, web_search_js, web_flame_js,
        web_types_js,     web_plot_js,    web_page_js};
    const char *rest = write_until(web_page_html, "/* STYLE */", out);
    fputs(web_page_css, out);
    rest = write_until(rest, "/* DATA */", out);
    fputs(data, out);
    rest = write_until(rest, "/* SCRIPTS */", out);
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        fputs(scripts[i], out);
    fputs(rest, out);
}

void page_write(const struct series_list *processes, size_t limit, struct text *warnings, FILE *out)
{
    const struct series *series = processes->list.items;
    CLEANUP(contents_free)
    struct contents contents = {
        .processes = processes,
        .series = series,
        .subject = *vec_last(&series->snapshots),
        .base = series->snapshots.count > 1 ? series->snapshots.items[0] : NULL,
        .limit = limit,
        .warnings = warnings,
    };
    gather(&contents, warnings);
    AUTO_TEXT data = {0};
    for (unsigned halvings = 0; halvings < MOST_HALVINGS; halvings++) {
        text_truncate(&data, 0);
        encode(&contents, halvings, &data);
        if (text_length(&data) <= MOST_DATA_BYTES)
            break;
    }
    fill_template(text_string(&data), out);
}
