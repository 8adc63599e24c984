#include "analyzer/wording/ledger.h"

#include "analyzer/wording/ledger_details.h"
#include "common/format.h"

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
    if (outside.is_native)
        answer_say(
            answer,
            "%s is inferred to belong to objects, and counts in their holders as native bytes.",
            format_bytes(residence->native).text);
    else if (category->remedy != NULL)
        answer_say(answer, "%s", category->remedy);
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

static void list_categories(struct answer *answer, struct snapshot *snapshot, int64_t total)
{
    static const struct column columns[] = {
        {"category", "CATEGORY", UNIT_PLAIN, false},
        {"bytes", "RESIDENT", UNIT_BYTES, false},
        {NULL, "SHARE", UNIT_COUNT, false},
        {"swap", "SWAP", UNIT_BYTES, true},
        {"shared", "SHARED", UNIT_BYTES, true},
        {NULL, "WHAT", UNIT_PLAIN, false},
        {0},
    };
    struct section *section = answer_section(answer, "rows", columns);
    AUTO_VEC vec_ledger_rows rows = snapshot_ledger(snapshot);
    vec_each (row, &rows) {
        const struct category_description *category = &category_table[row->category];
        cell_text(section, category->name);
        cell_integer(section, row->bytes);
        cell_text(section, format_share(row->bytes, total).text);
        cell_integer(section, row->swap);
        cell_integer(section, row->shared);
        if (row->category == CATEGORY_OTHER_MALLOC)
            cell_printf(section, "%s: %s", snapshot->facts.malloc, category->meaning);
        else
            cell_text(section, category->meaning);
    }
}

void list_ledger(struct answer *answer, struct snapshot *snapshot, bool brief, size_t limit)
{
    struct residence residence = residence_measure(NULL, snapshot);
    if (snapshot->facts.known.rss)
        answer_say(answer, "RSS %s.", format_bytes(residence.total).text);
    else
        answer_warn(answer, "this core file doesn't say what was resident, so the ledger is "
                            "partial: it has only the anonymous pages that aren't all zeros");
    answer_extra(answer, "rss", json_integer(residence.total));
    answer_extra(answer, "malloc", nested_text(snapshot->facts.malloc));
    answer_break(answer);
    list_categories(answer, snapshot, residence.total);
    answer_break(answer);
    say_if_outside(answer, &residence, false);
    list_ledger_details(answer, snapshot, &residence, brief, limit);
}
