#include "analyzer/browse/browse.h"

#include "analyzer/browse/draw.h"
#include "analyzer/browse/trail.h"
#include "analyzer/wording/series.h"
#include "common/format.h"

#define LOOK_SECONDS 0.5

struct browser {
    struct feed *feed;
    struct terminal terminal;
    struct browsed subject; /* zeroed while a directory is empty */
    struct trail trail;
    bool is_searching;
    struct text typed;
    struct text notice; /* until the next key */
    double next_look;
};

static void browser_free(struct browser *browser)
{
    terminal_close(&browser->terminal);
    trail_free(&browser->trail);
    subject_free(&browser->subject);
    text_free(&browser->typed);
    text_free(&browser->notice);
}

static void notify(struct browser *browser, const char *words)
{
    text_truncate(&browser->notice, 0);
    text_append_bytes(&browser->notice, words, strcspn(words, "\n"));
}

/* The subject borrows the snapshots that may be closed, so it goes first either way. */
static bool advance(struct browser *browser, struct error *error)
{
    struct feed *feed = browser->feed;
    if (!feed_has_news(feed))
        return true;
    notify(browser, "");
    vec_bookmarks bookmarks = trail_put_away(&browser->trail, &browser->subject);
    subject_free(&browser->subject);
    const bool ok = feed_advance(feed, error);
    if (feed->last != NULL) {
        subject_load(&browser->subject, feed->base, feed->last);
        trail_take_up(&browser->trail, &browser->subject, &bookmarks);
    }
    return ok;
}

static bool check_reads(const struct feed *feed, struct error *error)
{
    return (feed->last == NULL || !snapshot_take_failure(feed->last, error)) &&
           (feed->base == NULL || !snapshot_take_failure(feed->base, error));
}

static void open_spot(struct browser *browser, enum spot_kind kind, uint32_t id, const char *word)
{
    const struct listing *here = trail_here(&browser->trail);
    if (kind != SPOT_NONE && (kind != here->spot.kind || id != here->spot.id ||
                              !string_equal(word, text_string(&here->word))))
        trail_open(&browser->trail, &browser->subject, (struct spot){kind, id}, word);
}

static void type_key(struct browser *browser, int key)
{
    struct text *typed = &browser->typed;
    browser->is_searching = key != '\n' && key != KEY_IS_ESCAPE;
    if (key == '\n' && text_length(typed) > 0) {
        open_spot(browser, SPOT_MATCHES, NONE, text_string(typed));
    } else if (key == KEY_IS_ERASE && text_length(typed) > 0) {
        size_t length = text_length(typed) - 1;
        while ((text_string(typed)[length] & 0xc0) == 0x80)
            length--;
        text_truncate(typed, length);
    } else if (key >= ' ') {
        text_append_character(typed, (uint32_t)key);
    }
}

/* Of the row at the cursor, or else of the listing: the object, or a holder's biggest. */
static uint32_t find_object(const struct browser *browser)
{
    const struct listing *here = trail_here(&browser->trail);
    const struct spot spot =
        listing_chosen(here) != NULL ? listing_chosen(here)->leads_to : here->spot;
    if (spot.id == NONE || spot.kind == SPOT_OBJECT || spot.kind == SPOT_REFERRERS)
        return spot.id;
    return browser->subject.ranking.tree.holders.items[spot.id].example;
}

static void open_referrers(struct browser *browser)
{
    const uint32_t object = find_object(browser);
    if (browser->subject.last->facts.brief)
        notify(browser, "For single objects, take a snapshot without --brief.");
    else if (object == NONE)
        notify(browser, "This row is no object.");
    else
        open_spot(browser, SPOT_REFERRERS, object, "");
}

static void go_up(struct browser *browser)
{
    const struct holder_tree *tree = &browser->subject.ranking.tree;
    const struct spot spot = trail_here(&browser->trail)->spot;
    uint32_t holder = NONE;
    if (spot.kind == SPOT_OBJECT || spot.kind == SPOT_REFERRERS)
        holder = snapshot_object(browser->subject.last, spot.id).holder;
    else if (spot.id != NONE)
        holder = spot.kind == SPOT_HOLDER ? tree->holders.items[spot.id].parent : spot.id;
    open_spot(browser, SPOT_HOLDER, holder < tree->holders.count ? holder : NONE, "");
}

static void sort_further(struct browser *browser)
{
    struct listing *here = trail_here(&browser->trail);
    enum listing_order order = here->order + 1;
    order += order == ORDER_GROWTH && browser->subject.base == NULL;
    listing_sort(here, order < ORDER_KINDS ? order : ORDER_SIZE);
    here->cursor = listing_is_text(here) ? here->cursor : 0;
}

/* Returns false for any other key. */
static bool move_cursor(struct listing *listing, int key)
{
    const int64_t page = (int64_t)draw_page_length(listing);
    const int64_t count = (int64_t)listing->rows.count;
    const int64_t steps[][2] = {
        {KEY_IS_UP, -1},         {'k', -1},    {KEY_IS_DOWN, 1},         {'j', 1},
        {KEY_IS_PAGE_UP, -page}, {' ', page},  {KEY_IS_PAGE_DOWN, page}, {KEY_IS_FIRST, -count},
        {'g', -count},           {'G', count}, {KEY_IS_LAST, count}};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        if (steps[i][0] == key) {
            listing->cursor =
                (size_t)MAX(MIN((int64_t)listing->cursor + steps[i][1], count - 1), 0);
            return true;
        }
    }
    return false;
}

static void press_key(struct browser *browser, int key)
{
    static const struct {
        int key;
        enum spot_kind kind;
    } views[] = {{'f', SPOT_FINDINGS}, {'a', SPOT_HOLDER},  {'t', SPOT_TYPES},
                 {'m', SPOT_LEDGER},   {'T', SPOT_THREADS}, {'?', SPOT_HELP}};
    const struct listing_row *row = listing_chosen(trail_here(&browser->trail));
    if (move_cursor(trail_here(&browser->trail), key))
        return;
    for (size_t i = 0; i < COUNT_OF(views); i++)
        if (views[i].key == key)
            open_spot(browser, views[i].kind, NONE, "");
    if ((key == '\n' || key == KEY_IS_RIGHT || key == 'l') && row != NULL) {
        open_spot(browser, row->leads_to.kind, row->leads_to.id,
                  row->leads_to.kind == SPOT_TYPE ? text_string(&row->name) : "");
    } else if (key == KEY_IS_LEFT || key == 'h' || key == KEY_IS_ESCAPE || key == KEY_IS_ERASE) {
        trail_go_back(&browser->trail);
    } else if (key == 'u') {
        go_up(browser);
    } else if (key == 'r') {
        open_referrers(browser);
    } else if (key == 's') {
        sort_further(browser);
    } else if (key == '/') {
        browser->is_searching = true;
        text_truncate(&browser->typed, 0);
    } else if (key == 'p') {
        feed_switch(browser->feed);
        browser->next_look = 0;
    }
}

static void show(struct browser *browser)
{
    struct error error;
    if (clock_now() >= browser->next_look) {
        if ((browser->feed->is_live && !feed_look(browser->feed, &error)) ||
            !advance(browser, &error))
            notify(browser, error.cause);
        browser->next_look = clock_now() + LOOK_SECONDS;
    }
    if (!check_reads(browser->feed, &error))
        notify(browser, error.cause);
    const bool is_empty = browser->subject.last == NULL;
    AUTO_TEXT status = {0};
    if (browser->is_searching)
        text_printf(&status, "Search: %s_", text_string(&browser->typed));
    else if (is_empty && text_length(&browser->notice) == 0)
        text_append(&status, "Waiting for the first snapshot.  q quit");
    else
        text_append(&status, text_string(&browser->notice));
    draw_screen(&browser->terminal, browser->feed, &browser->subject,
                is_empty ? NULL : trail_here(&browser->trail), text_string(&status));
}

static void converse(struct browser *browser)
{
    for (;;) {
        show(browser);
        const int key = terminal_read_key(&browser->terminal,
                                          browser->feed->is_live ? (int)(LOOK_SECONDS * 1000) : -1);
        if (key == KEY_IS_END || (key == 'q' && !browser->is_searching))
            return;
        if (key == KEY_IS_NONE || browser->subject.last == NULL)
            continue;
        notify(browser, "");
        if (browser->is_searching)
            type_key(browser, key);
        else
            press_key(browser, key);
    }
}

/* That of the row at the cursor, or else of its listing. Text, such as the help, has no cursor. */
static void say_path(struct browser *browser, struct answer *answer)
{
    AUTO_TEXT path = {0};
    struct trail *trail = &browser->trail;
    if (trail->listings.count > 0) {
        while (listing_is_text(trail_here(trail)))
            trail_go_back(trail);
        if (listing_chosen(trail_here(trail)) != NULL)
            spot_append_path(&path, &browser->subject, listing_chosen(trail_here(trail))->leads_to);
        if (text_length(&path) == 0)
            spot_append_path(&path, &browser->subject, trail_here(trail)->spot);
    }
    if (text_length(&path) > 0)
        answer_say(answer, "%s", text_string(&path));
    answer_extra(answer, "path", nested_text(text_string(&path)));
}

bool browse_run(struct feed *feed, struct answer *answer, struct error *error)
{
    CLEANUP(browser_free) struct browser browser = {.feed = feed};
    if (!feed_look(feed, error) || !terminal_check(error) || !advance(&browser, error) ||
        !check_reads(feed, error))
        return false;
    if (feed->base != NULL)
        warn_of_pair(answer, feed->base, feed->last);
    if (feed->last != NULL)
        warn_if_partial(answer, feed->last);
    notify(&browser, text_string(&answer->warnings));
    if (!terminal_open(&browser.terminal, error))
        return false;
    converse(&browser);
    say_path(&browser, answer);
    return true;
}
