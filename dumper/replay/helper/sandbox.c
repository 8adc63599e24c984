/* Setting the helper up. No code of the target's runs unless every step here succeeds. */
#include <asm/signal.h>
#include <linux/filter.h>
#include <linux/mman.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>

#include "dumper/replay/helper/helper.h"

#define NOBODY 65534
#define CLOSE_RANGE 436
#define TIMER_VIRTUAL 1
#define LIMIT_CORE 4
#define LIMIT_FILES 7
#define WIDEST_ADDRESS_BITS 52
#define LAST_PAGE_BYTES 4096 /* which x86-64 keeps from programs */

#define CALL(name, a, b, c)                                                                        \
    arch_syscall(__NR_##name, (uint64_t)(a), (uint64_t)(b), (uint64_t)(c), 0, 0, 0)

static _Alignas(16) char first_stack[65536];
static _Alignas(16) char signal_stack[262144];

_Noreturn void helper_exit(int status)
{
    for (;;)
        CALL(exit_group, status, 0, 0);
}

static void require(bool succeeded)
{
    if (!succeeded)
        helper_exit(1);
}

static bool try_map(uint64_t address, uint64_t length, uint64_t protection, uint64_t flags,
                    int64_t fd, uint64_t offset)
{
    flags |= MAP_FIXED | MAP_NORESERVE | (fd < 0 ? MAP_ANONYMOUS : 0);
    return arch_syscall(__NR_mmap, address, length, protection, flags, (uint64_t)fd, offset) ==
           (long)address;
}

static void map(uint64_t address, uint64_t length, uint64_t protection, uint64_t flags, int64_t fd)
{
    require(try_map(address, length, protection, flags, fd, 0));
}

/* A copy on a disk that is mounted noexec can't be mapped as code. What is writable too is seldom
 * code that replay calls, and is still needed as data. */
static void map_target(const struct replay_mapping *piece)
{
    require(try_map(piece->address, piece->length, piece->protection, MAP_PRIVATE, piece->fd,
                    piece->offset) ||
            ((piece->protection & PROT_WRITE) != 0 &&
             try_map(piece->address, piece->length, PROT_READ | PROT_WRITE, MAP_PRIVATE, piece->fd,
                     piece->offset)));
}

/* The first stack and the vdso may be where the target had something. The kernel refuses a range
 * that ends past its own address space, whose width is chosen when it is built. */
static void unmap_all_else(void)
{
    CALL(munmap, 0, REPLAY_BASE, 0);
    const uint64_t start = REPLAY_BASE + REPLAY_WINDOW;
    for (uint64_t end = (uint64_t)1 << WIDEST_ADDRESS_BITS; end > start; end /= 2)
        if (CALL(munmap, start, end - start, 0) == 0 ||
            CALL(munmap, start, end - start - LAST_PAGE_BYTES, 0) == 0)
            return;
}

static void map_everything(void)
{
    /* What it writes is scattered, and counts against the dumper's budget. */
    CALL(prctl, PR_SET_THP_DISABLE, 1, 0);
    unmap_all_else();
    const uint64_t writable = PROT_READ | PROT_WRITE;
    map(REPLAY_PLAN_AT, sizeof *PLAN, PROT_READ, MAP_PRIVATE, REPLAY_PLAN_FD);
    map(REPLAY_PLAN_AT, PLAN->length, PROT_READ, MAP_PRIVATE, REPLAY_PLAN_FD);
    map(REPLAY_RESULTS_AT, PLAN->results_length, writable, MAP_SHARED, (int64_t)PLAN->results_fd);
    RESULTS->stage = HELPER_MAPPING;
    map(STACK_TOP - STACK_BYTES, STACK_BYTES, writable, MAP_PRIVATE, -1);
    map(REPLAY_ARENA_AT, ARENA_BYTES, writable, MAP_PRIVATE, -1);
    for (uint64_t i = 0; i < PLAN->mapping_count; i++)
        map_target(&PLAN_MAPPINGS[i]);
}

static void close_files(void)
{
    if (arch_syscall(CLOSE_RANGE, 0, UINT32_MAX, 0, 0, 0, 0) == 0)
        return;
    uint64_t limits[2] = {0, 0};
    require(CALL(getrlimit, LIMIT_FILES, limits, 0) == 0);
    for (uint64_t fd = 0; fd < limits[0] && fd < (1 << 20); fd++)
        CALL(close, fd, 0, 0);
}

/* Changing user fails where we aren't root, or no other user is mapped. The filter holds anyway. */
static void drop_rights(void)
{
    const uint64_t no_core[2] = {0, 0};
    CALL(setrlimit, LIMIT_CORE, no_core, 0);
    CALL(setgroups, 0, 0, 0);
    CALL(setresgid, NOBODY, NOBODY, NOBODY);
    CALL(setresuid, NOBODY, NOBODY, NOBODY);
    require(CALL(prctl, PR_SET_DUMPABLE, 0, 0) == 0);
    /* After the change of user, which clears it. */
    require(CALL(prctl, PR_SET_PDEATHSIG, SIGKILL, 0) == 0);
    require(CALL(getppid, 0, 0, 0) == (long)PLAN->parent);
}

static void catch_signals(void)
{
    const stack_t stack = {.ss_sp = signal_stack, .ss_size = sizeof signal_stack};
    require(CALL(sigaltstack, &stack, 0, 0) == 0);
    /* A handler that abandons a call never returns, so it must not block its signal. */
    const struct sigaction action = {
        .sa_handler = (__sighandler_t)(void (*)(void))calls_on_signal,
        .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTORER,
        .sa_restorer = arch_signal_return,
    };
    static const int caught[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, SIGVTALRM};
    for (size_t i = 0; i < sizeof caught / sizeof *caught; i++)
        require(arch_syscall(__NR_rt_sigaction, (uint64_t)caught[i], (uint64_t)&action, 0,
                             sizeof(sigset_t), 0, 0) == 0);
    const uint64_t none = 0;
    arch_syscall(__NR_rt_sigprocmask, SIG_SETMASK, (uint64_t)&none, 0, sizeof none, 0, 0);
    const long ticks[4] = {0, TICK_MICROSECONDS, 0, TICK_MICROSECONDS};
    require(CALL(setitimer, TIMER_VIRTUAL, ticks, 0) == 0);
}

static void install_filter(void)
{
    static struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ARCH_AUDIT, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, __NR_exit_group, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, __NR_rt_sigreturn, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    require(CALL(prctl, PR_SET_NO_NEW_PRIVS, 1, 0) == 0);
    require(CALL(prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

static _Noreturn void set_up(void)
{
    helper_relocate();
    map_everything();
    RESULTS->stage = HELPER_CONFINING;
    close_files();
    drop_rights();
    catch_signals();
    require(arch_set_thread_pointer(PLAN->thread_pointer) == 0);
    install_filter();
    RESULTS->stage = HELPER_RUNNING;
    arch_run_on_stack(calls_run, (void *)STACK_TOP);
}

_Noreturn void helper_start(void)
{
    arch_run_on_stack(set_up, first_stack + sizeof first_stack);
}
