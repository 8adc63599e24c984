#include "dumper/mentions/expressions.h"

static uint64_t key_of(enum expression_kind kind, uint32_t base, uint32_t name)
{
    return (uint64_t)base << 32 | (uint32_t)(name << 3 | kind);
}

uint32_t expressions_find(const struct expressions *table, enum expression_kind kind, uint32_t base,
                          uint32_t name)
{
    return map_get(&table->ids, key_of(kind, base, name));
}

void expressions_equate(struct expressions *table, uint32_t code, uint32_t name, uint32_t id)
{
    *map_entry(&table->ids, key_of(EXPRESSION_VARIABLE, code, name)) = id;
}

uint32_t expressions_add(struct expressions *table, enum expression_kind kind, uint32_t base,
                         uint32_t name)
{
    bool is_hop = kind == EXPRESSION_ATTRIBUTE || kind == EXPRESSION_ITEM;
    if (base == NONE || (is_hop && table->list.items[base].hops == EXPRESSION_MAX_HOPS))
        return NONE;
    uint32_t *id = map_entry(&table->ids, key_of(kind, base, name));
    if (*id != NONE)
        return *id;
    *id = (uint32_t)table->list.count;
    struct expression made = {kind, base, name, table->globals, 0, kind == EXPRESSION_UNKNOWN,
                              NONE, NONE, NONE};
    if (is_hop) {
        struct expression *shorter = &table->list.items[base];
        made.hops = shorter->hops + 1;
        made.is_unknown = shorter->is_unknown;
        made.next_sibling = shorter->first_child;
        shorter->first_child = *id;
    }
    vec_push(&table->list, made);
    return *id;
}

/* Every method reads `self` and calls others on it. And a guess is worth its risk only for a line
 * that may write. */
static bool says_enough(const struct expression *expression, enum use_kind kind)
{
    switch (expression->kind) {
    case EXPRESSION_SELF:
        return kind == USE_ADDS;
    case EXPRESSION_CLS:
    case EXPRESSION_MODULE:
    case EXPRESSION_UNKNOWN:
        return false;
    default:
        return !expression->is_unknown || use_may_write(kind);
    }
}

static bool is_on_line(const struct expressions *table, uint32_t earlier, const struct use *use)
{
    return earlier != NONE && table->uses.items[earlier].code == use->code &&
           table->uses.items[earlier].line == use->line;
}

void expressions_use(struct expressions *table, uint32_t id, struct use use)
{
    if (id == NONE || !says_enough(&table->list.items[id], use.kind))
        return;
    use.previous = table->list.items[id].last_use;
    if (!is_on_line(table, use.previous, &use)) {
        table->list.items[id].last_use = (uint32_t)table->uses.count;
        vec_push(&table->uses, use);
        return;
    }
    struct use *last = &table->uses.items[use.previous];
    /* A line has one use. If it has read what it now stores to, it builds on the old value. */
    use.kind = use.kind == USE_STORES ? USE_UPDATES : use.kind;
    if (use.kind < last->kind) {
        last->kind = use.kind;
        last->method = use.method;
    }
}

void expressions_free(struct expressions *table)
{
    vec_free(&table->list);
    vec_free(&table->uses);
    map_free(&table->ids);
}
