#include "analyzer/wording/writers.h"

#include "analyzer/analysis/objects/path.h"
#include "common/format.h"

/* A brief snapshot doesn't have a small object's path. */
void watched_append_name(struct text *name, const struct holder_tree *tree,
                         const struct watched_group *group)
{
    if (!group->is_gathered) {
        text_append(name, holder_path(tree, &tree->holders.items[group->first.holder]));
    } else if (tree->last->facts.brief) {
        text_append(name, format_address(group->first.address).text);
    } else {
        AUTO_PATHFINDER finder = {.snapshot = tree->last};
        AUTO_PATH path = path_find(&finder, group->first.object, PATH_HOPS_LISTED);
        text_append(name, text_string(&path.text));
    }
}

void say_before_writers(struct answer *answer, const struct facts *facts, size_t groups)
{
    answer_extra(answer, "watch_seconds", json_real(facts->watch_seconds));
    answer_extra(answer, "limited", json_boolean(facts->watch_limited));
    if (groups == 0) {
        answer_say(answer, "In a watch of %s, nothing that is still there was seen to grow.",
                   format_duration(facts->watch_seconds).text);
        answer_say(answer,
                   "Watch for longer, while the process is at work; or choose with --object.");
        return;
    }
    answer_say(answer,
               "In a watch of %s. Each row is exact for the time that its holder was watched.",
               format_duration(facts->watch_seconds).text);
    if (facts->watch_limited)
        answer_say(answer,
                   "Some writes came faster than the budget allows, so that time is short.");
    answer_break(answer);
}
