#include "analyzer/wording/ledger.h"

#include "analyzer/wording/ledger_details.h"
#include "common/format.h"

/* An arena or a few pages of stack come and go all the time. */
#define LEAST_USED_GROWTH (256 * (int64_t)KIB)
/* A category is named if it has this part of the growth. */
#define LEAST_SHARE 10

#define SHARED_MEMORY "shared memory"

static void say_owner(struct answer *answer, const struct residence *residence,
                      const struct outside *outside)
{
    const char *remedy = category_table[outside->category].remedy;
    const struct formatted owned = format_bytes(outside->owned);
    if (outside->owner == OWNER_OBJECTS)
        answer_say(
            answer,
            "%s is inferred to belong to objects, and counts in their holders as native bytes.",
            owned.text);
    else if (outside->owner == OWNER_THREADS)
        answer_say(answer,
                   "With their states that is %s, counted by the function that they run. %s",
                   owned.text, remedy);
    else if (outside->owner == OWNER_LIBRARIES)
        answer_say(
            answer,
            "%s has no object that holds it, and counts in the libraries that it points into.",
            owned.text);

    if (outside->category == CATEGORY_FILES && residence->shared_memory > outside->bytes / 2)
        answer_say(answer, "%s is " SHARED_MEMORY ", which the kernel can't drop.",
                   format_bytes(residence->shared_memory).text);
    else if (remedy != NULL &&
             (outside->owner == OWNER_NONE || outside->category == CATEGORY_FILES))
        answer_say(answer, "%s", remedy);
}

static bool say_if_outside(struct answer *answer, const struct residence *residence, bool is_growth)
{
    struct outside outside;
    if (!residence_is_outside(residence, is_growth, &outside))
        return false;
    const struct category_description *category = &category_table[outside.category];
    answer_say(answer, "Most of the %s is outside Python objects: %s is %s (%s).",
               is_growth ? "growth" : "memory",
               (is_growth ? format_bytes_delta(outside.bytes) : format_bytes(outside.bytes)).text,
               category->name, category->meaning);
    say_owner(answer, residence, &outside);
    answer_extra(
        answer, "outside_objects",
        json_pack("{ss sI}", "category", category->name, "bytes", (json_int_t)outside.bytes));
    return true;
}

void say_outside(struct answer *answer, struct snapshot *first, struct snapshot *last)
{
    struct residence residence = residence_measure(first, last);
    if (say_if_outside(answer, &residence, first != NULL)) {
        answer_say(answer, "'pyheapq memory' accounts for all of it.");
        answer_break(answer);
    }
}

void say_used(struct answer *answer, struct snapshot *snapshot, const char *label, const char *end)
{
    const struct facts *facts = &snapshot->facts;
    int64_t used = residence_measure(NULL, snapshot).used;
    int64_t named = used - MAX(0, MIN(facts->unknown_bytes, used));
    bool is_known = facts->known.unknown_bytes && used > 0;
    AUTO_TEXT line = {0};
    text_printf(&line, "%s%s", label, format_bytes(used).text);
    if (is_known)
        text_printf(&line, ", of which %s has a named holder or library",
                    format_share(named, used).text);
    else if (!snapshot_has_resident_native(snapshot))
        text_append(&line, "; format 1 doesn't tell how much of it has a holder");
    if (facts->estimated_bytes > 0)
        text_printf(&line, "; %s is estimated", format_bytes(facts->estimated_bytes).text);
    answer_say(answer, "%s%s", text_string(&line), end);
    answer_extra(answer, "used", json_integer(used));
    answer_extra(answer, "named_share",
                 is_known ? json_real((double)named / (double)used) : json_null());
}

bool append_used_growth(struct text *text, struct snapshot *first, struct snapshot *last)
{
    struct residence growth = residence_measure(first, last);
    if (growth.used < LEAST_USED_GROWTH)
        return false;
    text_printf(text, "Memory in use grew by %s", format_bytes(growth.used).text);
    const char *separator = ": ";
    for (enum category each = 0; each < CATEGORY_COUNT; each++) {
        const struct category_description *category = &category_table[each];
        if (!(category->traits & CATEGORY_IS_IN_USE) ||
            growth.bytes[each] < growth.used / LEAST_SHARE)
            continue;
        text_printf(text, "%s%s is %s (%s)", separator, format_bytes_delta(growth.bytes[each]).text,
                    category->name, category->meaning);
        separator = ", ";
    }
    if (growth.shared_memory >= growth.used / LEAST_SHARE)
        text_printf(text, "%s%s is " SHARED_MEMORY, separator,
                    format_bytes_delta(growth.shared_memory).text);
    return true;
}

/* A category that has gone since the base keeps a row, so that the changes add up. */
static vec_ledger_rows find_categories(struct snapshot *snapshot, const struct residence *change)
{
    vec_ledger_rows rows = snapshot_ledger(snapshot);
    bool is_listed[CATEGORY_COUNT] = {0};
    vec_each (row, &rows)
        is_listed[row->category] = true;
    for (enum category each = 0; each < CATEGORY_COUNT && change != NULL; each++)
        if (!is_listed[each] && change->bytes[each] != 0)
            vec_push(&rows, (struct ledger_row){.category = each});
    return rows;
}

/* `change` may be NULL. */
static void list_categories(struct answer *answer, struct snapshot *snapshot, int64_t total,
                            const struct residence *change)
{
    static const struct column columns[] = {
        {"category", "CATEGORY", UNIT_PLAIN, false}, {"bytes", "RESIDENT", UNIT_BYTES, false},
        {NULL, "CHANGE", UNIT_BYTES_DELTA, true},    {NULL, "SHARE", UNIT_COUNT, false},
        {"swap", "SWAP", UNIT_BYTES, true},          {"shared", "SHARED", UNIT_BYTES, true},
        {NULL, "WHAT", UNIT_PLAIN, false},           {0},
    };
    struct section *section = answer_section(answer, "rows", columns);
    AUTO_VEC vec_ledger_rows rows = find_categories(snapshot, change);
    vec_each (row, &rows) {
        const struct category_description *category = &category_table[row->category];
        cell_text(section, category->name);
        cell_integer(section, row->bytes);
        cell_integer_if(section, change != NULL, change != NULL ? change->bytes[row->category] : 0);
        cell_text(section, format_share(row->bytes, total).text);
        cell_integer(section, row->swap);
        cell_integer(section, row->shared);
        if (row->category == CATEGORY_OTHER_MALLOC)
            cell_printf(section, "%s: %s", snapshot->facts.malloc, category->meaning);
        else
            cell_text(section, category->meaning);
    }
    answer_break(answer);
}

static void say_resident(struct answer *answer, struct snapshot *snapshot, int64_t total)
{
    if (snapshot->facts.known.rss)
        answer_say(answer, "RSS %s.", format_bytes(total).text);
    else
        answer_warn(answer, "this core file doesn't say what was resident, so the ledger is "
                            "partial: it has only the anonymous pages that aren't all zeros");
    say_used(answer, snapshot, "In use ", ".");
    answer_extra(answer, "rss", json_integer(total));
    answer_extra(answer, "malloc", nested_text(snapshot->facts.malloc));
    answer_break(answer);
}

void list_ledger(struct answer *answer, struct snapshot *snapshot, bool brief, size_t limit)
{
    struct residence residence = residence_measure(NULL, snapshot);
    say_resident(answer, snapshot, residence.total);
    list_categories(answer, snapshot, residence.total, NULL);
    say_if_outside(answer, &residence, false);
    list_ledger_details(answer, snapshot, &residence, brief, limit);
}

static void say_objects_differ(struct answer *answer, int64_t resident, int64_t size)
{
    if (string_equal(format_bytes(resident).text, format_bytes(size).text))
        return;
    answer_say(answer,
               "Here objects have %s, which is %s %s than the %s that their sizes add up to. The "
               "ledger counts their blocks as the allocators round them up, and leaves out pages "
               "that were never touched, are swapped out or are a file's.",
               format_bytes(resident).text, format_bytes(llabs(resident - size)).text,
               resident > size ? "more" : "less", format_bytes(size).text);
}

void list_ledger_since(struct answer *answer, struct snapshot *base, struct snapshot *snapshot)
{
    struct residence residence = residence_measure(NULL, snapshot);
    struct residence change = residence_measure(base, snapshot);
    bool is_compared = base != NULL && base->facts.known.rss == snapshot->facts.known.rss;
    say_resident(answer, snapshot, residence.total);
    list_categories(answer, snapshot, residence.total, is_compared ? &change : NULL);
    say_objects_differ(answer, residence.bytes[CATEGORY_OBJECTS], snapshot->facts.size);
    say_if_outside(answer, &residence, false);
    list_ledger_details(answer, snapshot, &residence, true, 0);
}
