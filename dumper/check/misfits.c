/* Saying which structures are not laid out as expected. */
#include "dumper/check/check.h"

void check_add_misfit(struct text *misfits, const char *name)
{
    AUTO_TEXT all = {0};
    AUTO_TEXT wanted = {0};
    text_printf(&all, " %s,", text_string(misfits));
    text_printf(&wanted, " %s,", name);
    if (strstr(text_string(&all), text_string(&wanted)) == NULL)
        text_printf(misfits, "%s%s", text_length(misfits) > 0 ? ", " : "", name);
}

void check_note_misfits(const struct python *python, const struct text *misfits,
                        struct facts *facts)
{
    if (text_length(misfits) > 0)
        facts_note_partial(
            facts,
            "This build of Python %s is not laid out as pyheapdump expects (%.200s), "
            "so objects, references and sizes may be missing or wrong.",
            runtime_version_name(python->runtime).text, text_string(misfits));
}
