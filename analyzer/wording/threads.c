#include "analyzer/wording/threads.h"

#include <inttypes.h>

#include "analyzer/wording/objects.h"
#include "analyzer/wording/traces.h"
#include "common/format.h"

#define SMALLEST_LOCAL ((int64_t)KIB)
enum {
    MOST_LOCALS = 5,
    MOST_FRAMES = 30
};

void thread_append_heading(struct text *text, const struct thread_stack *stack)
{
    const struct thread_row *thread = &stack->thread;
    bool has_id = thread->native_id > 0;
    text_printf(text, "Thread %s%s(%s %" PRId64 ")%s: its locals retain ", thread->name,
                *thread->name != '\0' ? " " : "", has_id ? "id" : "ident",
                has_id ? thread->native_id : thread->ident,
                thread->has_gil ? ", holding the GIL" : "");
    append_weight(text, stack->retained, stack->native);
    if (stack->stack_bytes > 0)
        text_printf(text, ", and its stack has %s", format_bytes(stack->stack_bytes).text);
}

static struct text *add_line(vec_stack_lines *lines, const struct stack_local *local)
{
    vec_push(lines, (struct stack_line){.local = local});
    return &vec_last(lines)->text;
}

static void add_skipped(vec_stack_lines *lines, size_t count)
{
    if (count > 0)
        text_printf(add_line(lines, NULL), "... %zu more frame%s", count, plural((int64_t)count));
}

static void add_local(vec_stack_lines *lines, struct pathfinder *finder,
                      const struct stack_local *local)
{
    struct text *line = add_line(lines, local);
    vec_name_spans *names = &vec_last(lines)->names;
    append_holder_name(line, names, local->name, local->object.holder);
    text_printf(line, ": %s", local->object.type);
    if (local->object.length >= 0)
        text_printf(line, ", len %s", format_count(local->object.length).text);
    if (local->object.native > 0)
        text_printf(line, ", %s native", format_bytes(local->object.native).text);
    if (local->is_shared) {
        AUTO_PATH path = path_find(finder, local->object.id, PATH_HOPS_LISTED);
        text_append(line, "  (also ");
        append_holder_name(line, names, text_string(&path.text), local->object.holder);
        text_printf(line, ")%s", guess_mark(path.guessed));
    }
}

vec_stack_lines stack_lines_make(struct pathfinder *finder, const struct thread_stack *stack)
{
    vec_stack_lines lines = {0};
    size_t skipped = 0;
    vec_each (level, &stack->levels) {
        const struct stack_local *shown[MOST_LOCALS];
        size_t count = 0;
        for (size_t i = 0; i < MIN(level->locals.count, MOST_LOCALS); i++)
            if (level->locals.items[i].is_first &&
                object_weight(&level->locals.items[i].object) >= SMALLEST_LOCAL)
                shown[count++] = &level->locals.items[i];
        if (count == 0 && level - stack->levels.items >= MOST_FRAMES) {
            skipped++;
            continue;
        }
        add_skipped(&lines, skipped);
        skipped = 0;
        text_printf(add_line(&lines, NULL), "%s  (%s:%" PRId64 ")", level->place.name,
                    level->place.file, level->place.line);
        for (size_t i = 0; i < count; i++)
            add_local(&lines, finder, shown[i]);
    }
    add_skipped(&lines, skipped);
    return lines;
}

void stack_lines_free(vec_stack_lines *lines)
{
    vec_each (line, lines) {
        text_free(&line->text);
        vec_free(&line->names);
    }
    vec_free(lines);
}

static void add_group(struct section *section, struct snapshot *snapshot,
                      const struct thread_group_row *group, const struct holder_row *holder)
{
    AUTO_VEC vec_frame_rows frames = snapshot_frames_of(snapshot, group->example);
    struct detail_row place = stack_find_frame(&frames, holder->variable);
    AUTO_TEXT where = {0};
    append_detail(&where, &place);
    cell_integer(section, group->count);
    cell_integer(section, group->stack_bytes);
    cell_text(section, text_string(&where));
    cell_text(section, routes_text(snapshot->routes, holder->route));
    cell_text_if_any(section, place.name);
    cell_text_if_any(section, place.file);
    cell_integer_if(section, place.line > 0, place.line);
    cell_nested(section, nested_frames(&frames));
}

vec_thread_group_rows thread_groups_listed(struct snapshot *snapshot)
{
    AUTO_VEC vec_thread_group_rows all = snapshot_thread_groups(snapshot);
    vec_thread_group_rows groups = {0};
    vec_each (group, &all)
        if (group->count > 1)
            vec_push(&groups, *group);
    return groups;
}

static void list_groups(struct answer *answer, struct snapshot *snapshot, size_t limit)
{
    static const struct column columns[] = {
        {"count", "THREADS", UNIT_COUNT, false},
        {"stack_bytes", "STACKS", UNIT_BYTES, false},
        {NULL, "WAITING IN", UNIT_PLAIN, false},
        {"holder", "HOLDER", UNIT_PLAIN, false},
        {"function", NULL, UNIT_PLAIN, false},
        {"file", NULL, UNIT_PLAIN, false},
        {"line", NULL, UNIT_PLAIN, false},
        {"stack", NULL, UNIT_PLAIN, false},
        {0},
    };
    struct section *section = answer_section(answer, "groups", columns);
    AUTO_VEC vec_thread_group_rows groups = thread_groups_listed(snapshot);
    struct holder_row holder;
    vec_each (group, &groups)
        if (section_has_room(section, limit) && snapshot_holder(snapshot, group->holder, &holder))
            add_group(section, snapshot, group, &holder);
}

static void list_tasks(struct answer *answer, struct snapshot *snapshot, size_t limit)
{
    static const struct column columns[] = {
        {"count", "TASKS", UNIT_COUNT, false},
        {"retained", "RETAINED", UNIT_BYTES, false},
        {"native", "NATIVE", UNIT_BYTES, true},
        {"example", "EXAMPLE", UNIT_ADDRESS, false},
        {"coroutine", "COROUTINE", UNIT_PLAIN, false},
        {NULL, "WAITING IN", UNIT_PLAIN, false},
        {"function", NULL, UNIT_PLAIN, false},
        {"file", NULL, UNIT_PLAIN, false},
        {"line", NULL, UNIT_PLAIN, false},
        {0},
    };
    struct section *section = answer_section(answer, "tasks", columns);
    AUTO_VEC vec_task_group_rows groups = snapshot_task_groups(snapshot);
    vec_each (group, &groups) {
        if (!section_has_room(section, limit))
            continue;
        AUTO_TEXT where = {0};
        append_detail(&where, &group->waits_at);
        cell_integer(section, group->count);
        cell_integer(section, group->retained);
        cell_integer(section, group->native);
        cell_integer(section, (int64_t)group->example);
        cell_text_if_any(section, group->coroutine);
        cell_text(section, text_length(&where) > 0 ? text_string(&where) : "finished");
        cell_text_if_any(section, group->waits_at.name);
        cell_text_if_any(section, group->waits_at.file);
        cell_integer_if(section, group->waits_at.line != 0, group->waits_at.line);
    }
}

void say_after_threads(struct answer *answer, struct snapshot *snapshot,
                       const struct thread_stacks *stacks, size_t limit)
{
    if (!stacks->gil_is_held && !string_equal(snapshot->facts.python_build, "free-threaded"))
        answer_say(answer, "No thread holds the GIL.");
    answer_break(answer);
    list_groups(answer, snapshot, limit);
    list_tasks(answer, snapshot, limit);
}
