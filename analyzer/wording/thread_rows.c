/* The rows of threads.h. */
#include "analyzer/wording/objects.h"
#include "analyzer/wording/threads.h"
#include "common/format.h"

static json_t *nested_frame(const struct stack_level *level)
{
    json_t *locals = json_array();
    vec_each (local, &level->locals)
        json_array_append_new(
            locals, json_pack("{so so so sI sI sb}", "name", nested_text(local->name), "address",
                              nested_address(local->object.address), "type",
                              nested_text(local->object.type), "retained",
                              (json_int_t)local->object.retained, "native",
                              (json_int_t)local->object.native, "shared", local->is_shared));
    return json_pack("{so so sI so}", "function", nested_text(level->place.name), "file",
                     nested_text(level->place.file), "line", (json_int_t)level->place.line,
                     "locals", locals);
}

static void add_thread(struct section *section, struct pathfinder *finder,
                       const struct thread_stack *stack)
{
    const struct thread_row *thread = &stack->thread;
    AUTO_TEXT heading = {0};
    thread_append_heading(&heading, stack);
    json_t *frames = json_array();
    vec_each (level, &stack->levels)
        json_array_append_new(frames, nested_frame(level));

    cell_text(section, text_string(&heading));
    cell_text_if_any(section, thread->name);
    cell_integer(section, thread->ident);
    cell_integer_if(section, thread->native_id != 0, thread->native_id);
    cell_integer(section, thread->interpreter);
    cell_boolean(section, thread->has_gil);
    cell_integer(section, stack->retained);
    cell_nested(section, frames);
    cell_integer(section, stack->native);
    cell_integer_if(section, stack->stack_bytes > 0, stack->stack_bytes);

    if (stack->alike > 0) {
        AUTO_TEXT weight = {0};
        append_weight(&weight, stack->alike_retained, stack->alike_native);
        section_aside(section, "  and %s more with this stack, whose locals retain %s",
                      format_count(stack->alike).text, text_string(&weight));
    }
    AUTO_STACK_LINES lines = stack_lines_make(finder, stack);
    vec_each (line, &lines) {
        if (line->local != NULL)
            section_aside(section, "      %10s  %s",
                          format_bytes(object_weight(&line->local->object)).text,
                          text_string(&line->text));
        else
            section_aside(section, "    %s", text_string(&line->text));
    }
}

void list_threads(struct answer *answer, struct snapshot *snapshot, size_t limit)
{
    static const struct column columns[] = {
        {NULL, "THREAD", UNIT_PLAIN, false},
        {"name", NULL, UNIT_PLAIN, false},
        {"ident", NULL, UNIT_PLAIN, false},
        {"native_id", NULL, UNIT_PLAIN, false},
        {"interpreter", NULL, UNIT_PLAIN, false},
        {"has_gil", NULL, UNIT_PLAIN, false},
        {"retained", NULL, UNIT_BYTES, false},
        {"frames", NULL, UNIT_PLAIN, false},
        {"native", NULL, UNIT_BYTES, false},
        {"stack_bytes", NULL, UNIT_BYTES, false},
        {0},
    };
    AUTO_PATHFINDER finder = {.snapshot = snapshot};
    AUTO_THREAD_STACKS stacks =
        thread_stacks_load(snapshot, answer->for_readers ? SIZE_MAX : limit);
    struct section *section = answer_section(answer, "rows", columns);
    section->headless = true;
    section->omitted = (int64_t)stacks.omitted;
    if (answer->for_readers)
        thread_stacks_fold(&stacks);
    vec_each (stack, &stacks.list)
        if (!stack->is_folded && section_has_room(section, limit))
            add_thread(section, &finder, stack);
    say_after_threads(answer, snapshot, &stacks, limit);
}
