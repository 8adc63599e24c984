#include "dumper/schedule/roster.h"

#include <math.h>
#include <unistd.h>

#include "dumper/cpython/locate.h"

/* An exec usually shows as a fall in RSS. One that doesn't is noticed within this time. */
#define CHECK_SECONDS 1.0
#define SHORTEST_SEARCH_GAP 10e-3
#define LONGEST_SEARCH_GAP 50e-3
/* However much the searches have cost, as on a slow machine or while a build starts thousands of
 * programs, the next one is not put off for longer: with no Python to follow yet, and with one. */
#define LONGEST_DELAY_FOR_FIRST 0.1
#define LONGEST_DELAY 0.5
/* A process that is not Python may yet become one, by starting up or by exec. It is examined again
 * when a quarter of its age has passed, and counts as new when its RSS has changed by half. */
#define AGE_PER_GAP 4
/* One that is called python and can't be followed by this age is not merely starting. */
#define STARTING_SECONDS 2.0

/* No Python takes more to start. */
#define STARTING_RSS (16 * MIB)

static const struct allowance searches_at_first = {.share = 0.003, .burst = 0.1};

static void member_free(struct roster_member *member)
{
    process_close(&member->process);
    file_close(&member->statm);
    memory_free(member);
}

static bool has_live_member(const struct roster *roster)
{
    vec_each (member, &roster->members)
        if (!(*member)->is_gone)
            return true;
    return false;
}

static bool admit(struct roster *roster, pid_t pid, struct error *error)
{
    struct roster_member *member = NEW_ARRAY(NULL, struct roster_member, 1);
    member->statm = -1;
    struct process *process = &member->process;
    struct runtime runtime;
    if (!process_open(process, pid, error) ||
        (roster->scope != ROSTER_ONE && !runtime_locate(&process->source, &runtime, error) &&
         !(process->missed_swapped_page && runtime.version != 0))) {
        member_free(member);
        return false;
    }
    process_shed(process);
    if (roster->scope == ROSTER_ONE) /* to tell what became of it */
        process_weigh(process);
    member->statm = statm_open(process->reader);
    member->since = member->checked_at = member->now.time = clock_now();
    statm_read(member->statm, &member->now);
    member->born = member->now;
    const struct descendant *parent =
        descendants_find(&roster->descendants, process->status.parent);
    if (parent != NULL || process->status.parent == getpid())
        member->born.rss =
            MIN(member->now.rss, MAX(parent != NULL ? parent->now.rss : 0, STARTING_RSS));
    if (!has_live_member(roster)) {
        limits_close(&roster->limits);
        limits_open(&roster->limits, "", process->reader);
    }
    vec_push(&roster->members, member);
    roster->admitted++;
    roster->highest = MAX(roster->highest, member->now.rss);
    return true;
}

bool roster_open(struct roster *roster, pid_t root, enum roster_scope scope, struct error *error)
{
    *roster =
        (struct roster){scope, .descendants = DESCENDANTS_CLOSED, .searches = searches_at_first};
    limits_open(&roster->limits, "", root);
    if (scope == ROSTER_ONE) {
        roster->next_search = INFINITY;
        return admit(roster, root, error);
    }
    return descendants_open(&roster->descendants, root, error);
}

static bool is_below_a_member(const struct roster *roster, const struct descendant *descendant)
{
    for (const struct descendant *above;
         (above = descendants_find(&roster->descendants, descendant->parent)) != NULL &&
         above < descendant;
         descendant = above)
        if (above->is_followed)
            return true;
    return false;
}

static void examine(struct roster *roster, struct descendant *descendant)
{
    struct error error;
    double age = descendant->now.time - descendant->changed.time;
    descendant->is_followed = admit(roster, descendant->pid, &error);
    descendant->next_exam = descendant->now.time + age / AGE_PER_GAP;
    if (descendant->is_followed || descendant->was_refused || age < STARTING_SECONDS)
        return;
    AUTO_TEXT name = {0};
    process_command(descendant->pid, false, &name);
    descendant->was_refused = path_is_named_python(text_string(&name));
    if (descendant->was_refused)
        error_report(&error, "pyheapdump");
}

static void note_changes(struct roster *roster)
{
    vec_each (descendant, &roster->descendants.list) {
        uint64_t before = descendant->changed.rss;
        if (descendant->is_followed ||
            (descendant->now.rss <= before + before / 2 && descendant->now.rss >= before / 2))
            continue;
        descendant->changed = descendant->now;
        descendant->next_exam = 0;
        /* A worker must not pass for the topmost Python just because it is examined first. */
        struct descendant *parent = descendants_find(&roster->descendants, descendant->parent);
        if (before == 0 && parent != NULL && roster->scope == ROSTER_TOPMOST)
            parent->next_exam = 0;
    }
}

static void search(struct roster *roster)
{
    double started = clock_processor();
    descendants_look(&roster->descendants);
    note_changes(roster);
    double next = clock_now() + LONGEST_SEARCH_GAP;
    vec_each (descendant, &roster->descendants.list) {
        if (descendant->is_followed || descendant->now.rss == 0)
            continue;
        descendant->is_passed_over =
            roster->scope == ROSTER_TOPMOST && is_below_a_member(roster, descendant);
        if (descendant->is_passed_over) {
            roster->highest_passed_over = MAX(roster->highest_passed_over, descendant->now.rss);
            continue;
        }
        if (descendant->now.time >= descendant->next_exam)
            examine(roster, descendant);
        next = MIN(next, descendant->next_exam);
    }
    double now = clock_now();
    allowance_spend(&roster->searches, now, clock_processor() - started);
    allowance_forgive(&roster->searches,
                      now + (has_live_member(roster) ? LONGEST_DELAY : LONGEST_DELAY_FOR_FIRST));
    roster->next_search =
        MAX(MAX(next, now + SHORTEST_SEARCH_GAP), allowance_next(&roster->searches));
}

bool roster_confirm(struct roster *roster, struct roster_member *member)
{
    struct process *process = &member->process;
    pid_t reader = process->reader;
    member->checked_at = clock_now();
    member->is_gone = member->is_gone || !process_follow(process);
    if (!member->is_gone && roster->scope == ROSTER_ONE)
        limits_note_kills(&process->limits);
    if (!member->is_gone && process->reader != reader) {
        file_close(&member->statm);
        member->statm = statm_open(process->reader);
    }
    struct descendant *descendant = descendants_find(&roster->descendants, process->pid);
    if (member->is_gone && descendant != NULL) {
        descendant->is_followed = false;
        descendant->changed.rss = 0;
        roster->next_search = 0;
    }
    return !member->is_gone;
}

static void read_size(struct roster *roster, struct roster_member *member)
{
    struct reading before = member->now;
    if (!statm_read(member->statm, &member->now) || member->now.rss <= before.rss / 2 ||
        member->now.time - member->checked_at > CHECK_SECONDS) {
        if (!roster_confirm(roster, member))
            return;
        statm_read(member->statm, &member->now);
    }
    double seconds = member->now.time - before.time;
    member->growth = seconds > 0 ? ((double)member->now.rss - (double)before.rss) / seconds : 0;
    roster->highest = MAX(roster->highest, member->now.rss);
}

void roster_look(struct roster *roster)
{
    size_t count = 0;
    vec_each (entry, &roster->members) {
        struct roster_member *member = *entry;
        if (!member->is_gone)
            read_size(roster, member);
        if (member->is_gone && member->jobs == 0 && roster->scope != ROSTER_ONE)
            member_free(member);
        else
            roster->members.items[count++] = member;
    }
    roster->members.count = count;
    if (clock_now() >= roster->next_search)
        search(roster);
}

bool roster_is_over(const struct roster *roster)
{
    if (has_live_member(roster))
        return false;
    vec_each (descendant, &roster->descendants.list)
        if (descendant->now.rss > 0)
            return false;
    return true;
}

void roster_free(struct roster *roster)
{
    vec_each (member, &roster->members)
        member_free(*member);
    vec_free(&roster->members);
    limits_close(&roster->limits);
    descendants_free(&roster->descendants);
}
