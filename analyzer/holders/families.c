#include "analyzer/holders/families.h"

#include <ctype.h>
#include <string.h>

enum {
    SMALLEST_FAMILY = 8,
    SHORTEST_ID = 6,
    MADE_AT_RUN_TIME = 64, /* this many modules or classes of one family were not written by hand */
};

struct family {
    int64_t members;
    int64_t size;
};

/* A number in a name, or a word with several digits among its letters as an id in hex has, becomes
 * a star. An index and an offset stay. */
static void append_word(struct text *text, const char *word, size_t length, char before)
{
    size_t letters = 0;
    while (letters < length && !isdigit((unsigned char)word[letters]))
        letters++;
    size_t digits = strspn(word + letters, "0123456789");
    if (letters == length || before == '[' || before == ' ') {
        text_append_bytes(text, word, length);
        return;
    }
    bool hex = length >= SHORTEST_ID && strspn(word, "0123456789abcdef") >= length;
    bool numbered = letters + digits == length && !hex;
    text_append_bytes(text, word, numbered ? letters : 0);
    text_append(text, "*");
}

static void append_family_name(struct text *text, const char *path)
{
    static const char thread[] = "<thread ";
    const char *at = path;
    if (string_starts_with(path, thread)) {
        const char *end = strstr(path, ">.<");
        at = end != NULL ? end : path + strlen(path) - 1;
        text_printf(text, "%s*", thread);
    }
    while (*at != '\0') {
        size_t length = 0;
        while (isalnum((unsigned char)at[length]))
            length++;
        if (length > 0)
            append_word(text, at, length, at > path ? at[-1] : '\0');
        else
            text_append_bytes(text, at, ++length);
        at += length;
    }
}

/* Returns each holder's bytes with those below it, at their most. The caller frees them. */
static int64_t *sum_subtrees(const struct holder_tree *tree)
{
    int64_t *sizes = NEW_ARRAY(NULL, int64_t, tree->holders.count);
    for (uint32_t i = (uint32_t)tree->holders.count; i-- > 0;) {
        sizes[i] += MAX(holder_measure(tree, i, 0)->size, holder_latest(tree, i)->size);
        if (tree->holders.items[i].parent != NONE)
            sizes[tree->holders.items[i].parent] += sizes[i];
    }
    return sizes;
}

void families_rename(struct holder_tree *tree)
{
    size_t count = tree->holders.count;
    AUTO_FREE int64_t *sizes = sum_subtrees(tree);
    AUTO_FREE uint32_t *family_of = NEW_ARRAY(NULL, uint32_t, count);
    AUTO_FREE struct family *families = NEW_ARRAY(NULL, struct family, count);
    CLEANUP(intern_free) struct intern_table names = {0};
    CLEANUP(intern_free) struct intern_table members = {0};
    AUTO_TEXT name = {0};
    for (uint32_t i = 0; i < count; i++) {
        const char *path = tree->holders.items[i].path;
        text_truncate(&name, 0);
        append_family_name(&name, path);
        family_of[i] = NONE;
        if (string_equal(text_string(&name), path))
            continue;
        family_of[i] = intern_string(&names, text_string(&name));
        uint32_t known = intern_count(&members);
        families[family_of[i]].members += intern_string(&members, path) == known;
        families[family_of[i]].size += sizes[i];
    }
    for (uint32_t i = 0; i < count; i++) {
        const struct family *family = family_of[i] != NONE ? &families[family_of[i]] : NULL;
        if (family == NULL || family->members < SMALLEST_FAMILY || sizes[i] > family->size / 2)
            continue;
        struct holder *holder = &tree->holders.items[i];
        holder->path = snapshot_keep(tree->last, intern_text(&names, family_of[i]));
        holder->in_family = true;
        if (family->members >= MADE_AT_RUN_TIME)
            holder->flags &= ~(unsigned)HOLDER_OVERHEAD;
    }
}
