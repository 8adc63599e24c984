#include "schema/facts.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/text.h"

#define ROW(name, kind)                                                                            \
    {#name, kind, offsetof(struct facts, name), offsetof(struct facts, known.name)},
#define INTEGER_ROW(name) ROW(name, FACT_INTEGER)
#define REAL_ROW(name) ROW(name, FACT_REAL)
#define TEXT_ROW(name) ROW(name, FACT_TEXT)

static const struct {
    const char *key;
    enum fact_kind kind;
    size_t value_at;
    size_t known_at;
} members[] = {FACTS(INTEGER_ROW, REAL_ROW, TEXT_ROW)};

bool facts_slot(const struct facts *facts, size_t number, struct fact_slot *slot)
{
    if (number >= COUNT_OF(members))
        return false;
    char *base = (char *)facts;
    *slot = (struct fact_slot){members[number].key, members[number].kind,
                               (bool *)(base + members[number].known_at),
                               .integer = (void *)(base + members[number].value_at)};
    return true;
}

void facts_init(struct facts *facts)
{
    *facts = (struct facts){0};
    struct fact_slot slot;
    for (size_t i = 0; facts_slot(facts, i, &slot); i++)
        if (slot.kind == FACT_TEXT)
            *slot.text = "";
}

void facts_free(struct facts *facts)
{
    struct fact_slot slot;
    for (size_t i = 0; facts_slot(facts, i, &slot); i++)
        if (slot.kind == FACT_TEXT && *slot.known)
            memory_free((char *)*slot.text);
    facts_init(facts);
}

void facts_replace_text(const char **fact, bool *known, const char *text)
{
    AUTO_TEXT safe = {0};
    text_append_escaped(&safe, text, strlen(text));
    if (*known)
        memory_free((char *)*fact);
    *fact = memory_copy_string(text_string(&safe));
    *known = true;
}

void facts_note_partial(struct facts *facts, const char *format, ...)
{
    char sentence[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);

    AUTO_TEXT all = {0};
    text_printf(&all, "%s%s%s", facts->partial, facts->known.partial ? " " : "", sentence);
    facts_set_text(facts, partial, text_string(&all));
}
