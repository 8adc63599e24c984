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

/* The helper's own timer should end a call long before this, unless the call has broken it. */
#define STALL_SECONDS 15.0
#define MOST_SECONDS 1800.0
/* Each helper that dies costs a request. When this many have, the rest fail too. */
#define MOST_DEATHS 200
#define BATCH_REQUESTS ((uint64_t)1 << 20)
#define LEAST_CAPACITY ((uint64_t)1 << 20)
#define MOST_CAPACITY ((uint64_t)1 << 27)
#define MEMFD_EXECUTABLE 0x10U /* MFD_EXEC, of Linux 6.3 */

extern const char replay_helper_program[];
extern const size_t replay_helper_program_length;

/* One helper process, and the requests that it is given. */
struct run {
    const struct replay_request *requests;
    uint64_t count;
    uint64_t capacity;
    int plan_fd;
    int results_fd;
    const volatile struct replay_results *results;
};

static void run_free(struct run *run)
{
    if (run->results != NULL)
        munmap((void *)run->results, results_length(run->count, run->capacity));
    file_close(&run->plan_fd);
    file_close(&run->results_fd);
}

/* Every reference is stored in a word somewhere, so no honest object has more than the image has
 * words. The room for them takes memory only as it is used. */
static uint64_t choose_capacity(const struct image *image)
{
    uint64_t words = image->page_count * (PAGE_BYTES / WORD);
    const struct budget *budget = image->budget;
    if (budget != NULL)
        words = MIN(words,
                    MAX((budget->limit - MIN(budget->limit, budget->used)) / 2, 64 * MIB) / WORD);
    return MAX(MIN(words, MOST_CAPACITY), LEAST_CAPACITY);
}

static bool write_plan(const struct sandbox *sandbox, const struct run *run)
{
    const struct image *image = sandbox->image;
    AUTO_VEC VEC(struct replay_mapping) mappings = {0};
    vec_each (span, &image->spans)
        vec_push(&mappings,
                 (struct replay_mapping){span->start, span->end - span->start, 0, -1, 0});
    vec_each (extent, &image->extents)
        vec_push(&mappings, (struct replay_mapping){extent->address, extent->length, extent->offset,
                                                    extent->fd, extent->executable});
    struct replay_plan plan = sandbox->plan;
    uint64_t requests_at = sizeof plan + mappings.count * sizeof *mappings.items;
    plan.length = requests_at + run->count * sizeof *run->requests;
    plan.results_length = results_length(run->count, run->capacity);
    plan.results_fd = (uint64_t)run->results_fd;
    plan.parent = (uint64_t)getpid();
    plan.mapping_count = mappings.count;
    plan.request_count = run->count;
    plan.visited_capacity = run->capacity;
    return file_write_at(run->plan_fd, &plan, sizeof plan, 0) &&
           file_write_at(run->plan_fd, mappings.items, requests_at - sizeof plan, sizeof plan) &&
           file_write_at(run->plan_fd, run->requests, plan.length - requests_at, requests_at);
}

static bool prepare(const struct sandbox *sandbox, struct run *run)
{
    uint64_t length = results_length(run->count, run->capacity);
    run->plan_fd = memfd_create("pyheapdump-plan", MFD_CLOEXEC);
    run->results_fd = memfd_create("pyheapdump-results", MFD_CLOEXEC);
    if (run->plan_fd < 0 || run->results_fd < 0 || ftruncate(run->results_fd, (off_t)length) != 0)
        return false;
    void *results = mmap(NULL, length, PROT_READ, MAP_SHARED, run->results_fd, 0);
    if (results == MAP_FAILED)
        return false;
    run->results = results;
    return write_plan(sandbox, run);
}

static int open_program(void)
{
    int fd = memfd_create("pyheapdump-replay", MFD_CLOEXEC | MEMFD_EXECUTABLE);
    if (fd < 0 && errno == EINVAL)
        fd = memfd_create("pyheapdump-replay", MFD_CLOEXEC);
    if (fd >= 0 && !file_write_at(fd, replay_helper_program, replay_helper_program_length, 0))
        file_close(&fd);
    return fd;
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
    posix_spawn_file_actions_adddup2(&actions, run->results_fd, run->results_fd);
    posix_spawn_file_actions_adddup2(&actions, run->plan_fd, REPLAY_PLAN_FD);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", program);
    char *const arguments[] = {"pyheapdump-replay", NULL};
    char *const environment[] = {NULL};
    code = posix_spawn(pid, path, &actions, NULL, arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

/* Returns true if the helper exited of itself, in good order. Time is counted in naps, so that it
 * doesn't pass while we are suspended. */
static bool await(const struct run *run, pid_t pid)
{
    uint64_t answered = 0;
    double stalled = 0;
    int status = 0;
    for (double waited = 0, nap = 200e-6; stalled < STALL_SECONDS && waited < MOST_SECONDS;) {
        pid_t ended = waitpid(pid, &status, WNOHANG);
        if (ended != 0)
            return ended == pid && WIFEXITED(status) && WEXITSTATUS(status) == 0;
        clock_sleep(nap);
        waited += nap;
        stalled = run->results->answered > answered ? 0 : stalled + nap;
        answered = MAX(answered, run->results->answered);
        nap = MIN(nap * 1.2, 5e-3);
    }
    kill(pid, SIGKILL);
    waitpid(pid, &status, 0);
    return false;
}

static bool explain_stage(uint64_t stage, struct error *error)
{
    if (stage == HELPER_CONFINING)
        return error_set(error, "the helper could not be confined with seccomp");
    return error_set(error, "the helper could not map the image");
}

static bool window_is_free(const struct image *image)
{
    vec_each (span, &image->spans)
        if (span->start < REPLAY_BASE + REPLAY_WINDOW && span->end > REPLAY_BASE)
            return false;
    return true;
}

bool sandbox_run(const struct sandbox *sandbox, const vec_request *requests,
                 struct replay_output *output, struct error *error)
{
    const struct image *image = sandbox->image;
    output->answers.budget = output->visited.budget = image->budget;
    if (!window_is_free(image))
        return error_set(error, "the target has memory where the helper must be");
    AUTO_FD program = open_program();
    if (program < 0)
        return error_system(error, errno, "the helper could not be unpacked");
    for (int deaths = 0; output->answers.count < requests->count && deaths < MOST_DEATHS;) {
        CLEANUP(run_free)
        struct run run = {
            .requests = requests->items + output->answers.count,
            .count = MIN(requests->count - output->answers.count, BATCH_REQUESTS),
            .capacity = choose_capacity(image),
            .plan_fd = -1,
            .results_fd = -1,
        };
        pid_t pid = 0;
        int code = prepare(sandbox, &run) ? spawn(image, &run, program, &pid) : errno;
        if (code != 0 || run.results == NULL)
            return error_system(error, code, "the helper could not be started");
        bool orderly = await(&run, pid);
        uint64_t answered = results_collect((const void *)run.results, run.requests, run.count,
                                            run.capacity, output);
        if (output->answers.count == 0 && run.results->stage < HELPER_RUNNING)
            return explain_stage(run.results->stage, error);
        /* An orderly exit before the end is for want of room, unless it got nowhere. */
        if (answered < run.count && (!orderly || answered == 0)) {
            vec_push(&output->answers, (struct replay_answer){.status = REPLAY_CRASHED});
            deaths++;
        }
    }
    while (output->answers.count < requests->count)
        vec_push(&output->answers, (struct replay_answer){.status = REPLAY_SKIPPED});
    return true;
}
