/* The terminal, through ncurses. Any text may be written to it. */
#ifndef ANALYZER_BROWSE_TERMINAL_H
#define ANALYZER_BROWSE_TERMINAL_H

#include "common/error.h"
#include "common/signals.h"

struct terminal {
    struct screen *screen; /* ncurses's */
    bool has_colour;
    bool has_unicode;
    struct held_signals endings;
};

#define AUTO_TERMINAL CLEANUP(terminal_close) struct terminal

enum ink {
    INK_PLAIN,
    INK_STRONG,
    INK_CHOSEN,
    INK_OBJECTS,
    INK_NATIVE,
    INK_GROWN,
    INK_SHRUNK,
};

/* A key is a character, or one of these. */
enum key {
    KEY_IS_NONE = -1, /* the time has passed, or the terminal has another size */
    KEY_IS_END = -2,  /* Ctrl-C, a signal, or the terminal is gone */
    KEY_IS_UP = -3,
    KEY_IS_DOWN = -4,
    KEY_IS_LEFT = -5,
    KEY_IS_RIGHT = -6,
    KEY_IS_PAGE_UP = -7,
    KEY_IS_PAGE_DOWN = -8,
    KEY_IS_FIRST = -9,
    KEY_IS_LAST = -10,
    KEY_IS_ERASE = -11,
    KEY_IS_ESCAPE = 27,
};

/* Fails unless there is one to read from and to draw on: standard output, or else standard error.
 */
bool terminal_check(struct error *error);
/* The caller closes it either way, which puts it back as it was. */
bool terminal_open(struct terminal *terminal, struct error *error);
void terminal_close(struct terminal *terminal);
int terminal_read_key(const struct terminal *terminal, int milliseconds);

int terminal_width(void);
int terminal_height(void);
void terminal_erase(void);
/* Writes from a column to at most `end`, and returns the column that it has come to. A text that is
 * too long is cut, with a mark. */
int terminal_write(const struct terminal *terminal, int line, int column, int end, enum ink ink,
                   const char *text);
/* The same, but a text that is too long loses its start. */
int terminal_write_tail(const struct terminal *terminal, int line, int column, int end,
                        enum ink ink, const char *text);
void terminal_fill(const struct terminal *terminal, int line, enum ink ink);
void terminal_show(void);

#endif
