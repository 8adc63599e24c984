#include "dumper/replay/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/format.h"
#include "dumper/image/bulk.h"
#include "dumper/replay/placement.h"

/* The helper's own timer should end a call long before this, unless the call has broken it. */
#define STALL_SECONDS 15.0
#define MOST_SECONDS 1800.0
/* Each helper that dies costs a request. When this many have, the rest fail too. */
#define MOST_DEATHS 200
#define BATCH_REQUESTS ((uint64_t)1 << 20)
#define LEAST_CAPACITY ((uint64_t)1 << 20)
#define MOST_CAPACITY ((uint64_t)1 << 27)
/* Where memory is short, a helper gets this many requests, and this much for what it writes. */
#define LEAST_REQUESTS ((uint64_t)1 << 15)
#define LEAST_OWN_BYTES (4 * MIB)
#define REQUEST_BYTES (sizeof(struct replay_request) + sizeof(struct replay_answer))
/* Beside the extents and their gaps, within the kernel's limit on mappings. */
#define MOST_SPANS 10000

/* One helper process, and the requests that it is given. */
struct run {
    const vec_range *spans; /* mapped as zeros, under the extents */
    const struct replay_request *requests;
    uint64_t count;
    uint64_t capacity;
    uint64_t own_bytes; /* the most that it may take for its stack, its arena and changed pages */
    struct budget_file plan;
    struct budget_file results_file;
    const volatile struct replay_results *results;
};

enum ending {
    ENDED_IN_ORDER,
    ENDED_BADLY,
    ENDED_TOO_BIG, /* we ended it, for taking more than its own bytes */
    ENDED_KILLED,  /* another did */
};

static void run_free(struct run *run)
{
    if (run->results != NULL)
        munmap((void *)run->results, results_length(run->count, run->capacity));
    /* Most of that room was never used, so it is no work that went to disk. */
    if (run->results_file.fd >= 0 && run->results_file.reserved == 0)
        run->results_file.budget->spilled -= results_length(run->count, run->capacity);
    budget_file_close(&run->plan);
    budget_file_close(&run->results_file);
}

/* Every reference is stored in a word somewhere, so no honest object has more than the image has
 * words. The room for them is used only as they come. */
static uint64_t choose_capacity(const struct image *image)
{
    const struct budget *budget = image->budget;
    bool has_disk = budget != NULL && budget->directories[0] != NULL;
    uint64_t room = MAX(budget_spare(budget) / 2, has_disk ? 64 * MIB : 0);
    uint64_t words = MIN(image->page_count * (PAGE_BYTES / WORD), room / WORD);
    return MAX(MIN(words, MOST_CAPACITY), LEAST_CAPACITY);
}

static struct run plan_run(const struct image *image, const vec_range *spans,
                           const struct replay_request *requests, uint64_t count)
{
    uint64_t share = budget_spare(image->budget) / 4;
    return (struct run){
        .spans = spans,
        .requests = requests,
        .count = MIN(MIN(count, BATCH_REQUESTS), MAX(share / REQUEST_BYTES, LEAST_REQUESTS)),
        .capacity = choose_capacity(image),
        .own_bytes = MAX(share, LEAST_OWN_BYTES),
        .plan = BUDGET_FILE_CLOSED,
        .results_file = BUDGET_FILE_CLOSED,
    };
}

static bool write_plan(const struct sandbox *sandbox, struct run *run, struct error *error)
{
    const struct image *image = sandbox->image;
    AUTO_VEC VEC(struct replay_mapping) mappings = {0};
    vec_each (span, run->spans)
        vec_push(&mappings, (struct replay_mapping){span->start, span->end - span->start, 0, -1,
                                                    PROT_READ | PROT_WRITE});
    vec_each (extent, &image->extents)
        vec_push(&mappings, (struct replay_mapping){extent->address, extent->length, extent->offset,
                                                    extent->fd, (uint32_t)extent->protection});
    vec_each (range, &image->bulk)
        vec_push(&mappings, (struct replay_mapping){range->start, range->end - range->start, 0, -1,
                                                    PROT_NONE});
    struct replay_plan plan = sandbox->plan;
    uint64_t requests_at = sizeof plan + mappings.count * sizeof *mappings.items;
    plan.length = requests_at + run->count * sizeof *run->requests;
    plan.results_length = results_length(run->count, run->capacity);
    plan.results_fd = (uint64_t)run->results_file.fd;
    plan.parent = (uint64_t)getpid();
    plan.mapping_count = mappings.count;
    plan.request_count = run->count;
    plan.visited_capacity = run->capacity;
    if (!budget_file_open(&run->plan, image->budget, "helper's plan", plan.length, plan.length,
                          error))
        return false;
    int fd = run->plan.fd;
    return (file_write_at(fd, &plan, sizeof plan, 0) &&
            file_write_at(fd, mappings.items, requests_at - sizeof plan, sizeof plan) &&
            file_write_at(fd, run->requests, plan.length - requests_at, requests_at)) ||
           error_system(error, errno, "the helper's plan could not be written");
}

static bool prepare(const struct sandbox *sandbox, struct run *run, struct error *error)
{
    uint64_t length = results_length(run->count, run->capacity);
    if (!budget_file_open(&run->results_file, sandbox->image->budget, "helper's results", length,
                          length, error))
        return false;
    void *results = mmap(NULL, length, PROT_READ, MAP_SHARED, run->results_file.fd, 0);
    if (results == MAP_FAILED)
        return error_system(error, errno, "the helper's results could not be mapped");
    run->results = results;
    return write_plan(sandbox, run, error);
}

/* posix_spawn returns a moment before the kernel takes our memory from the child, which would then
 * seem to be as big as we are. The child's end of a pipe is closed only after that. */
static int spawn_and_await_exec(pid_t *pid, const char *path,
                                const posix_spawn_file_actions_t *actions, char *const *arguments,
                                char *const *environment)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    int code = posix_spawn(pid, path, actions, NULL, arguments, environment);
    close(ends[1]);
    for (char byte; read(ends[0], &byte, 1) < 0 && errno == EINTR;) {
    }
    close(ends[0]);
    return code;
}

/* Returns an errno value. Duplicating a descriptor onto itself passes it on to the child. */
static int spawn(const struct image *image, const struct run *run, int program, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    int code = posix_spawn_file_actions_init(&actions);
    if (code != 0)
        return code;
    int last = -1;
    vec_each (extent, &image->extents) {
        if (extent->fd != last)
            posix_spawn_file_actions_adddup2(&actions, extent->fd, extent->fd);
        last = extent->fd;
    }
    posix_spawn_file_actions_adddup2(&actions, run->results_file.fd, run->results_file.fd);
    posix_spawn_file_actions_adddup2(&actions, run->plan.fd, REPLAY_PLAN_FD);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", program);
    char *const arguments[] = {"pyheapdump-replay", NULL};
    char *const environment[] = {NULL};
    code = spawn_and_await_exec(pid, path, &actions, arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

/* The second figure is its resident pages, and the third those of files among them. */
static uint64_t count_own_bytes(pid_t pid)
{
    AUTO_TEXT figures = {0};
    file_read_text(&figures, "/proc/%d/statm", pid);
    char *at = NULL;
    strtoull(text_string(&figures), &at, 10);
    uint64_t resident = strtoull(at, &at, 10);
    uint64_t of_files = strtoull(at, NULL, 10);
    return (resident - MIN(resident, of_files)) * (uint64_t)sysconf(_SC_PAGESIZE);
}

static enum ending judge(int status)
{
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
        return ENDED_KILLED;
    return WIFEXITED(status) && WEXITSTATUS(status) == 0 ? ENDED_IN_ORDER : ENDED_BADLY;
}

/* Time is counted in naps, so that it doesn't pass while we are suspended. */
static enum ending await(const struct run *run, pid_t pid)
{
    uint64_t answered = 0;
    double stalled = 0;
    int status = 0;
    bool is_too_big = false;
    for (double waited = 0, nap = 200e-6;
         stalled < STALL_SECONDS && waited < MOST_SECONDS && !is_too_big;) {
        pid_t ended = waitpid(pid, &status, WNOHANG);
        if (ended != 0)
            return ended == pid ? judge(status) : ENDED_BADLY;
        clock_sleep(nap);
        waited += nap;
        stalled = run->results->answered > answered ? 0 : stalled + nap;
        answered = MAX(answered, run->results->answered);
        nap = MIN(nap * 1.2, 2e-3);
        is_too_big = count_own_bytes(pid) > run->own_bytes;
    }
    kill(pid, SIGKILL);
    waitpid(pid, &status, 0);
    return is_too_big ? ENDED_TOO_BIG : ENDED_BADLY;
}

/* A kernel puts stacks near the top of the addresses that it gives unasked. */
static bool is_beyond_our_addresses(uint64_t address)
{
    return __builtin_clzll(address | 1) < __builtin_clzll((uintptr_t)__builtin_frame_address(0));
}

static bool explain_stage(const struct run *run, struct error *error)
{
    uint64_t stage = run->results->stage;
    if (stage == HELPER_MAPPING && run->spans->count > 0 &&
        is_beyond_our_addresses(vec_last(run->spans)->end - 1))
        return error_set(error, "the target's addresses have more bits than this machine's");
    if (stage == HELPER_CONFINING)
        return error_set(error, "the helper could not be confined with seccomp");
    return error_set(error, "the helper could not map the image");
}

/* In our own pages, which may be larger than those of a core. */
static void choose_spans(const struct image *image, vec_range *spans)
{
    const uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    vec_each (span, &image->spans)
        vec_push(spans, (struct range){ROUND_DOWN(span->start, page), ROUND_UP(span->end, page)});
    ranges_normalize(spans);
    ranges_coarsen(spans, MOST_SPANS);
}

/* A call that needs bulk data crashes at its first byte. A traversal would have gone on through it.
 */
static void miss_bulk(const struct image *image, const struct replay_output *output)
{
    uint64_t last_end = 0;
    vec_each (crash, &output->crashes) {
        const struct range *range = ranges_find(&image->bulk, crash->address);
        if (range == NULL || range->end == last_end)
            continue;
        bool is_whole = crash->operation == REPLAY_TRAVERSE;
        bulk_miss(image, is_whole ? *range : (struct range){crash->address, crash->address + 1});
        last_end = is_whole ? range->end : last_end;
    }
}

bool sandbox_run(const struct sandbox *sandbox, const vec_request *requests,
                 struct replay_output *output, struct error *error)
{
    const struct image *image = sandbox->image;
    output->answers.budget = output->visited.budget = output->crashes.budget = image->budget;
    AUTO_VEC vec_range spans = {0};
    choose_spans(image, &spans);
    AUTO_FD program = placement_open_program(placement_find_window(&spans));
    if (program < 0)
        return error_system(error, errno, "the helper could not be unpacked");
    for (int deaths = 0; output->answers.count < requests->count && deaths < MOST_DEATHS;) {
        CLEANUP(run_free)
        struct run run = plan_run(image, &spans, requests->items + output->answers.count,
                                  requests->count - output->answers.count);
        if (!prepare(sandbox, &run, error))
            return false;
        pid_t pid = 0;
        int code = spawn(image, &run, program, &pid);
        if (code != 0)
            return error_system(error, code, "the helper could not be started");
        enum ending ending = await(&run, pid);
        if (ending == ENDED_KILLED)
            return error_set(error, "the helper was killed, most likely by the OOM killer");
        uint64_t answered = results_collect((const void *)run.results, run.requests, run.count,
                                            run.capacity, output);
        if (output->answers.count == 0 && run.results->stage < HELPER_RUNNING)
            return explain_stage(&run, error);
        /* After one that ran out of room, a fresh one carries on, unless it got nowhere. */
        if (answered < run.count && (ending == ENDED_BADLY || answered == 0)) {
            vec_push(&output->answers, (struct replay_answer){.status = REPLAY_CRASHED});
            deaths++;
        }
    }
    while (output->answers.count < requests->count)
        vec_push(&output->answers, (struct replay_answer){.status = REPLAY_SKIPPED});
    miss_bulk(image, output);
    return true;
}
