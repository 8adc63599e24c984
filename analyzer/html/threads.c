/* The threads of data.h. */
#include "analyzer/wording/threads.h"
#include "analyzer/html/data.h"

/* Of one thread. */
enum {
    MOST_LINES = 80
};

static json_t *thread_of(struct pathfinder *finder, const struct thread_stack *stack)
{
    AUTO_TEXT heading = {0};
    thread_append_heading(&heading, stack);
    AUTO_STACK_LINES all = stack_lines_make(finder, stack);
    json_t *lines = json_array();
    for (size_t i = 0; i < MIN(all.count, MOST_LINES); i++) {
        const struct stack_line *line = &all.items[i];
        json_t *retained =
            line->local != NULL ? json_integer(object_weight(&line->local->object)) : json_null();
        json_array_append_new(lines,
                              json_pack("{so so}", "text", page_phrase(&line->text, &line->names),
                                        "retained", retained));
    }
    return json_pack("{so so sb}", "heading", page_text(text_string(&heading)), "lines", lines,
                     "cut", all.count > MOST_LINES);
}

static json_t *groups_of(struct snapshot *snapshot, size_t limit)
{
    AUTO_VEC vec_thread_group_rows groups = thread_groups_listed(snapshot);
    json_t *holders = json_array();
    for (size_t i = 0; i < MIN(limit, groups.count); i++)
        json_array_append_new(holders, json_integer(groups.items[i].holder));
    return holders;
}

json_t *page_threads(struct snapshot *snapshot, size_t limit)
{
    AUTO_PATHFINDER finder = {.snapshot = snapshot};
    AUTO_THREAD_STACKS stacks = thread_stacks_load(snapshot, limit);
    AUTO_SURROUNDINGS around = {0};
    say_after_threads(&around.after, snapshot, &stacks, limit);
    json_t *rows = json_array();
    vec_each (stack, &stacks.list)
        json_array_append_new(rows, thread_of(&finder, stack));
    json_t *list = page_list(rows, stacks.list.count + stacks.omitted, &around, limit);
    json_object_set_new(list, "groups", groups_of(snapshot, limit));
    return list;
}
