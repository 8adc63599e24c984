#include "analyzer/wording/objectless.h"

#include "analyzer/analysis/objects/miss.h"
#include "analyzer/wording/objects.h"
#include "common/format.h"
#include "schema/read/native.h"

const char *holder_kind_name(unsigned flags)
{
    if (flags & HOLDER_THREADS)
        return "threads";
    if (flags & HOLDER_LIBRARY)
        return "library";
    return flags & HOLDER_UNKNOWN ? "unknown" : "objects";
}

const char *holder_kind_meaning(unsigned flags)
{
    if (flags & HOLDER_LIBRARY)
        return "C memory that points into this library; no object holds it";
    return flags & HOLDER_UNKNOWN ? "in use, with no known holder or library" : NULL;
}

static void append_what(struct text *text, const struct holder_row *holder)
{
    if (holder->flags & HOLDER_THREADS) {
        text_printf(text, "%s thread%s%s", format_count(holder->entries).text,
                    plural(holder->entries), *holder->variable.file != '\0' ? " at " : "");
        append_place(text, &holder->variable);
    } else if (holder->flags & HOLDER_OBJECTLESS) {
        text_append(text, holder_kind_meaning(holder->flags));
    } else {
        text_append(text, "buffers that several objects share");
    }
}

bool say_objectless(struct answer *answer, struct snapshot *snapshot, const char *name)
{
    AUTO_HOLDER_LIST holders = snapshot_holders(snapshot);
    uint32_t index = miss_find_objectless(snapshot, &holders, name);
    if (index == NONE)
        return false;
    const struct holder_row *holder = &holders.rows.items[index];
    const char *path = routes_text(snapshot->routes, holder->route);
    const char *library = snapshot_library_of(snapshot, index);
    bool estimated = (holder->flags & HOLDER_ESTIMATED) != 0;
    AUTO_TEXT what = {0};
    append_what(&what, holder);
    answer_say(answer, "%s is no object.", path);
    answer_say(answer, "  %s%s: %s", format_bytes(holder->retained + holder->native).text,
               estimated ? ", estimated" : "", text_string(&what));
    if (*library != '\0')
        answer_say(answer, "  %s", library);
    answer_extra(answer, "object", json_null());
    answer_extra(answer, "holder",
                 json_pack("{so ss sI sI sb so}", "path", nested_text(path), "kind",
                           holder_kind_name(holder->flags), "retained",
                           (json_int_t)holder->retained, "native", (json_int_t)holder->native,
                           "estimated", estimated, "library", nested_text(library)));

    AUTO_TEXT command = {0};
    text_append(&command, holder->flags & HOLDER_THREADS ? "pyheapq threads" : "pyheapq memory");
    text_append_argument(&command, snapshot->path);
    answer_next_step(answer, text_string(&command));
    return true;
}
