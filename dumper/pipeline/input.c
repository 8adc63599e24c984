#include "dumper/pipeline/input.h"

#include "schema/format.h"

static void describe_capture(const struct capture_figures *figures, struct facts *facts)
{
    if (figures->stops != 0) {
        facts_set(facts, pause_seconds, figures->pause);
        facts_set(facts, total_pause_seconds, figures->total_pause);
        facts_set(facts, stops, figures->stops);
        facts_set(facts, copied_bytes, figures->copied);
        facts_set(facts, bulk_bytes, figures->bulk);
        facts_set(facts, unreadable_bytes, figures->unreadable);
        facts_set(facts, omitted_bytes, (int64_t)omissions_total(&figures->omitted));
    }
    AUTO_TEXT omissions = {0};
    omissions_describe(&figures->omitted, &omissions);
    if (text_length(&omissions) > 0)
        facts_note_partial(facts, "%s", text_string(&omissions));
    if (figures->unreadable != 0)
        facts_note_partial(facts, "%s of the process's memory could not be read.",
                           format_bytes((int64_t)figures->unreadable).text);
}

void input_describe(const struct input *input, bool with_arguments, struct facts *facts)
{
    const struct origin *origin = &input->origin;
    facts_set(facts, format, SNAPSHOT_FORMAT);
    facts_set_text(facts, pyheapdump_version, PYHEAP_VERSION);
    facts_set_text(facts, source, input->is_live ? "process" : "core");
    facts_set(facts, time, origin->figures.time);
    facts_set(facts, pid, origin->pid);
    const struct text *command = with_arguments ? &origin->command : &origin->name;
    if (text_length(&origin->key) > 0)
        facts_set_text(facts, process_key, text_string(&origin->key));
    if (text_length(&origin->executable) > 0)
        facts_set_text(facts, executable, text_string(&origin->executable));
    if (text_length(command) > 0)
        facts_set_text(facts, command, text_string(command));
    if (origin->rss != 0) {
        facts_set(facts, rss, origin->rss);
        facts_set(facts, swap, origin->swap);
    }
    if (origin->pss != 0) {
        facts_set(facts, parent_pid, origin->parent);
        facts_set(facts, pss, origin->pss);
        facts_set(facts, private, origin->private_bytes);
    }
    if (text_length(&origin->trigger) > 0)
        facts_set_text(facts, trigger, text_string(&origin->trigger));
    describe_capture(&origin->figures, facts);
    if (text_length(&input->lacking) > 0)
        facts_note_partial(facts, "The types of some libraries can't be read: %s.",
                           text_string(&input->lacking));
}

/* A page that was not read looks like zeros, so whatever seemed wrong with the heap, this is. */
bool input_explain_holes(const struct input *input, struct error *error)
{
    const struct omissions *omitted = &input->origin.figures.omitted;
    AUTO_TEXT sentences = {0};
    omissions_describe(omitted, &sentences);
    (void)error_set(error, "too little of %s could be read. %s", input->source->name,
                    text_string(&sentences));
    return error_remedy(error, omitted->swapped > 0
                                   ? "Raise its memory limit for a while, and try again."
                                   : "Dump it where its pagemap can be read, as root on the host. "
                                     "If it is near its memory limit, raise that for a while.");
}

void input_free(struct input *input)
{
    input->unload(&input->image);
    origin_free(&input->origin);
    retake_free(&input->retake);
    text_free(&input->lacking);
}
