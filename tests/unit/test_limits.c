/* The memory that is available, read from fixture files of both versions of cgroups. */
#include "dumper/capture/limits.h"
#include "tests/unit/unit.h"

static struct scratch machine(const char *groups, const char *mounts)
{
    struct scratch root = scratch_make();
    scratch_write(&root, "proc/meminfo", "MemTotal: 16000 kB\nMemAvailable:    8000 kB\n");
    scratch_write(&root, "proc/self/cgroup", groups);
    scratch_write(&root, "proc/self/mountinfo", mounts);
    return root;
}

#define VERSION_2_MOUNT "30 24 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw\n"

TEST(without_a_limit_it_is_the_machines)
{
    AUTO_SCRATCH root = machine("0::/app\n", VERSION_2_MOUNT);
    scratch_write(&root, "sys/fs/cgroup/app/memory.max", "max\n");
    scratch_write(&root, "sys/fs/cgroup/app/memory.current", "5000\n");
    assert_int_equal(limits_available_memory(root.path), 8000 * KIB);
}

TEST(the_tightest_group_above_counts_and_idle_cache_is_room)
{
    AUTO_SCRATCH root = machine("0::/pod/app\n", VERSION_2_MOUNT);
    scratch_write(&root, "sys/fs/cgroup/pod/app/memory.max", "900000\n");
    scratch_write(&root, "sys/fs/cgroup/pod/app/memory.current", "100000\n");
    scratch_write(&root, "sys/fs/cgroup/pod/memory.max", "1000000\n");
    scratch_write(&root, "sys/fs/cgroup/pod/memory.current", "700000\n");
    scratch_write(&root, "sys/fs/cgroup/pod/memory.stat", "anon 650000\ninactive_file 50000\n");
    assert_int_equal(limits_available_memory(root.path), 350000);
}

TEST(a_group_past_its_soft_limit_has_no_room)
{
    AUTO_SCRATCH root = machine("0::/\n", VERSION_2_MOUNT);
    scratch_write(&root, "sys/fs/cgroup/memory.max", "max\n");
    scratch_write(&root, "sys/fs/cgroup/memory.high", "500000\n");
    scratch_write(&root, "sys/fs/cgroup/memory.current", "600000\n");
    assert_int_equal(limits_available_memory(root.path), 0);
}

TEST(a_container_sees_its_version_1_group_at_the_top_of_the_mount)
{
    AUTO_SCRATCH root =
        machine("5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc\n",
                "31 24 0:27 /docker/abc /sys/fs/cgroup/cpu ro - cgroup cgroup rw,cpu,cpuacct\n"
                "32 24 0:28 /docker/abc /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n");
    scratch_write(&root, "sys/fs/cgroup/memory/memory.limit_in_bytes", "2000000\n");
    scratch_write(&root, "sys/fs/cgroup/memory/memory.usage_in_bytes", "1500000\n");
    scratch_write(&root, "sys/fs/cgroup/memory/memory.stat",
                  "inactive_file 1\ntotal_inactive_file 100000\n");
    assert_int_equal(limits_available_memory(root.path), 600000);
}

TEST(where_nothing_can_be_read_there_is_no_limit)
{
    AUTO_SCRATCH root = scratch_make();
    assert_int_equal(limits_available_memory(root.path), UINT64_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_a_limit_it_is_the_machines),
        cmocka_unit_test(the_tightest_group_above_counts_and_idle_cache_is_room),
        cmocka_unit_test(a_group_past_its_soft_limit_has_no_room),
        cmocka_unit_test(a_container_sees_its_version_1_group_at_the_top_of_the_mount),
        cmocka_unit_test(where_nothing_can_be_read_there_is_no_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
