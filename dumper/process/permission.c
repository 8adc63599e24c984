#include "dumper/process/permission.h"

#include <linux/capability.h>
#include <unistd.h>

#include "common/file.h"
#include "common/format.h"
#include "dumper/process/status.h"

enum yama_scope {
    YAMA_OFF = 0,
    YAMA_DESCENDANTS = 1,
    YAMA_ADMIN = 2,
    YAMA_NEVER = 3,
};

static uint64_t read_yama_scope(const char *proc)
{
    AUTO_TEXT text = {0};
    file_read_text(&text, "%s/sys/kernel/yama/ptrace_scope", proc);
    return strtoull(text_string(&text), NULL, 10);
}

static bool advise_capability(const char *shell_remedy, struct error *error)
{
    (void)error_remedy(error, "In a shell:     %s", shell_remedy);
    (void)error_remedy(error, "In Docker:      docker exec --privileged -u root, or dump from the "
                              "host, or start it with --cap-add SYS_PTRACE");
    return error_remedy(error,
                        "In Kubernetes:  kubectl debug -it POD --image=IMAGE --target=CONTAINER "
                        "--profile=general, with an image that has pyheapdump");
}

static bool explain_tracer(const char *proc, const struct process_status *target,
                           struct error *error)
{
    AUTO_TEXT name = {0};
    file_read_text(&name, "%s/%d/comm", proc, target->tracer);
    text_truncate(&name, text_length(&name) - 1);
    (void)error_set(error, "process %d is already being traced, by process %d (%s)", target->pid,
                    target->tracer, text_string(&name));
    return error_remedy(error, "A process can have one tracer. Detach that one, or wait for it to "
                               "finish, and try again.");
}

bool permission_explain(const char *proc, pid_t self, pid_t target, struct error *error)
{
    struct process_status us = {0};
    struct process_status them = {0};
    if (!process_read_status(proc, target, &them))
        return error_set(error, "process %d has exited", target);
    process_read_status(proc, self, &us);
    if (them.tracer != 0)
        return explain_tracer(proc, &them, error);

    uint64_t yama = read_yama_scope(proc);
    bool capable = (us.capabilities >> CAP_SYS_PTRACE & 1) != 0;
    bool same_user =
        them.uid[0] == us.uid[0] && them.uid[1] == us.uid[0] && them.uid[2] == us.uid[0];
#define REFUSED "no permission to read process %d: "
    if (yama >= YAMA_NEVER) {
        (void)error_set(error, REFUSED "Yama forbids all tracing (kernel.yama.ptrace_scope is 3)",
                        them.pid);
        return error_remedy(error, "Only a reboot of the host lifts that. If the process leaves a "
                                   "core file, read that with --core.");
    }
    if (capable) {
        (void)error_set(error,
                        REFUSED "a seccomp filter, a security module or a user namespace "
                                "forbids it, even with CAP_SYS_PTRACE",
                        them.pid);
        return advise_capability("run pyheapdump as root on the host", error);
    }
    if (!same_user && us.uid[1] != 0) {
        (void)error_set(error, REFUSED "its owner is user %u, and you are user %u", them.pid,
                        them.uid[1], us.uid[0]);
        return advise_capability("run pyheapdump with sudo, or as that user", error);
    }
    if (same_user && yama != YAMA_OFF) {
        (void)error_set(error, REFUSED "Yama restricts tracing (kernel.yama.ptrace_scope is %d)",
                        them.pid, (int)yama);
        return advise_capability(
            "run pyheapdump with sudo, or: sudo sysctl kernel.yama.ptrace_scope=0", error);
    }
    (void)error_set(error, REFUSED "pyheapdump lacks CAP_SYS_PTRACE, and the process %s", them.pid,
                    same_user ? "has changed its user, has more capabilities or is not dumpable"
                              : "is another user's");
    return advise_capability("run pyheapdump with sudo", error);
#undef REFUSED
}

bool permission_refused(pid_t target, struct error *error)
{
    return permission_explain("/proc", getpid(), target, error);
}
