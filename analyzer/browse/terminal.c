#include "analyzer/browse/terminal.h"

#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <unistd.h>
#include <wchar.h>

#define NCURSES_WIDECHAR 1
#include <curses.h>

#include "analyzer/render/render.h"
#include "common/file.h"

#define ESCAPE_MILLISECONDS 50
#define REDRAW_KEY '\f' /* Ctrl-L */
#define CUT_MARK '~'

/* terminal.ti, as tic compiles it. */
extern const char terminal_description[];
extern const size_t terminal_description_length;

typedef VEC(wchar_t) vec_wide;

bool terminal_check(struct error *error)
{
    const char *name = getenv("TERM");
    if (isatty(STDIN_FILENO) && (isatty(STDOUT_FILENO) || isatty(STDERR_FILENO)) &&
        (name == NULL || !string_equal(name, "dumb")))
        return true;
    (void)error_set(error, "browse needs a terminal that can move its cursor");
    return error_remedy(error,
                        "Give ssh, docker exec or kubectl exec the option -t. Without one, use "
                        "pyheapq suspects or pyheapq report.");
}

/* A container often has no locale set, and UTF-8 is what all else prints. */
static bool choose_locale(void)
{
    setlocale(LC_CTYPE, "");
    return string_equal(nl_langinfo(CODESET), "UTF-8") || setlocale(LC_CTYPE, "C.UTF-8") != NULL;
}

static SCREEN *open_screen(void)
{
    FILE *out = isatty(STDOUT_FILENO) ? stdout : stderr;
    SCREEN *screen = newterm(NULL, out, stdin);
    if (screen != NULL)
        return screen;
    AUTO_TEXT description = {0};
    text_append(&description, "hex:");
    for (size_t i = 0; i < terminal_description_length; i++)
        text_printf(&description, "%02x", (unsigned char)terminal_description[i]);
    setenv("TERMINFO", text_string(&description), true);
    return newterm("pyheapq", out, stdin);
}

static bool start_colours(void)
{
    if (render_is_colour_refused() || !has_colors() || start_color() == ERR ||
        use_default_colors() == ERR)
        return false;
    init_pair(INK_OBJECTS, COLOR_CYAN, -1);
    init_pair(INK_NATIVE, COLOR_YELLOW, -1);
    init_pair(INK_GROWN, COLOR_RED, -1);
    init_pair(INK_SHRUNK, COLOR_GREEN, -1);
    return true;
}

bool terminal_open(struct terminal *terminal, struct error *error)
{
    *terminal = (struct terminal){.has_unicode = choose_locale(), .endings.fd = -1};
    terminal->screen = open_screen();
    if (terminal->screen == NULL)
        return error_set(error, "cannot set up the terminal");
    sigset_t endings = signals_that_end();
    sigaddset(&endings, SIGQUIT);
    terminal->endings = signals_hold(endings);
    terminal->has_colour = start_colours();
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(ESCAPE_MILLISECONDS);
    return true;
}

void terminal_close(struct terminal *terminal)
{
    if (terminal->screen == NULL)
        return;
    endwin();
    delscreen(terminal->screen);
    terminal->screen = NULL;
    signals_release(&terminal->endings);
}

static int translate(int status, wint_t code)
{
    static const int keys[][2] = {
        {KEY_UP, KEY_IS_UP},       {KEY_DOWN, KEY_IS_DOWN},     {KEY_LEFT, KEY_IS_LEFT},
        {KEY_RIGHT, KEY_IS_RIGHT}, {KEY_PPAGE, KEY_IS_PAGE_UP}, {KEY_NPAGE, KEY_IS_PAGE_DOWN},
        {KEY_HOME, KEY_IS_FIRST},  {KEY_END, KEY_IS_LAST},      {KEY_BACKSPACE, KEY_IS_ERASE},
        {KEY_ENTER, '\n'},
    };
    if (status == OK)
        return code == 0x7f || code == '\b' ? KEY_IS_ERASE : (int)code;
    for (size_t i = 0; i < COUNT_OF(keys) && status == KEY_CODE_YES; i++)
        if ((wint_t)keys[i][0] == code)
            return keys[i][1];
    return KEY_IS_NONE;
}

/* ncurses may have read ahead, so it is asked before the descriptor is. A change of size just after
 * that must still end the wait, so its signal is held back until then. */
int terminal_read_key(const struct terminal *terminal, int milliseconds)
{
    struct pollfd waited[] = {{terminal->endings.fd, POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}};
    sigset_t resizing, usual;
    sigemptyset(&resizing);
    sigaddset(&resizing, SIGWINCH);
    sigprocmask(SIG_BLOCK, &resizing, &usual);
    wint_t code = 0;
    int status = get_wch(&code);
    milliseconds = status == ERR ? milliseconds : 0;
    const struct timespec time = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    ppoll(waited, COUNT_OF(waited), milliseconds < 0 ? NULL : &time, &usual);
    sigprocmask(SIG_SETMASK, &usual, NULL);
    if (waited[0].revents != 0 || (waited[1].revents & ~POLLIN) != 0)
        return KEY_IS_END;
    status = status == ERR ? get_wch(&code) : status;
    if (status == OK && code == REDRAW_KEY)
        clearok(curscr, TRUE);
    return translate(status, code);
}

int terminal_width(void)
{
    return getmaxx(stdscr);
}

int terminal_height(void)
{
    return getmaxy(stdscr);
}

void terminal_erase(void)
{
    erase();
}

static void choose_ink(const struct terminal *terminal, enum ink ink)
{
    const attr_t weight = ink == INK_STRONG ? A_BOLD : ink == INK_CHOSEN ? A_REVERSE : A_NORMAL;
    attr_set(weight, terminal->has_colour && ink >= INK_OBJECTS ? (short)ink : 0, NULL);
}

/* Returns its width. What the locale can't show becomes a question mark. */
static int widen(const struct terminal *terminal, const char *text, vec_wide *wide)
{
    AUTO_TEXT escaped = {0};
    text_append_escaped(&escaped, text, strlen(text));
    int width = 0;
    for (const char *at = text_string(&escaped); *at != '\0';) {
        size_t length = 1;
        while ((at[length] & 0xc0) == 0x80)
            length++;
        wchar_t character = (unsigned char)*at;
        if (length > 1 && (!terminal->has_unicode || mbtowc(&character, at, length) < 0 ||
                           wcwidth(character) < 0))
            character = '?';
        vec_push(wide, character);
        width += wcwidth(character);
        at += length;
    }
    return width;
}

static int write_wide(const struct terminal *terminal, int line, int column, int end, enum ink ink,
                      const char *text, bool keeps_tail)
{
    AUTO_VEC vec_wide wide = {0};
    end = MIN(end, terminal_width());
    int width = widen(terminal, text, &wide);
    if (column >= end || wide.count == 0 || move(line, column) == ERR)
        return column;
    choose_ink(terminal, ink);
    const bool is_cut = width > end - column;
    size_t first = 0;
    while (is_cut && width >= end - column)
        width -= wcwidth(wide.items[keeps_tail ? first++ : --wide.count]);
    if (is_cut && keeps_tail)
        addch(CUT_MARK);
    if (wide.count > first)
        addnwstr(wide.items + first, (int)(wide.count - first));
    if (is_cut && !keeps_tail)
        addch(CUT_MARK);
    return column + width + is_cut;
}

int terminal_write(const struct terminal *terminal, int line, int column, int end, enum ink ink,
                   const char *text)
{
    return write_wide(terminal, line, column, end, ink, text, false);
}

int terminal_write_tail(const struct terminal *terminal, int line, int column, int end,
                        enum ink ink, const char *text)
{
    return write_wide(terminal, line, column, end, ink, text, true);
}

void terminal_fill(const struct terminal *terminal, int line, enum ink ink)
{
    choose_ink(terminal, ink);
    mvhline(line, 0, ' ', terminal_width());
}

void terminal_show(void)
{
    refresh();
}
