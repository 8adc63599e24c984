#include "dumper/pipeline/room.h"

#include "common/format.h"
#include "dumper/pipeline/thrashing.h"

/* What a dump needs outside its budget: its code, its buffers, SQLite, the helper, and enough cache
 * to work on files with. Capturing alone needs less. */
#define LEAST_FOR_DECODING (32 * MIB)
#define LEAST_FOR_CAPTURING (16 * MIB)
/* Most passes over a heap are in order, so a cache of this share of it keeps them from thrashing.
 * Beyond the last figure it depends on what the heap holds, and the guard decides. */
#define HEAP_BYTES_PER_CACHE_BYTE 16
#define MOST_CACHE_NEEDED (48 * MIB)
/* Left out of the budget, besides a quarter of the headroom for the target to grow into. */
#define RESERVE (48 * MIB)
/* The same where the target would be killed first, besides three quarters. */
#define EXPOSED_RESERVE (256 * MIB)

/* The guard gives up with this much headroom left, and a sixteenth of what it must then free. */
#define FLOOR (8 * MIB)
#define EXPOSED_FLOOR (16 * MIB)
/* It looks again before a process that allocates flat out could have taken half of the rest. */
#define FASTEST_GROWTH ((double)(4 * GIB))
#define SHORTEST_NAP 2e-3
#define LONGEST_NAP 0.1

static const char *const limit_names[] = {
    [LIMIT_MACHINE] = "on this machine",
    [LIMIT_OURS] = "in pyheapdump's cgroup",
    [LIMIT_SHARED] = "in the cgroup that pyheapdump shares with the process",
};

uint64_t room_needed(const struct process_status *target, bool capture_only)
{
    uint64_t least = capture_only ? LEAST_FOR_CAPTURING : LEAST_FOR_DECODING;
    if (target == NULL)
        return least;
    uint64_t heap = capture_only ? 0 : target->rss_anonymous + target->swap;
    /* The image is laid out as the target is, so it takes as many page tables. */
    return ROUND_UP(least + target->page_tables +
                        MIN(heap / HEAP_BYTES_PER_CACHE_BYTE, MOST_CACHE_NEEDED),
                    MIB);
}

uint64_t room_usable(uint64_t spare, bool is_exposed)
{
    if (is_exposed)
        return (spare - MIN(spare, EXPOSED_RESERVE)) / 4;
    return spare - MIN(spare, RESERVE + spare / 4);
}

static bool advise(enum limit_kind kind, struct error *error)
{
    if (kind == LIMIT_SHARED)
        return error_remedy(error,
                            "Dump it from the host, where pyheapdump's memory doesn't count "
                            "against that limit: sudo pyheapdump --list shows its id there.");
    return error_remedy(error, kind == LIMIT_OURS ? "Give pyheapdump a higher memory limit."
                                                  : "Free some memory, and try again.");
}

bool room_check(const struct limits *limits, const struct process_status *target, bool capture_only,
                struct error *error)
{
    struct headroom headroom = limits_our_headroom(limits);
    uint64_t extra = limits_target_dies_first(limits, &headroom) ? EXPOSED_FLOOR - FLOOR : 0;
    uint64_t needed = room_needed(target, capture_only) + extra;
    if (headroom.spare >= needed)
        return true;
    (void)error_set(error, "too little memory: this dump needs %s, and %s is left %s",
                    format_bytes((int64_t)needed).text, format_bytes((int64_t)headroom.spare).text,
                    limit_names[headroom.kind]);
    advise(headroom.kind, error);
    needed = room_needed(target, true) + extra;
    return target != NULL && headroom.spare >= needed &&
           error_remedy(error, "Or use --capture-only, which needs %s, and decode elsewhere.",
                        format_bytes((int64_t)needed).text);
}

static _Noreturn void give_up(const struct headroom *headroom, const char *why)
{
    struct error error;
    (void)error_set(&error, "gave up the dump, %s: %s of memory is left %s", why,
                    format_bytes((int64_t)headroom->free).text, limit_names[headroom->kind]);
    advise(headroom->kind, &error);
    memory_give_up(&error);
}

static void *guard(void *argument)
{
    struct room *room = argument;
    struct budget *budget = &room->budget;
    struct thrashing thrashing = {.read_before = thrashing_count_bytes_read()};
    for (double nap = 0; !parallel_wait(&room->closing, clock_now() + nap);) {
        struct headroom headroom = limits_our_headroom(room->limits);
        uint64_t used = budget->used;
        uint64_t floor = (room->is_exposed ? EXPOSED_FLOOR : FLOOR) + used / 16;
        if (headroom.free < floor)
            give_up(&headroom, "so that nothing gets killed");
        uint64_t on_disk = budget->spilled + room->input_bytes;
        if (on_disk > headroom.free &&
            thrashing_is_hopeless(&thrashing, thrashing_count_bytes_read(), on_disk))
            give_up(&headroom, "which was thrashing");
        uint64_t usable = room_usable(headroom.free, room->is_exposed);
        if (usable < budget_spare(budget))
            budget->limit = used + usable;
        nap = MIN(MAX((double)(headroom.free - floor) / 2 / FASTEST_GROWTH, SHORTEST_NAP),
                  LONGEST_NAP);
    }
    return NULL;
}

void room_open(struct room *room, const struct limits *limits, uint64_t max_memory,
               const struct output *output)
{
    *room = (struct room){limits, .max_memory = max_memory};
    const char *directories[] = {getenv("TMPDIR"), text_string(&output->directory), "/var/tmp",
                                 "/tmp"};
    for (size_t i = 0; i < COUNT_OF(directories); i++)
        budget_offer_directory(&room->budget, directories[i]);
    room_reopen(room);
}

void room_reopen(struct room *room)
{
    struct headroom headroom = limits_our_headroom(room->limits);
    room->is_exposed = limits_target_dies_first(room->limits, &headroom);
    uint64_t usable = room_usable(headroom.spare, room->is_exposed);
    room->budget.limit = room->max_memory != 0 ? MIN(usable, room->max_memory) : usable;
    sem_init(&room->closing, 0, 0);
    room->is_guarded = parallel_start(&room->guard, guard, room) == 0;
}

bool room_check_output(const struct room *room, const struct output *output, uint64_t bytes,
                       struct error *error)
{
    uint64_t usable = room_usable(limits_our_headroom(room->limits).spare, room->is_exposed);
    if (bytes <= usable || file_is_on_disk(text_string(&output->directory)))
        return true;
    (void)error_set(error, "%s is on tmpfs and would take about %s of memory; %s can be spared",
                    output->path, format_bytes((int64_t)bytes).text,
                    format_bytes((int64_t)usable).text);
    return error_remedy(error, "Write it to a disk instead.");
}

void room_close(struct room *room)
{
    if (!room->is_guarded)
        return;
    sem_post(&room->closing);
    pthread_join(room->guard, NULL);
    room->is_guarded = false;
}
