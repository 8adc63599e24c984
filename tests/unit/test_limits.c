/* Headroom, read from fixture files of both versions of cgroups, and what a dump makes of it. */
#include "dumper/pipeline/room.h"
#include "tests/unit/unit.h"

#define TARGET 20
#define VERSION_2_MOUNT "30 24 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw\n"

static struct scratch machine(const char *groups, const char *mounts)
{
    struct scratch root = scratch_make();
    scratch_write(&root, "proc/meminfo", "MemTotal: 16000000 kB\nMemAvailable:    8000000 kB\n");
    scratch_write(&root, "proc/self/cgroup", groups);
    scratch_write(&root, "proc/self/mountinfo", mounts);
    scratch_write(&root, "proc/self/oom_score_adj", "1000\n");
    return root;
}

static void set_file(const struct scratch *root, const char *group, const char *name,
                     const char *content)
{
    char path[128];
    snprintf(path, sizeof path, "%s/%s", group, name);
    scratch_write(root, path, content);
    snprintf(path, sizeof path, "%s/cgroup.procs", group);
    scratch_write(root, path, "");
}

static void set_group(const struct scratch *root, const char *group, const char *most,
                      const char *current)
{
    set_file(root, group, "memory.max", most);
    set_file(root, group, "memory.current", current);
}

static struct headroom headroom_of(const struct scratch *root)
{
    AUTO_LIMITS limits;
    limits_open(&limits, root->path, TARGET);
    return limits_our_headroom(&limits);
}

static bool target_dies_first(const struct scratch *root)
{
    AUTO_LIMITS limits;
    limits_open(&limits, root->path, TARGET);
    struct headroom headroom = limits_our_headroom(&limits);
    return limits_target_dies_first(&limits, &headroom);
}

TEST(without_a_limit_it_is_the_machines)
{
    AUTO_SCRATCH root = machine("0::/app\n", VERSION_2_MOUNT);
    set_group(&root, "sys/fs/cgroup/app", "max\n", "5000\n");
    assert_int_equal(headroom_of(&root).spare, 8000000 * KIB);
    assert_int_equal(headroom_of(&root).kind, LIMIT_MACHINE);
}

TEST(the_tightest_group_above_counts_and_idle_cache_is_room)
{
    AUTO_SCRATCH root = machine("0::/pod/app\n", VERSION_2_MOUNT);
    set_group(&root, "sys/fs/cgroup/pod/app", "900000\n", "100000\n");
    set_group(&root, "sys/fs/cgroup/pod", "1000000\n", "700000\n");
    set_file(&root, "sys/fs/cgroup/pod", "memory.stat",
             "anon 630000\ninactive_file 50000\nactive_file 20000\n");
    assert_int_equal(headroom_of(&root).free, 370000);
    assert_int_equal(headroom_of(&root).spare, 360000);
    assert_int_equal(headroom_of(&root).kind, LIMIT_OURS);

    scratch_write(&root, "proc/20/cgroup", "0::/pod/other\n");
    set_group(&root, "sys/fs/cgroup/pod/other", "max\n", "600000\n");
    assert_int_equal(headroom_of(&root).kind, LIMIT_SHARED);
}

static struct fullness fullness_of(const struct scratch *root)
{
    AUTO_LIMITS limits;
    limits_open(&limits, root->path, TARGET);
    return limits_target_fullness(&limits);
}

TEST(the_fullest_of_the_targets_groups_counts_or_else_the_machine)
{
    AUTO_SCRATCH root = machine("0::/pod/tools\n", VERSION_2_MOUNT);
    scratch_write(&root, "proc/20/cgroup", "0::/pod/app\n");
    set_group(&root, "sys/fs/cgroup/pod/tools", "max\n", "5000\n");
    set_group(&root, "sys/fs/cgroup/pod/app", "max\n", "500000\n");
    assert_int_equal(fullness_of(&root).held, 8000000 * KIB);
    assert_int_equal(fullness_of(&root).limit, 16000000 * KIB);

    set_group(&root, "sys/fs/cgroup/pod/app", "1000000\n", "500000\n");
    set_file(&root, "sys/fs/cgroup/pod/app", "memory.stat", "inactive_file 200000\n");
    assert_int_equal(fullness_of(&root).held, 300000);
    assert_false(fullness_of(&root).counts_us);
    set_group(&root, "sys/fs/cgroup/pod", "2000000\n", "1500000\n");
    assert_int_equal(fullness_of(&root).limit, 2000000);
    assert_true(fullness_of(&root).counts_us);
}

TEST(the_kernels_cache_of_names_is_room_too)
{
    AUTO_SCRATCH root = machine("0::/\n", VERSION_2_MOUNT);
    set_group(&root, "sys/fs/cgroup", "1000000\n", "900000\n");
    set_file(&root, "sys/fs/cgroup", "memory.stat", "slab_reclaimable 600000\nslab 700000\n");
    assert_int_equal(headroom_of(&root).free, 700000);

    AUTO_SCRATCH old = machine("4:memory:/\n", "3 2 0:2 / /memory rw - cgroup cgroup rw,memory\n");
    scratch_write(&old, "proc/meminfo",
                  "MemTotal: 9000 kB\nMemAvailable: 8000 kB\nPageTables: 100 kB\n");
    set_file(&old, "memory", "memory.limit_in_bytes", "1000000\n");
    set_file(&old, "memory", "memory.usage_in_bytes", "900000\n");
    set_file(&old, "memory", "memory.kmem.usage_in_bytes", "702400\n");
    assert_int_equal(headroom_of(&old).free, 700000);
}

TEST(a_group_past_its_soft_limit_has_no_room)
{
    AUTO_SCRATCH root = machine("0::/\n", VERSION_2_MOUNT);
    set_group(&root, "sys/fs/cgroup", "max\n", "600000\n");
    set_file(&root, "sys/fs/cgroup", "memory.high", "500000\n");
    assert_int_equal(headroom_of(&root).spare, 0);
}

TEST(a_container_sees_its_version_1_group_at_the_top_of_the_mount)
{
    const char *group = "sys/fs/cgroup/memory";
    AUTO_SCRATCH root =
        machine("5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc\n0::/\n",
                "31 24 0:27 /docker/abc /sys/fs/cgroup/cpu ro - cgroup cgroup rw,cpu,cpuacct\n"
                "32 24 0:28 /docker/abc /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n");
    set_file(&root, group, "memory.limit_in_bytes", "2000000\n");
    set_file(&root, group, "memory.usage_in_bytes", "1500000\n");
    set_file(&root, group, "memory.stat", "inactive_file 1\ntotal_inactive_file 100000\n");
    assert_int_equal(headroom_of(&root).spare, 600000);

    set_file(&root, group, "memory.stat", "hierarchical_memory_limit 1800000\n");
    assert_int_equal(headroom_of(&root).spare, 300000);
    set_file(&root, group, "memory.stat", "hierarchical_memsw_limit 2000000\ntotal_swap 400000\n");
    assert_int_equal(headroom_of(&root).spare, 100000);
}

TEST(a_limit_that_only_the_target_sees_binds_us_unless_we_have_our_own)
{
    AUTO_SCRATCH root = machine("0::/\n", VERSION_2_MOUNT);
    set_group(&root, "sys/fs/cgroup", "max\n", "1000\n");
    scratch_write(&root, "proc/20/cgroup", "0::/../app\n");
    scratch_write(&root, "proc/20/mountinfo",
                  "30 24 0:26 /../app /sys/fs/cgroup ro - cgroup2 cgroup2 rw\n");
    set_group(&root, "proc/20/root/sys/fs/cgroup", "900000\n", "700000\n");
    AUTO_LIMITS limits;
    limits_open(&limits, root.path, TARGET);
    assert_int_equal(limits_our_headroom(&limits).spare, 200000);
    assert_int_equal(limits_our_headroom(&limits).kind, LIMIT_SHARED);
    set_group(&root, "sys/fs/cgroup", "max\n", "51000\n");
    assert_int_equal(limits_our_headroom(&limits).spare, 150000);

    set_group(&root, "sys/fs/cgroup", "5000000\n", "1000000\n");
    assert_int_equal(headroom_of(&root).spare, 4000000);
}

TEST(the_targets_own_limit_bounds_its_growth_and_not_ours)
{
    AUTO_SCRATCH root = machine("0::/shell\n", VERSION_2_MOUNT);
    set_group(&root, "sys/fs/cgroup/shell", "max\n", "0\n");
    scratch_write(&root, "proc/20/cgroup", "0::/app\n");
    set_group(&root, "sys/fs/cgroup/app", "500000000\n", "400000000\n");
    AUTO_LIMITS limits;
    limits_open(&limits, root.path, TARGET);
    assert_int_equal(limits_our_headroom(&limits).kind, LIMIT_MACHINE);
    assert_in_range(limits_target_allowance(&limits), 50000000, 80000000);
    set_group(&root, "sys/fs/cgroup/app", "500000000\n", "499000000\n");
    assert_int_equal(limits_target_allowance(&limits), 0);
}

TEST(the_target_dies_first_by_its_size_its_adjustment_or_with_its_group)
{
    AUTO_SCRATCH root = machine("0::/app\n", VERSION_2_MOUNT);
    scratch_write(&root, "proc/20/cgroup", "0::/app\n");
    set_group(&root, "sys/fs/cgroup/app", "1024000\n", "0\n");
    scratch_write(&root, "proc/20/status", "Tgid: 20\nVmRSS: 800 kB\n");
    assert_false(target_dies_first(&root));
    scratch_write(&root, "proc/20/oom_score_adj", "300\n");
    assert_true(target_dies_first(&root));
    scratch_write(&root, "proc/20/oom_score_adj", "0\n");
    set_file(&root, "sys/fs/cgroup/app", "memory.oom.group", "1\n");
    assert_true(target_dies_first(&root));
    set_file(&root, "sys/fs/cgroup/app", "memory.oom.group", "0\n");
    scratch_write(&root, "proc/20/status", "Tgid: 20\nVmRSS: 1100 kB\n");
    assert_true(target_dies_first(&root));
}

TEST(where_nothing_can_be_read_there_is_no_limit)
{
    AUTO_SCRATCH root = scratch_make();
    assert_int_equal(headroom_of(&root).spare, UINT64_MAX);
}

TEST(a_hundred_mebibytes_are_enough_to_start_on_any_dense_heap)
{
    for (uint64_t heap = MIB; heap <= 8 * GIB; heap *= 2) {
        struct process_status target = {.rss_anonymous = heap, .page_tables = heap / 512};
        assert_in_range(room_needed(&target, false), room_needed(&target, true), 100 * MIB);
    }
}

TEST(the_budget_leaves_headroom_and_more_where_the_target_would_die_first)
{
    assert_int_equal(room_usable(40 * MIB, false), 0);
    assert_int_equal(room_usable(200 * MIB, true), 0);
    assert_in_range(room_usable(GIB, false), GIB / 2, GIB * 3 / 4);
    assert_in_range(room_usable(GIB, true), GIB / 8, GIB / 4);
}

TEST(the_tightest_cpu_quota_above_counts_rounded_up)
{
    AUTO_SCRATCH root = machine("0::/pod/app\n", VERSION_2_MOUNT);
    set_file(&root, "sys/fs/cgroup/pod/app", "cpu.max", "max 100000\n");
    set_file(&root, "sys/fs/cgroup/pod", "cpu.max", "max 100000\n");
    assert_int_equal(cgroup_read_cpu_quota(root.path), UINT64_MAX);
    set_file(&root, "sys/fs/cgroup/pod/app", "cpu.max", "800000 100000\n");
    assert_int_equal(cgroup_read_cpu_quota(root.path), 8);
    set_file(&root, "sys/fs/cgroup/pod", "cpu.max", "125000 50000\n");
    assert_int_equal(cgroup_read_cpu_quota(root.path), 3);
    set_file(&root, "sys/fs/cgroup/pod", "cpu.max", "1000 100000\n");
    assert_int_equal(cgroup_read_cpu_quota(root.path), 1);
}

TEST(version_1_has_the_cpu_quota_in_two_files)
{
    AUTO_SCRATCH root =
        machine("3:cpuset:/\n2:cpu,cpuacct:/app\n",
                "31 24 0:27 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
                "32 24 0:28 / /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n");
    set_file(&root, "sys/fs/cgroup/cpu,cpuacct/app", "cpu.cfs_period_us", "100000\n");
    set_file(&root, "sys/fs/cgroup/cpu,cpuacct/app", "cpu.cfs_quota_us", "-1\n");
    assert_int_equal(cgroup_read_cpu_quota(root.path), UINT64_MAX);
    set_file(&root, "sys/fs/cgroup/cpu,cpuacct/app", "cpu.cfs_quota_us", "400000\n");
    assert_int_equal(cgroup_read_cpu_quota(root.path), 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_a_limit_it_is_the_machines),
        cmocka_unit_test(the_tightest_group_above_counts_and_idle_cache_is_room),
        cmocka_unit_test(the_fullest_of_the_targets_groups_counts_or_else_the_machine),
        cmocka_unit_test(the_kernels_cache_of_names_is_room_too),
        cmocka_unit_test(a_group_past_its_soft_limit_has_no_room),
        cmocka_unit_test(a_container_sees_its_version_1_group_at_the_top_of_the_mount),
        cmocka_unit_test(a_limit_that_only_the_target_sees_binds_us_unless_we_have_our_own),
        cmocka_unit_test(the_targets_own_limit_bounds_its_growth_and_not_ours),
        cmocka_unit_test(the_target_dies_first_by_its_size_its_adjustment_or_with_its_group),
        cmocka_unit_test(where_nothing_can_be_read_there_is_no_limit),
        cmocka_unit_test(a_hundred_mebibytes_are_enough_to_start_on_any_dense_heap),
        cmocka_unit_test(the_budget_leaves_headroom_and_more_where_the_target_would_die_first),
        cmocka_unit_test(the_tightest_cpu_quota_above_counts_rounded_up),
        cmocka_unit_test(version_1_has_the_cpu_quota_in_two_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
