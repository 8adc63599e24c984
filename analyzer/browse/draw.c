#include "analyzer/browse/draw.h"

#include <inttypes.h>

#include "analyzer/wording/findings.h"
#include "analyzer/wording/mentions.h"
#include "common/format.h"

enum {
    FIRST_ROW = 3, /* below the summary, the title and the headings */
    DETAIL_LINES = 4,
    SHORTEST_WITH_DETAILS = 16,
    FIGURE_WIDTH = 11, /* "+1,023 MiB", and a space */
    NARROWEST_WITH_BARS = 60,
    NARROWEST_WITH_ALL = 110,
};

/* The widths of the columns before the name; 0 for one that is left out. */
struct widths {
    int bar;
    int native;
    int growth;
    int growth_bar;
    int rate;
};

struct painter {
    const struct terminal *terminal;
    struct browsed *subject;
    const struct listing *listing;
    struct widths widths;
    int64_t most; /* of any row: its size, and its growth either way */
    int64_t most_growth;
};

static int detail_lines(const struct listing *listing)
{
    return listing_is_text(listing) || terminal_height() < SHORTEST_WITH_DETAILS ? 0
                                                                                 : DETAIL_LINES + 1;
}

size_t draw_page_length(const struct listing *listing)
{
    return (size_t)MAX(terminal_height() - FIRST_ROW - detail_lines(listing) - 1, 1);
}

static void measure(struct painter *painter, bool is_live)
{
    bool has_native = false;
    vec_each (row, &painter->listing->rows) {
        painter->most = MAX(painter->most, row->figures.size + row->figures.native);
        painter->most_growth = MAX(painter->most_growth, llabs(row->figures.growth));
        has_native |= row->figures.native > 0;
    }
    const bool is_wide = terminal_width() >= NARROWEST_WITH_ALL;
    const bool has_bars = terminal_width() >= NARROWEST_WITH_BARS;
    const bool has_growth = painter->most_growth > 0;
    const bool has_rate =
        has_growth && has_bars && (is_wide || is_live) && subject_hours(painter->subject) > 0;
    painter->widths = (struct widths){
        .bar = !has_bars                ? 0
               : has_growth && !is_wide ? 6
                                        : 12,
        .native = has_native && (is_wide || (has_bars && !has_growth)) ? FIGURE_WIDTH : 0,
        .growth = has_growth ? FIGURE_WIDTH : 0,
        .growth_bar = !has_growth || !has_bars ? 0
                      : is_wide                ? 8
                                               : 4,
        .rate = has_rate ? FIGURE_WIDTH : 0,
    };
}

/* These two return the next column. */
static int put_figure(const struct painter *painter, int line, int column, int width, enum ink ink,
                      const char *text)
{
    if (width > 0)
        terminal_write(painter->terminal, line, MAX(column + width - 1 - (int)strlen(text), column),
                       column + width, ink, text);
    return column + width;
}

static int put_bar(const struct painter *painter, int line, int column, int cells, enum ink ink,
                   const char *glyph)
{
    for (int i = 0; i < cells; i++)
        terminal_write(painter->terminal, line, column + i, column + i + 1, ink, glyph);
    return column + MAX(cells, 0);
}

static int cells_for(int64_t part, int64_t whole, int width)
{
    const double cells = whole > 0 ? (double)part / (double)whole * (width - 1) + 0.5 : 0;
    return (int)MAX(MIN(cells, width - 1), 0);
}

static void draw_row(const struct painter *painter, int line, const struct listing_row *row,
                     bool is_chosen)
{
    const struct terminal *terminal = painter->terminal;
    const struct widths *widths = &painter->widths;
    const struct row_figures *figures = &row->figures;
    const int64_t weight = figures->size + figures->native;
    const enum ink plain = is_chosen ? INK_CHOSEN : INK_PLAIN;
    const enum ink change = figures->growth > 0 ? INK_GROWN : INK_SHRUNK;
    const bool has_changed = figures->growth != 0;
    const double rate =
        widths->rate > 0 ? (double)figures->growth / subject_hours(painter->subject) : 0;
    terminal_write(terminal, line, 0, 1, INK_STRONG, is_chosen ? ">" : " ");
    int column =
        put_figure(painter, line, 1, FIGURE_WIDTH - 1, INK_PLAIN, format_bytes(weight).text);

    const int cells = cells_for(weight, painter->most, widths->bar);
    const int native_cells = MIN(cells_for(figures->native, painter->most, widths->bar), cells);
    const int middle = put_bar(painter, line, column, cells - native_cells, INK_OBJECTS,
                               terminal->has_unicode ? "█" : "#");
    put_bar(painter, line, middle, native_cells, INK_NATIVE, terminal->has_unicode ? "▒" : "=");
    column = put_figure(painter, line, column + widths->bar, widths->native, INK_NATIVE,
                        figures->native > 0 ? format_bytes(figures->native).text : "");
    column = put_figure(painter, line, column, widths->growth, change,
                        has_changed ? format_bytes_delta(figures->growth).text : "");
    put_bar(painter, line, column,
            cells_for(llabs(figures->growth), painter->most_growth, widths->growth_bar), change,
            figures->growth > 0 ? "+" : "-");
    column = put_figure(painter, line, column + widths->growth_bar, widths->rate, change,
                        has_changed ? format_bytes_delta((int64_t)MAX(MIN(rate, 1e18), -1e18)).text
                                    : "");
    column = terminal_write_tail(terminal, line, column + 1, terminal_width(), plain,
                                 text_string(&row->name));
    terminal_write(terminal, line, column + 2, terminal_width(), INK_PLAIN,
                   text_string(&row->note));
}

static void draw_headings(const struct painter *painter)
{
    static const char *const orders[ORDER_KINDS] = {[ORDER_AS_LISTED] = "NAME",
                                                    [ORDER_SIZE] = "NAME",
                                                    [ORDER_NATIVE] = "NAME, by native bytes",
                                                    [ORDER_GROWTH] = "NAME, by growth",
                                                    [ORDER_COUNT] = "NAME, by count",
                                                    [ORDER_NAME] = "NAME, by name"};
    const struct widths *widths = &painter->widths;
    const int line = FIRST_ROW - 1;
    int column = put_figure(painter, line, 1, FIGURE_WIDTH - 1, INK_STRONG, "SIZE");
    column = put_figure(painter, line, column + widths->bar, widths->native, INK_STRONG, "NATIVE");
    column = put_figure(painter, line, column, widths->growth, INK_STRONG, "GROWTH");
    column = put_figure(painter, line, column + widths->growth_bar, widths->rate, INK_STRONG,
                        "PER HOUR");
    terminal_write(painter->terminal, line, column + 1, terminal_width(), INK_STRONG,
                   orders[painter->listing->order]);
}

static void draw_details(const struct painter *painter, const struct listing_row *row, int first)
{
    static void (*const leads[])(struct text *, const struct outline *) = {
        finding_append_growth, finding_append_mentions, finding_append_allocation,
        finding_append_owners, finding_append_in_step};
    const struct terminal *terminal = painter->terminal;
    AUTO_TEXT text = {0};
    spot_append_path(&text, painter->subject, row->leads_to);
    terminal_write_tail(
        terminal, first, 1, terminal_width(), INK_STRONG,
        text_string(text_length(&text) > 0 && row->finding == NULL ? &text : &row->name));
    text_truncate(&text, 0);
    text_append(&text, text_string(&row->note));
    if (row->figures.native > 0)
        text_printf(&text, "  %s native", format_bytes(row->figures.native).text);
    terminal_write(terminal, first + 1, 3, terminal_width(), INK_PLAIN, text_string(&text));
    if (row->finding == NULL)
        return;
    const struct outline outline = outline_make(&painter->subject->ranking.findings, row->finding);
    for (int i = 0, line = 2; i < (int)COUNT_OF(leads) && line < DETAIL_LINES; i++) {
        text_truncate(&text, 0);
        leads[i](&text, &outline);
        if (text_length(&text) > 0)
            terminal_write(terminal, first + line++, 3, terminal_width(), INK_PLAIN,
                           text_string(&text));
    }
}

static void draw_summary(const struct terminal *terminal, const struct feed *feed,
                         const struct browsed *subject)
{
    const struct facts *facts = &subject->last->facts;
    AUTO_TEXT text = {0};
    text_printf(&text, "%s%spid %" PRId64 "  RSS %s", facts->known.partial ? "PARTIAL  " : "",
                feed->is_live ? "live  " : "", facts->pid, format_bytes(facts->rss).text);
    if (subject->base != NULL) {
        text_printf(&text, " (%s", format_bytes_delta(facts->rss - subject->base->facts.rss).text);
        if (subject_hours(subject) > 0)
            text_printf(&text, " in %s", format_duration(subject_hours(subject) * 3600).text);
        text_append(&text, ")");
    }
    if (feed->processes > 1)
        text_printf(&text, "  p: next of %zu", feed->processes);
    text_printf(&text, "  %s", string_after_last(subject->last->path, '/'));
    terminal_fill(terminal, 0, INK_CHOSEN);
    terminal_write(terminal, 0, 1, terminal_width(), INK_CHOSEN, text_string(&text));
}

/* Text has no cursor to show, so that is its first line. */
static void scroll_to_cursor(struct listing *listing)
{
    const size_t page = draw_page_length(listing);
    const size_t lowest_top = listing->rows.count - MIN(page, listing->rows.count);
    if (listing_is_text(listing))
        listing->top = listing->cursor = MIN(listing->cursor, lowest_top);
    listing->top = MIN(MIN(listing->top, listing->cursor), lowest_top);
    listing->top = MAX(listing->top + page, listing->cursor + 1) - page;
}

static void draw_listing(struct painter *painter, bool is_live)
{
    const struct terminal *terminal = painter->terminal;
    const struct listing *listing = painter->listing;
    const size_t page = draw_page_length(listing);
    terminal_write_tail(terminal, 1, 1, terminal_width(), INK_STRONG, text_string(&listing->title));
    measure(painter, is_live);
    if (listing_chosen(listing) != NULL)
        draw_headings(painter);
    for (size_t i = listing->top; i < MIN(listing->top + page, listing->rows.count); i++) {
        const int line = FIRST_ROW + (int)(i - listing->top);
        if (listing_is_text(listing))
            terminal_write(terminal, line, 1, terminal_width(), INK_PLAIN,
                           text_string(&listing->rows.items[i].name));
        else
            draw_row(painter, line, &listing->rows.items[i], i == listing->cursor);
    }
    if (detail_lines(listing) == 0)
        return;
    terminal_write(terminal, FIRST_ROW + (int)MIN(page, listing->rows.count), 1, terminal_width(),
                   INK_PLAIN, text_string(&listing->remark));
    if (listing_chosen(listing) != NULL)
        draw_details(painter, listing_chosen(listing), FIRST_ROW + (int)page + 1);
}

void draw_screen(const struct terminal *terminal, const struct feed *feed, struct browsed *subject,
                 struct listing *listing, const char *status)
{
    static const char keys[] =
        "Enter open  Left back  / search  s sort  t types  m memory  ? help  q quit";
    terminal_erase();
    if (listing != NULL) {
        struct painter painter = {terminal, subject, .listing = listing};
        scroll_to_cursor(listing);
        draw_summary(terminal, feed, subject);
        draw_listing(&painter, feed->is_live);
    }
    terminal_fill(terminal, terminal_height() - 1, INK_CHOSEN);
    terminal_write(terminal, terminal_height() - 1, 1, terminal_width() - 1, INK_CHOSEN,
                   *status != '\0' ? status : keys);
    terminal_show();
}
