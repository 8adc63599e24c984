#include "dumper/watch/program.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/file.h"

#define KERNEL_TYPES "/sys/kernel/btf/vmlinux"

extern const char hits_object[];
extern const size_t hits_object_length;

bool watch_refused(int code, const char *call, struct error *error)
{
    if (code != EPERM && code != EACCES) {
        (void)watch_impossible(error, "this kernel doesn't support it (%s: %s)", call,
                               strerror(code));
        return error_remedy(
            error, "It takes Linux 5.17 or later, with BPF and hardware "
                   "breakpoints. A sandbox such as gVisor has neither. --verbose may tell more.");
    }
    (void)watch_impossible(error, "no permission for %s, which takes CAP_BPF and CAP_PERFMON",
                           call);
    return error_remedy(error, "Run pyheapdump as root; for a container, from its host, or with "
                               "--cap-add BPF --cap-add PERFMON.");
}

/* libbpf tells only that loading has failed, so the likely causes are tried first. */
static bool check_kernel(struct error *error)
{
    const struct bpf_insn nothing[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K},
                                       {.code = BPF_JMP | BPF_EXIT}};
    int fd = bpf_prog_load(BPF_PROG_TYPE_PERF_EVENT, NULL, "", nothing, COUNT_OF(nothing), NULL);
    if (fd < 0)
        return watch_refused(errno, "bpf()", error);
    close(fd);
    if (access(KERNEL_TYPES, R_OK) == 0)
        return true;
    (void)watch_impossible(error, "the kernel's BTF, " KERNEL_TYPES ", is not there");
    return error_remedy(error, "Mount /sys, or use a kernel built with CONFIG_DEBUG_INFO_BTF, as "
                               "most distributions' are.");
}

static int pass_on(void *context, void *record, size_t size)
{
    (void)size;
    const struct hit_program *program = context;
    program->take(program->context, record);
    return 0;
}

void hit_program_keep_quiet(void)
{
    libbpf_set_print(NULL);
}

bool hit_program_open(struct hit_program *program, struct error *error)
{
    *program = (struct hit_program){0};
    if (!check_kernel(error))
        return false;
    struct bpf_object *object = bpf_object__open_mem(hits_object, hits_object_length, NULL);
    program->object = object;
    if (object == NULL || bpf_object__load(object) != 0) /* the verifier's "no" is EACCES too */
        return watch_refused(errno == EACCES ? EINVAL : errno, "loading a BPF program", error);
    program->fd = bpf_program__fd(bpf_object__next_program(object, NULL));
    program->records_fd = bpf_object__find_map_fd_by_name(object, "records");
    program->stackless_fd = bpf_object__find_map_fd_by_name(object, "stackless");
    void *board = mmap(NULL, sizeof(struct board), PROT_READ | PROT_WRITE, MAP_SHARED,
                       bpf_object__find_map_fd_by_name(object, "board"), 0);
    program->board = board != MAP_FAILED ? board : NULL;
    program->ring = ring_buffer__new(program->records_fd, pass_on, program, NULL);
    return (program->board != NULL && program->ring != NULL) ||
           error_system(error, errno, "cannot map the BPF program's memory");
}

int hit_program_open_waiter(const struct hit_program *program)
{
    int waiter = epoll_create1(EPOLL_CLOEXEC);
    struct epoll_event wanted = {.events = EPOLLIN | EPOLLET};
    if (waiter >= 0 && epoll_ctl(waiter, EPOLL_CTL_ADD, program->records_fd, &wanted) != 0)
        file_close(&waiter);
    return waiter;
}

void hit_program_wait(int waiter, int milliseconds)
{
    struct epoll_event event;
    epoll_wait(waiter, &event, 1, milliseconds);
}

void hit_program_drain(struct hit_program *program, hit_taker *take, void *context)
{
    program->take = take;
    program->context = context;
    ring_buffer__consume(program->ring);
}

void hit_program_omit_stacks(const struct hit_program *program, uint64_t place)
{
    const uint8_t nothing = 0;
    bpf_map_update_elem(program->stackless_fd, &place, &nothing, BPF_ANY);
}

void hit_program_close(struct hit_program *program)
{
    if (program->board != NULL)
        munmap((void *)program->board, sizeof(struct board));
    ring_buffer__free(program->ring);
    bpf_object__close(program->object);
    *program = (struct hit_program){0};
}
