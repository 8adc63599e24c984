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

void expressions_adopt(struct expressions *table, uint32_t parent, uint32_t child)
{
    table->list.items[child].next_sibling = table->list.items[parent].first_child;
    table->list.items[parent].first_child = child;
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
    struct expression made = {kind, base, name, 0, kind == EXPRESSION_UNKNOWN, NONE, NONE, NONE};
    if (is_hop) {
        made.hops = table->list.items[base].hops + 1;
        made.is_guessed = table->list.items[base].is_guessed;
    }
    vec_push(&table->list, made);
    if (is_hop)
        expressions_adopt(table, base, *id);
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
        return !expression->is_guessed || kind <= USE_STORES;
    }
}

void expressions_use(struct expressions *table, uint32_t id, struct use use)
{
    if (id == NONE || !says_enough(&table->list.items[id], use.kind))
        return;
    use.previous = table->list.items[id].last_use;
    struct use *last = use.previous != NONE ? &table->uses.items[use.previous] : NULL;
    if (last == NULL || last->code != use.code || last->line != use.line) {
        table->list.items[id].last_use = (uint32_t)table->uses.count;
        vec_push(&table->uses, use);
        return;
    }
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
