/* The listings that are only text: the ledger and the threads, as their commands word them; and
 * help. */
#include "analyzer/browse/listing.h"
#include "analyzer/render/render.h"
#include "analyzer/wording/ledger.h"
#include "analyzer/wording/threads.h"

enum {
    MOST_ROWS = 200
};

static const char help[] =
    "Up, Down, k, j      move; also Page Up, Page Down, Home and End\n"
    "Enter, Right, l     open the row\n"
    "Left, h, Esc        go back; also Backspace\n"
    "u                   go up, to the holder that this is in\n"
    "r                   what refers to the object\n"
    "/                   search all holders' paths and types\n"
    "s                   sort by size, native bytes, growth, count or name\n"
    "f, a, t             the findings, all holders, the types\n"
    "m, T                resident memory, the threads\n"
    "p                   the next process, if there are several\n"
    "Ctrl-L              draw the screen anew\n"
    "q, Ctrl-C           leave, and print the path that the cursor is on\n"
    "\n"
    "SIZE is what a row keeps alive, with its native bytes: the memory of C code\n"
    "that is inferred to be its own. The lighter part of a bar, or =, is those.\n"
    "GROWTH is since the first snapshot. A directory is followed as it fills.\n"
    "[*] is any item or key. Of an object, str[11] is a str of that length;\n"
    "pyheapdump --values stores texts and numbers.\n";

static void add_lines(struct listing *listing, const char *lines)
{
    while (*lines != '\0') {
        const size_t length = strcspn(lines, "\n");
        text_append_bytes(
            &listing_add(listing, (struct spot){SPOT_NONE, NONE}, (struct row_figures){0})->name,
            lines, length);
        lines += length + (lines[length] != '\0');
    }
}

static void add_answer(struct listing *listing, const struct answer *answer)
{
    char *lines = NULL;
    size_t length;
    FILE *stream = open_memstream(&lines, &length);
    if (stream == NULL)
        memory_exhausted();
    render_table(answer, stream);
    fclose(stream);
    add_lines(listing, lines);
    free(lines);
}

void listing_fill_text(struct listing *listing, struct browsed *subject)
{
    AUTO_ANSWER answer = {.for_readers = true};
    if (listing->spot.kind == SPOT_HELP) {
        text_append(&listing->title, "Help");
        add_lines(listing, help);
    } else if (listing->spot.kind == SPOT_LEDGER) {
        text_append(&listing->title, "Resident memory");
        list_ledger(&answer, subject->last, true, MOST_ROWS);
    } else {
        text_append(&listing->title, "Threads");
        list_threads(&answer, subject->last, MOST_ROWS);
    }
    add_answer(listing, &answer);
}
