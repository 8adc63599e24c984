#include "dumper/watch/events.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "dumper/arch/arch.h"
#include "dumper/process/status.h"

/* A thread that starts while the events are being opened may have inherited only some. A server
 * with a thread for each request always has such, but they are soon gone. */
#define MOST_TRIES 3

static struct perf_event_attr describe(enum trap trap, uint64_t address, unsigned bytes)
{
    static const uint32_t types[] = {[TRAP_WRITE] = HW_BREAKPOINT_W,
                                     [TRAP_ACCESS] = HW_BREAKPOINT_RW,
                                     [TRAP_EXECUTE] = HW_BREAKPOINT_X};
    return (struct perf_event_attr){
        .type = PERF_TYPE_BREAKPOINT,
        .size = sizeof(struct perf_event_attr),
        .sample_period = 1,
        .inherit = 1,
        .inherit_thread = 1,
        .remove_on_exec = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .bp_type = types[trap],
        .bp_addr = address,
        .bp_len = trap == TRAP_EXECUTE ? ARCH_BREAKPOINT_BYTES : bytes,
    };
}

static bool explain(pid_t pid, int code, struct error *error)
{
    if (code == ENOSPC) {
        (void)watch_impossible(error, "process %d has too few debug registers free", pid);
        return error_remedy(error, "End the debugger, or the other pyheapdump, that watches it.");
    }
    if (code == EMFILE) {
        (void)watch_impossible(error, "it takes %d open files for each thread of process %d", SLOTS,
                               pid);
        return error_remedy(error, "Raise the limit, as with ulimit -Hn.");
    }
    return watch_refused(code, "perf_event_open()", error);
}

static bool open_for_thread(struct events *events, pid_t thread, const struct hit_program *program)
{
    struct perf_event_attr attributes = describe(TRAP_WRITE, PAGE_BYTES, WORD);
    attributes.disabled = 1;
    for (unsigned slot = 0; slot < SLOTS; slot++) {
        int fd =
            (int)syscall(SYS_perf_event_open, &attributes, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
        if (fd < 0)
            return errno == ESRCH;
        vec_push(&events->fds[slot], fd);
        if (ioctl(fd, PERF_EVENT_IOC_SET_BPF, program->fd) != 0)
            return false;
    }
    return true;
}

static bool has_new_thread(pid_t pid, const vec_u32 *known)
{
    AUTO_VEC vec_u32 threads = {0};
    process_list_threads(pid, &threads);
    vec_each (thread, &threads)
        if (known->count == 0 ||
            bsearch(thread, known->items, known->count, sizeof *thread, compare_u32) == NULL)
            return true;
    return false;
}

bool events_open(struct events *events, pid_t pid, const struct hit_program *program,
                 struct error *error)
{
    *events = (struct events){0};
    for (int tries = 1;; tries++) {
        AUTO_VEC vec_u32 threads = {0};
        process_list_threads(pid, &threads);
        vec_sort(&threads, compare_u32);
        vec_each (thread, &threads)
            if (!open_for_thread(events, (pid_t)*thread, program))
                return explain(pid, errno, error);
        if (tries == MOST_TRIES || !has_new_thread(pid, &threads))
            return true;
        events_close(events);
    }
}

bool events_enable(const struct events *events, unsigned slot, enum trap trap, uint64_t address,
                   unsigned bytes)
{
    struct perf_event_attr attributes = describe(trap, address, bytes);
    bool ok = true;
    vec_each (fd, &events->fds[slot])
        ok &= ioctl(*fd, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &attributes) == 0;
    return ok;
}

void events_disable(const struct events *events, unsigned slot)
{
    vec_each (fd, &events->fds[slot])
        ioctl(*fd, PERF_EVENT_IOC_DISABLE, 0);
}

void events_close(struct events *events)
{
    for (unsigned slot = 0; slot < SLOTS; slot++) {
        vec_each (fd, &events->fds[slot])
            close(*fd);
        vec_free(&events->fds[slot]);
    }
}
