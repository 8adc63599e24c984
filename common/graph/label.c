#include "common/graph/label.h"

void label_append_path(struct text *path, const struct label *label)
{
    bool named = *label->text != '\0';
    switch (label->form) {
    case LABEL_INDEX:
    case LABEL_FIELD:
        text_printf(path, "[%u]", label->number);
        break;
    case LABEL_KEY:
    case LABEL_DATA_KEY:
        if (named)
            text_printf(path, "['%s']", label->text);
        else
            text_printf(path, "[#%u]", label->number);
        break;
    case LABEL_NUMBER_KEY:
        text_printf(path, "[%s]", label->text);
        break;
    case LABEL_LOCAL:
        text_printf(path, *label->function == '<' ? ".%s.%s" : ".<%s>.%s", label->function,
                    label->text);
        break;
    case LABEL_INTERNAL:
        text_printf(path, ".<%s>", label->text);
        break;
    case LABEL_EACH:
        text_printf(path, ".<%s #%u>", label->text, label->number);
        break;
    default:
        if (named)
            text_printf(path, ".%s", label->text);
        else
            text_printf(path, ".<#%u>", label->number);
    }
}

void label_append_pattern(struct text *pattern, const struct label *label)
{
    if (label->form == LABEL_DATA_ATTRIBUTE)
        text_append(pattern, ".*");
    else if (label->form == LABEL_EACH)
        text_printf(pattern, ".<%s>", label->text);
    else if (label_is_plural(label->form))
        text_append(pattern, "[*]");
    else
        label_append_path(pattern, label);
}
