/* Runs a command as on a kernel that lacks something: without seccomp|pagemap_scan COMMAND... */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define IF_EQUAL(value, then, otherwise) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, then, otherwise)
#define FAIL_WITH(code) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (code))
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

int main(int argc, char **argv)
{
    struct sock_filter no_seccomp[] = {
        LOAD(nr),      IF_EQUAL(SYS_seccomp, 3, 0),    IF_EQUAL(SYS_prctl, 0, 3),
        LOAD(args[0]), IF_EQUAL(PR_SET_SECCOMP, 0, 1), FAIL_WITH(EINVAL),
        ALLOW,
    };
    struct sock_filter no_scan[] = {
        LOAD(nr),          IF_EQUAL(SYS_ioctl, 0, 3),
        LOAD(args[1]),     IF_EQUAL(_IOWR('f', 16, char[96]), 0, 1),
        FAIL_WITH(ENOTTY), ALLOW,
    };
    struct sock_fprog filter = {sizeof no_seccomp / sizeof *no_seccomp, no_seccomp};
    if (argc > 1 && strcmp(argv[1], "pagemap_scan") == 0)
        filter = (struct sock_fprog){sizeof no_scan / sizeof *no_scan, no_scan};
    if (argc > 2 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0)
        execvp(argv[2], argv + 2);
    perror("without");
    return 127;
}
