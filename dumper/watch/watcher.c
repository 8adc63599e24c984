#include "dumper/watch/watcher.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/format.h"
#include "dumper/process/peek.h"
#include "dumper/watch/watchdog.h"

#define NAP_MILLISECONDS 10
#define CHECK_SECONDS 0.1
/* What a purse starts with, as a share of what it gets in the whole watch. */
#define SAVED_SHARE 0.25
#define SLICE_NANOSECONDS 200000

/* The kernel's struct sched_attr, which few C libraries declare. */
struct scheduling {
    uint32_t size;
    uint32_t policy;
    uint64_t flags;
    uint64_t priorities;
    uint64_t slice;
    uint64_t deadlines[2];
};

/* From Linux 6.12 a thread with a shorter slice runs sooner when it is woken, and gets no more time
 * in all. The target is slow for as long as we keep a burst waiting. 0 is the usual slice. */
static void ask_for_slice(uint64_t nanoseconds)
{
    struct scheduling scheduling;
    if (syscall(SYS_sched_getattr, 0, &scheduling, sizeof scheduling, 0) != 0 ||
        scheduling.policy != SCHED_OTHER)
        return;
    scheduling.slice = nanoseconds;
    syscall(SYS_sched_setattr, 0, &scheduling, 0);
}

static struct whereabouts find_whereabouts(const struct runtime *runtime)
{
    const struct layout *layout = &runtime->layout;
    const int64_t last_field =
        MAX(MAX(MAX(layout->frame_previous, layout->frame_code), layout->frame_instruction),
            MAX(layout->frame_thread_copy, layout->frame_owner));
    return (struct whereabouts){
        .first_interpreter = runtime->address + layout->runtime_interpreters,
        .interpreter_next = layout->interpreter_next,
        .interpreter_threads = layout->interpreter_threads,
        .thread_next = layout->thread_next,
        .thread_ident = layout->thread_ident,
        .thread_frame = layout->thread_frame,
        .most_thread_bytes = ARCH_MOST_THREAD_BYTES,
        .cframe_frame = layout->cframe_frame,
        .frame_bytes = ROUND_DOWN(last_field, WORD) + WORD,
        .frame_previous = layout->frame_previous,
        .frame_code = layout->frame_code,
        .frame_instruction = layout->frame_instruction,
        .frame_thread_copy = layout->frame_thread_copy,
        .frame_owner = layout->frame_owner,
        .last_owner = layout->owner_frame_object,
        .type_name = layout->type_name,
    };
}

bool watcher_open(struct watcher *watcher, struct process *process, const struct runtime *runtime,
                  struct error *error)
{
    *watcher = (struct watcher){process,
                                .python = python_in(space_over_source(&process->source), runtime)};
    watcher->waiter = -1;
    ask_for_slice(SLICE_NANOSECONDS);
    if (!watchpoints_open(&watcher->watchpoints, process->pid, error))
        return false;
    watcher->waiter = hit_program_open_waiter(&watcher->watchpoints.program);
    if (watcher->waiter < 0)
        return error_system(error, errno, "cannot wait for watchpoints");
    watcher->watchpoints.program.board->at = find_whereabouts(runtime);
    if (process->pagemap_fd >= 0)
        return true;
    (void)watch_impossible(error, "/proc/%d/pagemap can't be read", process->pid);
    return error_remedy(error, "Run pyheapdump as user %u or as root.", process->status.uid[1]);
}

struct allowance watcher_make_purse(const struct watcher *watcher, double share, double saved,
                                    unsigned traps)
{
    const double most = MIN(saved, (watcher->end - watcher->start) * share * SAVED_SHARE);
    return (struct allowance){share, MAX(most, traps * watcher->watchpoints.trap_cost), 0};
}

void watcher_begin(struct watcher *watcher, double seconds, int interruption)
{
    watcher->start = clock_now();
    watcher->end = watcher->start + seconds;
    watcher->interruption = interruption;
}

static enum ending find_ending(struct watcher *watcher, bool is_interrupted)
{
    const double now = clock_now();
    if (!watchdog_is_alive(&watcher->watchpoints.watchdog))
        return ENDING_WATCHDOG;
    if (now >= watcher->next_check) {
        watcher->next_check = now + CHECK_SECONDS;
        if (!process_follow(watcher->process))
            return ENDING_PROCESS;
    }
    return is_interrupted ? ENDING_SIGNAL : now >= watcher->end ? ENDING_TIME : ENDING_NONE;
}

bool watcher_wait(struct watcher *watcher, bool is_busy)
{
    struct pollfd interruption = {watcher->interruption, POLLIN, 0};
    space_forget(&watcher->python.space);
    hit_program_wait(watcher->waiter, is_busy ? 0 : NAP_MILLISECONDS);
    watchpoints_serve(&watcher->watchpoints);
    watcher->ending = find_ending(watcher, poll(&interruption, 1, 0) > 0);
    return watcher->ending == ENDING_NONE;
}

bool watcher_read(const struct watcher *watcher, uint64_t address, void *bytes, size_t length)
{
    return address >> ARCH_ADDRESS_BITS == 0 &&
           peek_resident(&watcher->process->source, address, bytes, length);
}

/* A small object can end a mapping, so the rest is only tried. */
uint64_t watcher_read_header(const struct watcher *watcher, uint64_t object,
                             uint8_t header[OBJECT_HEADER_BYTES])
{
    const struct layout *layout = watcher->python.layout;
    memset(header, 0, OBJECT_HEADER_BYTES);
    bool is_there = watcher_read(watcher, object, header, OBJECT_HEADER_BYTES) ||
                    watcher_read(watcher, object, header, (size_t)layout->object_size);
    return is_there && header_is_alive(layout, header) ? load_word(header + layout->object_type)
                                                       : 0;
}

bool watcher_check(const struct watcher *watcher, struct error *error)
{
    if (watcher->ending != ENDING_WATCHDOG)
        return true;
    (void)error_set(error, "the watch has been ended, as pyheapdump's watchdog process was killed");
    return error_remedy(error, "Try again, and leave it running.");
}

void watcher_close(struct watcher *watcher)
{
    if (watcher->process == NULL)
        return;
    ask_for_slice(0);
    file_close(&watcher->waiter);
    watchpoints_close(&watcher->watchpoints);
    space_close(&watcher->python.space);
}
