#include "common/graph/notation.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "common/format.h"

/* A run that would be longer than this is left as it is, and so matches nothing. */
#define LONGEST_EXPANSION (256 * MIB)
/* A shorter word of hex digits, such as "add1", is more likely a name than an id. */
#define SHORTEST_ID 6
#define MOST_DIGITS 10

const struct punctuation hop_punctuation[HOP_KIND_COUNT] = {
    [HOP_MODULE] = {"", ""},     [HOP_THREAD] = {"<thread ", ">"}, [HOP_ORIGIN] = {"<", ">"},
    [HOP_ATTRIBUTE] = {".", ""}, [HOP_INTERNAL] = {".<", ">"},     [HOP_KEY] = {"['", "']"},
    [HOP_ITEM] = {"[", "]"},
};

void hop_append(struct text *path, struct hop hop)
{
    text_append(path, hop_punctuation[hop.kind].open);
    text_append(path, hop.text);
    text_append(path, hop_punctuation[hop.kind].close);
}

bool hop_equal(struct hop a, struct hop b)
{
    return a.kind == b.kind && string_equal(a.text, b.text);
}

/* "worker12" becomes "worker*", and "3fa4c1" or "v2b" a star alone. */
static void append_starred(struct text *text, const char *word, size_t length)
{
    size_t letters = 0;
    while (letters < length && !isdigit((unsigned char)word[letters]))
        letters++;
    bool is_id = length >= SHORTEST_ID && strspn(word, "0123456789abcdef") >= length;
    bool is_numbered = letters + strspn(word + letters, "0123456789") == length && !is_id;
    text_append_bytes(text, word, letters == length || is_numbered ? letters : 0);
    text_append(text, letters < length ? "*" : "");
}

struct hop hop_in_family(struct hop hop, struct text *scratch)
{
    if (hop.kind == HOP_THREAD)
        return (struct hop){HOP_THREAD, "*"};
    if (hop.kind == HOP_ITEM || strpbrk(hop.text, "0123456789") == NULL)
        return hop;
    text_truncate(scratch, 0);
    for (const char *at = hop.text; *at != '\0';) {
        size_t length = 0;
        while (isalnum((unsigned char)at[length]))
            length++;
        /* An offset or an index, as in <interpreter 2> or List[3], is no part of a name. */
        if (length > 0 && (at == hop.text || strchr(" [", at[-1]) == NULL))
            append_starred(scratch, at, length);
        else
            text_append_bytes(scratch, at, MAX(length, 1));
        at += MAX(length, 1);
    }
    return (struct hop){hop.kind, text_string(scratch)};
}

static const char *after(const char *path, const char *part)
{
    return path != NULL && string_starts_with(path, part) ? path + strlen(part) : NULL;
}

const char *hop_match(struct hop hop, const char *path)
{
    const struct punctuation *marks = &hop_punctuation[hop.kind];
    const char *inside = after(path, marks->open);
    const char *rest = after(after(inside, hop.text), marks->close);
    /* Most hops are turned down here, before their family's name is worked out. */
    if (rest != NULL || inside == NULL ||
        memchr(inside, '*', strnlen(inside, strlen(hop.text) + 1)) == NULL)
        return rest;
    AUTO_TEXT scratch = {0};
    return after(after(inside, hop_in_family(hop, &scratch).text), marks->close);
}

/* Where the text of a hop of this kind ends, or NULL. Angle brackets nest, as in
 * .<main.<locals>.work>. */
static const char *find_close(const char *inside, enum hop_kind kind)
{
    const char *close = hop_punctuation[kind].close;
    if (*close == '\0')
        return inside + strcspn(inside, ".[");
    int64_t open = 0;
    for (const char *at = inside;; at++) {
        if (open <= 0 && *at == *close && string_starts_with(at, close) &&
            notation_is_boundary(at + strlen(close)))
            return at;
        if (*at == '\0')
            return NULL;
        open += *close == '>' ? (*at == '<') - (*at == '>') : 0;
    }
}

static enum hop_kind guess_kind(const char *path, bool is_start)
{
    /* Of two whose marks start alike, the one with more comes first. */
    static const enum hop_kind starts[] = {HOP_THREAD, HOP_ORIGIN, HOP_MODULE};
    static const enum hop_kind others[] = {HOP_INTERNAL, HOP_ATTRIBUTE, HOP_KEY, HOP_ITEM,
                                           HOP_MODULE};
    const enum hop_kind *kind = is_start ? starts : others;
    while (!string_starts_with(path, hop_punctuation[*kind].open))
        kind++;
    return *kind;
}

const char *hop_guess(const char *path, bool is_start, struct hop *hop, struct text *scratch)
{
    enum hop_kind kind = guess_kind(path, is_start);
    const char *inside = path + strlen(hop_punctuation[kind].open);
    const char *end = find_close(inside, kind);
    if (end == NULL) { /* a bracket that never closes: all the rest is one name */
        kind = HOP_MODULE;
        inside = path;
        end = path + strlen(path);
    }
    text_truncate(scratch, 0);
    text_append_bytes(scratch, inside, (size_t)(end - inside));
    *hop = (struct hop){kind, text_string(scratch)};
    return end + strlen(hop_punctuation[kind].close);
}

int64_t hop_number(const char *path)
{
    AUTO_TEXT scratch = {0};
    struct hop hop;
    hop_guess(path, false, &hop, &scratch);
    const char *digits = string_after_last(hop.text, '#');
    uint64_t number;
    bool may_have_one = hop.kind == HOP_ITEM || (hop.kind == HOP_INTERNAL && digits != hop.text);
    return may_have_one && strlen(digits) <= MOST_DIGITS && parse_count(digits, &number)
               ? (int64_t)number
               : -1;
}

bool notation_is_boundary(const char *rest)
{
    return *rest == '\0' || *rest == '.' || *rest == '[';
}

bool notation_has_wildcard(const char *path)
{
    return strstr(path, "[*]") != NULL || strstr(path, ".*") != NULL;
}

void notation_append_run(struct text *path, const char *hops, size_t repeats)
{
    if (repeats == 1)
        text_append(path, hops);
    else
        text_printf(path, "(%s){%zu}", hops, repeats);
}

void notation_append_address(struct text *path, uint64_t address, bool after_gap)
{
    text_printf(path, "%s@%s", after_gap ? "..." : "", format_address(address).text);
}

const char *notation_find_address(const char *path, uint64_t *address)
{
    const char *digits = isdigit((unsigned char)*path) ? path : NULL;
    for (const char *at = path; (at = strstr(at, "@0x")) != NULL; at++)
        digits = at + 1;
    if (digits == NULL)
        return NULL;
    char *end;
    *address = strtoull(digits, &end, strncasecmp(digits, "0x", 2) == 0 ? 16 : 10);
    return end;
}

/* Writes out the run that starts at `open` and whose hops end at `close`, and returns what follows
 * it; or NULL if that is no run. */
static const char *expand_run(const char *open, const char *close, struct text *plain)
{
    char *end;
    uint64_t repeats = strtoull(close + 2, &end, 10);
    if (repeats == 0 || *end != '}' || repeats >= LONGEST_EXPANSION / (size_t)(close - open) ||
        text_length(plain) >= LONGEST_EXPANSION)
        return NULL;
    while (repeats-- > 0)
        text_append_bytes(plain, open + 1, (size_t)(close - open) - 1);
    return end + 1;
}

void notation_expand(const char *path, struct text *plain)
{
    AUTO_TEXT requoted = {0};
    for (const char *at = path; *at != '\0'; at++) {
        bool is_quote = *at == '"' && ((at > path && at[-1] == '[') || at[1] == ']');
        text_append_bytes(&requoted, is_quote ? "'" : at, 1);
    }

    const char *at = text_string(&requoted);
    for (const char *close = strstr(at, "){"); *at != '\0';) {
        if (close != NULL && close < at)
            close = strstr(at, "){");
        bool opens = close != NULL && *at == '(' && notation_is_boundary(at + 1);
        const char *rest = opens ? expand_run(at, close, plain) : NULL;
        if (rest == NULL)
            text_append_bytes(plain, at, 1);
        at = rest != NULL ? rest : at + 1;
    }
}
