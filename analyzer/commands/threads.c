#include "analyzer/wording/threads.h"
#include "analyzer/commands/command.h"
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

static bool run(struct request *request, struct answer *answer, struct error *error)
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
    (void)error;
    AUTO_PATHFINDER finder = {.snapshot = request->snapshots.items};
    AUTO_THREAD_STACKS stacks = thread_stacks_load(finder.snapshot, request->limit);
    struct section *section = answer_section(answer, "rows", columns);
    section->headless = true;
    section->omitted = (int64_t)stacks.omitted;
    vec_each (stack, &stacks.list)
        add_thread(section, &finder, stack);
    say_after_threads(answer, finder.snapshot, &stacks, request->limit);
    return true;
}

const struct command command_threads = {
    .name = "threads",
    .usage = "SNAPSHOT",
    .purpose = "each thread's stack and what its locals retain, and asyncio's tasks",
    .help = "The innermost frame comes first, with its locals that retain 1 KiB or more.\n"
            "--json has every frame and local. Tasks, and threads with equal stacks, are\n"
            "grouped by where they wait.\n\n"
            "Example:\n"
            "  pyheapq threads heap.db\n",
    .snapshots = {1, 1},
    .takes_brief = true,
    .run = run,
};
