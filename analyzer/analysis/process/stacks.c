#include "analyzer/analysis/process/stacks.h"

#include <inttypes.h>

#include "common/intern.h"
#include "common/text.h"
#include "schema/read/native.h"
#include "schema/read/references.h"

struct stack_rows {
    struct snapshot *snapshot;
    vec_frame_rows frames;
    vec_local_rows locals;
    struct map first_frame;   /* by a thread's id */
    struct map first_local;   /* by a frame's id */
    struct map under_threads; /* by holder: 1 if its path starts at a thread, or 0 */
    /* The frames of a pool's threads have many objects in common, and each is read once. */
    VEC(struct stack_local) loaded;
    struct map loaded_at; /* by an object's id */
};

/* These loop over the rows of one thread, and of one frame. */
#define each_frame(frame, rows, id)                                                                \
    for (size_t frame = map_get(&(rows)->first_frame, (uint64_t)(id));                             \
         frame < (rows)->frames.count && (rows)->frames.items[frame].thread == (id); frame++)
#define each_local(local, rows, id)                                                                \
    for (size_t local = map_get(&(rows)->first_local, (uint64_t)(id));                             \
         local < (rows)->locals.count && (rows)->locals.items[local].frame == (id); local++)

static struct stack_rows read_rows(struct snapshot *snapshot)
{
    struct stack_rows rows = {snapshot, .frames = snapshot_frames(snapshot),
                              .locals = snapshot_locals(snapshot)};
    for (uint32_t i = (uint32_t)rows.frames.count; i-- > 0;)
        *map_entry(&rows.first_frame, (uint64_t)rows.frames.items[i].thread) = i;
    for (uint32_t i = (uint32_t)rows.locals.count; i-- > 0;)
        *map_entry(&rows.first_local, (uint64_t)rows.locals.items[i].frame) = i;
    return rows;
}

static void rows_free(struct stack_rows *rows)
{
    vec_free(&rows->frames);
    vec_free(&rows->locals);
    map_free(&rows->first_frame);
    map_free(&rows->first_local);
    map_free(&rows->under_threads);
    vec_free(&rows->loaded);
    map_free(&rows->loaded_at);
}

static bool is_under_thread(struct stack_rows *rows, uint32_t holder)
{
    const struct routes *routes = rows->snapshot->routes;
    uint32_t *known = map_entry(&rows->under_threads, holder);
    struct holder_row row;
    if (*known == NONE)
        *known = snapshot_holder(rows->snapshot, holder, &row) &&
                 routes_first_hop(routes, row.route).kind == HOP_THREAD;
    return *known;
}

struct weighed_thread {
    const struct thread_row *thread;
    int64_t biggest; /* of its locals that no module holds; -1 if it has none */
};

static struct weighed_thread weigh(struct stack_rows *rows, const struct thread_row *thread)
{
    int64_t biggest = -1;
    each_frame(frame, rows, thread->id)
    {
        each_local(local, rows, rows->frames.items[frame].id)
        {
            const struct local_row *row = &rows->locals.items[local];
            if (row->weight > biggest && is_under_thread(rows, row->holder))
                biggest = row->weight;
        }
    }
    return (struct weighed_thread){thread, biggest};
}

static int compare_threads(const void *first, const void *second)
{
    const struct weighed_thread *a = first;
    const struct weighed_thread *b = second;
    if (a->thread->has_gil != b->thread->has_gil)
        return COMPARE(b->thread->has_gil, a->thread->has_gil);
    return a->biggest != b->biggest ? COMPARE(b->biggest, a->biggest)
                                    : COMPARE(a->thread->id, b->thread->id);
}

static bool held_elsewhere(struct snapshot *snapshot, struct object_row object)
{
    if (object.flags & OBJECT_IMMORTAL)
        return true;
    for (int hops = 0; object.parent != NONE && hops < SNAPSHOT_MOST_GO_BETWEENS; hops++)
        object = snapshot_object(snapshot, object.parent);
    AUTO_CURSOR struct root_cursor cursor = snapshot_roots_of(snapshot, object.id);
    struct root_row root;
    return object.parent != NONE || !roots_next(&cursor, &root) || root.kind != ROOT_FRAME;
}

static struct stack_local load_local(struct stack_rows *rows, const struct local_row *row)
{
    uint32_t *at = map_entry(&rows->loaded_at, row->object);
    if (*at == NONE) {
        *at = (uint32_t)rows->loaded.count;
        const struct object_row object = snapshot_object(rows->snapshot, row->object);
        const bool is_shared = held_elsewhere(rows->snapshot, object);
        vec_push(&rows->loaded, (struct stack_local){.object = object, .is_shared = is_shared});
    }
    struct stack_local local = rows->loaded.items[*at];
    local.name = row->name;
    return local;
}

static struct thread_stack load_stack(struct stack_rows *rows, const struct thread_row *thread)
{
    struct thread_stack stack = {.thread = *thread};
    AUTO_MAP seen = {0};
    each_frame(frame, rows, thread->id)
    {
        struct stack_level level = {.place = rows->frames.items[frame].place};
        each_local(local, rows, rows->frames.items[frame].id)
        {
            struct stack_local entry = load_local(rows, &rows->locals.items[local]);
            uint32_t *sighting = map_entry(&seen, entry.object.id);
            entry.is_first = *sighting == NONE;
            *sighting = 1;
            stack.retained += entry.is_first && !entry.is_shared ? entry.object.retained : 0;
            stack.native += entry.is_first && !entry.is_shared ? entry.object.native : 0;
            vec_push(&level.locals, entry);
        }
        vec_push(&stack.levels, level);
    }
    return stack;
}

static void add_stack_bytes(struct snapshot *snapshot, struct thread_stacks *stacks)
{
    AUTO_MAP listed = {0};
    for (uint32_t i = 0; i < stacks->list.count; i++)
        *map_entry(&listed, (uint64_t)stacks->list.items[i].thread.id) = i;
    AUTO_VEC vec_stack_bytes_rows rows = snapshot_stack_bytes(snapshot);
    vec_each (row, &rows) {
        uint32_t index = map_get(&listed, (uint64_t)row->thread);
        if (index < stacks->list.count)
            stacks->list.items[index].stack_bytes = row->bytes;
    }
}

struct thread_stacks thread_stacks_load(struct snapshot *snapshot, size_t limit)
{
    CLEANUP(rows_free) struct stack_rows rows = read_rows(snapshot);
    AUTO_VEC vec_thread_rows threads = snapshot_threads(snapshot);
    AUTO_VEC VEC(struct weighed_thread) order = {0};
    vec_each (thread, &threads)
        vec_push(&order, weigh(&rows, thread));
    vec_sort(&order, compare_threads);

    struct thread_stacks stacks = {.omitted = order.count - MIN(limit, order.count),
                                   .gil_is_held =
                                       order.count > 0 && order.items[0].thread->has_gil};
    for (size_t i = 0; i < MIN(limit, order.count); i++)
        vec_push(&stacks.list, load_stack(&rows, order.items[i].thread));
    add_stack_bytes(snapshot, &stacks);
    return stacks;
}

void thread_stacks_fold(struct thread_stacks *stacks)
{
    CLEANUP(intern_free) struct intern_table known = {0};
    AUTO_VEC VEC(struct thread_stack *) firsts = {0};
    vec_each (stack, &stacks->list) {
        if (stack->thread.has_gil)
            continue;
        AUTO_TEXT lines = {0};
        vec_each (level, &stack->levels)
            text_printf(&lines, "%s\n%s\n%" PRId64 "\n", level->place.name, level->place.file,
                        level->place.line);
        const uint32_t id = intern_string(&known, text_string(&lines));
        stack->is_folded = id < firsts.count;
        if (!stack->is_folded) {
            vec_push(&firsts, stack);
            continue;
        }
        firsts.items[id]->alike++;
        firsts.items[id]->alike_retained += stack->retained;
        firsts.items[id]->alike_native += stack->native;
    }
}

void thread_stacks_free(struct thread_stacks *stacks)
{
    vec_each (stack, &stacks->list) {
        vec_each (level, &stack->levels)
            vec_free(&level->locals);
        vec_free(&stack->levels);
    }
    vec_free(&stacks->list);
}

struct detail_row stack_find_frame(const vec_frame_rows *frames, struct detail_row place)
{
    vec_each (frame, frames)
        if (frame->place.line == place.line && string_equal(frame->place.file, place.file))
            return frame->place;
    return *place.file == '\0' && frames->count > 0 ? frames->items[0].place : place;
}
