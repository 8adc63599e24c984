#include "common/graph/label.h"

/* The hops that a label is written as. */
struct spelling {
    struct hop hops[2];
    size_t count;
    struct text scratch;
};

static void spelling_free(struct spelling *spelling)
{
    text_free(&spelling->scratch);
}

#define AUTO_SPELLING CLEANUP(spelling_free) struct spelling

static struct spelling one_hop(enum hop_kind kind, const char *text)
{
    return (struct spelling){.hops = {{kind, text}}, .count = 1};
}

static struct spelling numbered_hop(enum hop_kind kind, const char *name, const char *mark,
                                    uint32_t number)
{
    struct text scratch = {0};
    text_printf(&scratch, "%s%s%u", name, mark, number);
    return (struct spelling){{{kind, text_string(&scratch)}}, 1, scratch};
}

static struct spelling spell_path(const struct label *label)
{
    bool named = *label->text != '\0';
    switch (label->form) {
    case LABEL_INDEX:
    case LABEL_FIELD:
        return numbered_hop(HOP_ITEM, "", "", label->number);
    case LABEL_KEY:
    case LABEL_DATA_KEY:
        return named ? one_hop(HOP_KEY, label->text)
                     : numbered_hop(HOP_ITEM, "", "#", label->number);
    case LABEL_NUMBER_KEY:
        return one_hop(HOP_ITEM, label->text);
    case LABEL_LOCAL: /* <lambda> has its brackets already */
        return (struct spelling){
            .hops = {{*label->function == '<' ? HOP_ATTRIBUTE : HOP_INTERNAL, label->function},
                     {HOP_ATTRIBUTE, label->text}},
            .count = 2};
    case LABEL_INTERNAL:
        return one_hop(HOP_INTERNAL, label->text);
    case LABEL_EACH:
        return numbered_hop(HOP_INTERNAL, label->text, " #", label->number);
    default:
        return named ? one_hop(HOP_ATTRIBUTE, label->text)
                     : numbered_hop(HOP_INTERNAL, "", "#", label->number);
    }
}

static struct spelling spell_pattern(const struct label *label)
{
    if (!label_is_plural(label->form))
        return spell_path(label);
    struct hop hop = label->form == LABEL_DATA_ATTRIBUTE ? HOP_ANY_ATTRIBUTE
                     : label->form == LABEL_EACH         ? (struct hop){HOP_INTERNAL, label->text}
                                                         : HOP_ANY_ITEM;
    return one_hop(hop.kind, hop.text);
}

static void append(struct text *text, const struct spelling *spelling)
{
    for (size_t i = 0; i < spelling->count; i++)
        hop_append(text, spelling->hops[i]);
}

void label_append_path(struct text *path, const struct label *label)
{
    AUTO_SPELLING spelling = spell_path(label);
    append(path, &spelling);
}

void label_append_pattern(struct text *pattern, const struct label *label)
{
    AUTO_SPELLING spelling = spell_pattern(label);
    append(pattern, &spelling);
}

uint32_t label_extend_pattern(struct routes *routes, uint32_t pattern, const struct label *label)
{
    AUTO_SPELLING spelling = spell_pattern(label);
    for (size_t i = 0; i < spelling.count; i++)
        pattern = routes_extend(routes, pattern, spelling.hops[i]);
    return pattern;
}

bool label_ends_pattern(const struct routes *routes, uint32_t pattern, const struct label *label)
{
    AUTO_SPELLING spelling = spell_pattern(label);
    for (size_t i = spelling.count; i-- > 0; pattern = routes_get(routes, pattern)->parent)
        if (pattern == NONE || !hop_equal(routes_get(routes, pattern)->hop, spelling.hops[i]))
            return false;
    return true;
}

static const char *match(const struct spelling *spelling, const char *path)
{
    for (size_t i = 0; i < spelling->count && path != NULL; i++)
        path = hop_match(spelling->hops[i], path);
    return path != NULL && notation_is_boundary(path) ? path : NULL;
}

const char *label_match(const struct label *label, const char *path)
{
    AUTO_SPELLING exact = spell_path(label);
    const char *rest = match(&exact, path);
    /* [*] takes every item, also those whose own pattern has their index or key. */
    struct label plural = *label;
    if (label->form == LABEL_FIELD || label->form == LABEL_KEY)
        plural.form = LABEL_INDEX;
    if (rest != NULL || !label_is_plural(plural.form))
        return rest;
    AUTO_SPELLING general = spell_pattern(&plural);
    return match(&general, path);
}
