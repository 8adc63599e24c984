#include "analyzer/wording/mentions.h"

#include "analyzer/analysis/holders/mentions.h"
#include "analyzer/wording/objects.h"

static const char *const use_names[USE_KIND_COUNT] = {
    [USE_ADDS] = "adds",       [USE_UPDATES] = "updates", [USE_CALLS] = "calls",
    [USE_STORES] = "stores",   [USE_PASSES] = "passes",   [USE_READS] = "reads",
    [USE_DEFINES] = "defines",
};

void mention_append_use(struct text *text, const struct mention_row *row)
{
    text_append(text, use_names[row->use]);
    if (row->use == USE_CALLS && *row->method != '\0')
        text_printf(text, " %s", row->method);
    text_append(text, row->guessed ? ", guessed" : "");
}

static void append_mention(struct text *text, const struct mention_row *row)
{
    append_place(text, &row->place);
    text_printf(text, " in %s (", row->place.name);
    mention_append_use(text, row);
    text_append(text, ")");
}

/* A reader is no news beside a writer. A line in another file tells more than one in the same, if
 * it writes or names the finding itself: it is often the program's, and the first a library's. */
static const struct mention_row *choose_second(const struct mentions *mentions, uint32_t head)
{
    const struct mention_row *first = &mentions->list[0].row;
    for (size_t i = 1; i < mentions->count; i++) {
        const struct finding_mention *other = &mentions->list[i];
        bool names_head = other->holder == head && mentions->list[0].holder != head;
        if ((use_may_write(other->row.use) || names_head) &&
            !string_equal(other->row.place.file, first->place.file))
            return &other->row;
    }
    const struct mention_row *next = &mentions->list[1].row;
    return mentions->count > 1 && use_may_write(next->use) == use_may_write(first->use) ? next
                                                                                        : NULL;
}

void finding_append_mentions(struct text *text, const struct outline *outline)
{
    struct mentions mentions = mentions_choose(outline->tree, outline->finding, snapshot_mentions);
    if (mentions.count == 0 || outline->writer.writes > 0) /* which is no guess */
        return;
    text_append(text, "code to look at: ");
    append_mention(text, &mentions.list[0].row);
    const struct mention_row *second = choose_second(&mentions, outline->finding->head);
    if (second != NULL) {
        text_append(text, ", ");
        append_mention(text, second);
    }
}

json_t *nested_mentions(const struct outline *outline)
{
    const struct holder_tree *tree = outline->tree;
    struct mentions mentions = mentions_choose(tree, outline->finding, snapshot_mentions);
    json_t *nested = json_array();
    for (size_t i = 0; i < mentions.count; i++) {
        const struct mention_row *row = &mentions.list[i].row;
        const char *holder = holder_path(tree, &tree->holders.items[mentions.list[i].holder]);
        json_array_append_new(
            nested,
            json_pack("{so sI so ss so so sb}", "file", nested_text(row->place.file), "line",
                      (json_int_t)row->place.line, "function", nested_text(row->place.name), "use",
                      use_names[row->use], "method", nested_text(row->method), "holder",
                      nested_text(holder), "guessed", row->guessed));
    }
    return nested;
}
