/* The one grammar of paths, for printing and for resolving:
 *
 *     path    = (start | address) piece*
 *     piece   = hop | "(" hop+ "){" count "}" | "..."? "@" address
 *
 * as in app.HEAD(.next){500}.rows[3] or <C code>@0x7f00[0]. Names are printed as they are, and may
 * hold any punctuation. So a path is resolved by matching the hops that the heap really has against
 * its text, and not by cutting the text up. */
#ifndef COMMON_GRAPH_NOTATION_H
#define COMMON_GRAPH_NOTATION_H

#include "common/text.h"

/* The numbers are part of the snapshot format. */
enum hop_kind {
    HOP_MODULE = 0,    /* app             a start; the rest of a dotted name are attributes */
    HOP_THREAD = 1,    /* <thread main>   a start */
    HOP_ORIGIN = 2,    /* <C code>        any other start */
    HOP_ATTRIBUTE = 3, /* .name           or a local, after its function; .* is any */
    HOP_INTERNAL = 4,  /* .<cache>        what Python has no name for, or a local's function */
    HOP_KEY = 5,       /* ['name'] */
    HOP_ITEM = 6,      /* [3], [#35]      [*] is any */
    HOP_KIND_COUNT,
};

struct hop {
    enum hop_kind kind;
    const char *text; /* without the punctuation */
};

/* What a hop is printed between. */
struct punctuation {
    const char *open;
    const char *close;
};

extern const struct punctuation hop_punctuation[HOP_KIND_COUNT];

#define HOP_ANY_ITEM ((struct hop){HOP_ITEM, "*"})
#define HOP_ANY_ATTRIBUTE ((struct hop){HOP_ATTRIBUTE, "*"})
/* Where the paths start that no root leads to. */
#define HOP_GARBAGE ((struct hop){HOP_ORIGIN, "garbage"})

void hop_append(struct text *path, struct hop hop);
bool hop_equal(struct hop a, struct hop b);
/* The hop with a * for what tells the members of a family apart: a thread's name, and any number
 * or id in another name, as in plugin_*. Its text may be in `scratch`. */
struct hop hop_in_family(struct hop hop, struct text *scratch);
/* Returns what follows the hop in `path`, or NULL if that starts with neither the hop nor its
 * family's. */
const char *hop_match(struct hop hop, const char *path);
/* Guesses at the first hop of a path that is not empty, for where there is no heap to ask, and
 * returns what follows. The hop prints as what was taken. Its text is in `scratch`. */
const char *hop_guess(const char *path, bool is_start, struct hop *hop, struct text *scratch);
/* The number in the first hop, if that reads as [3], [#3] or .<key #3>; otherwise -1. */
int64_t hop_number(const char *path);

/* True if a hop can end before `rest`. */
bool notation_is_boundary(const char *rest);
/* True if the path has a [*] or a .*. */
bool notation_has_wildcard(const char *path);
/* Appends so many repeats of some printed hops. */
void notation_append_run(struct text *path, const char *hops, size_t repeats);
/* Names the object reached so far; `after_gap` if hops were left out before it. */
void notation_append_address(struct text *path, uint64_t address, bool after_gap);
/* Finds the last address in the path, and returns what follows it; or NULL if it has none. */
const char *notation_find_address(const char *path, uint64_t *address);
/* Appends the path with its runs written out, and with ["key"] as ['key']. */
void notation_expand(const char *path, struct text *plain);

#endif
