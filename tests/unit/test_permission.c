/* A refusal names its cause, read from a fixture procfs. */
#include "dumper/process/permission.h"
#include "tests/unit/unit.h"

enum {
    SELF = 10,
    TARGET = 20,
    DEBUGGER = 30
};

struct situation {
    int our_user;
    bool capable;
    int their_user;
    int tracer;
    const char *yama; /* NULL for a kernel without it */
};

static void write_status(const struct scratch *proc, int pid, int user, bool capable, int tracer)
{
    char name[32];
    char status[256];
    snprintf(name, sizeof name, "%d/status", pid);
    snprintf(status, sizeof status,
             "Name:\tx\nTgid:\t%d\nTracerPid:\t%d\nUid:\t%d\t%d\t%d\t%d\nCapEff:\t%s\n", pid,
             tracer, user, user, user, user, capable ? "000001ffffffffff" : "00000000a80425fb");
    scratch_write(proc, name, status);
}

static struct error explain(struct situation situation)
{
    AUTO_SCRATCH proc = scratch_make();
    write_status(&proc, SELF, situation.our_user, situation.capable, 0);
    write_status(&proc, TARGET, situation.their_user, false, situation.tracer);
    scratch_write(&proc, "30/comm", "gdb\n");
    if (situation.yama != NULL)
        scratch_write(&proc, "sys/kernel/yama/ptrace_scope", situation.yama);
    struct error error = {0};
    assert_false(permission_explain(proc.path, SELF, TARGET, &error));
    return error;
}

TEST(another_users_process)
{
    struct error error = explain((struct situation){1000, false, 33, 0, "1\n"});
    assert_contains(error.cause, "its owner is user 33");
    assert_contains(error.remedy, "sudo");
    assert_contains(error.remedy, "Docker");
    assert_contains(error.remedy, "Kubernetes");
}

TEST(ones_own_process_under_yama)
{
    struct error error = explain((struct situation){1000, false, 1000, 0, "1\n"});
    assert_contains(error.cause, "ptrace_scope is 1");
    assert_contains(error.remedy, "sysctl");
}

TEST(yama_at_its_strictest_stops_even_root)
{
    struct error error = explain((struct situation){0, true, 1000, 0, "3\n"});
    assert_contains(error.cause, "ptrace_scope is 3");
    assert_contains(error.remedy, "--core");
}

TEST(root_in_a_container_without_the_capability)
{
    struct error error = explain((struct situation){0, false, 33, 0, NULL});
    assert_contains(error.cause, "lacks CAP_SYS_PTRACE");
    assert_contains(error.remedy, "--cap-add SYS_PTRACE");
}

TEST(another_tracer)
{
    struct error error = explain((struct situation){0, true, 0, DEBUGGER, NULL});
    assert_contains(error.cause, "traced, by process 30 (gdb)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(another_users_process),
        cmocka_unit_test(ones_own_process_under_yama),
        cmocka_unit_test(yama_at_its_strictest_stops_even_root),
        cmocka_unit_test(root_in_a_container_without_the_capability),
        cmocka_unit_test(another_tracer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
