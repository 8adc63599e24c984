"""What a way of reading a process costs it and its descendants, as the kernel counts that."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from harness.target import children, status, threads, wait_until

# A thread that is stopped and resumed touches a page or two, and cgroups count in batches.
SLACK = 512 << 10
HUGE_PAGES = Path("/sys/kernel/mm/transparent_hugepage")


def tree(pid):
    return [pid, *(member for child in children(pid) for member in tree(child))]


def figures(pid):
    """The sums of smaps, in bytes. How far a file's pages are shared depends on who else has it
    mapped, so of a file's mapping, `Pss` takes nothing and `Private` only what is dirty."""
    sums = dict.fromkeys(["Rss", "Pss", "Private", "Swap", "AnonHugePages"], 0)
    is_file = False
    for line in Path(f"/proc/{pid}/smaps").read_text(errors="replace").splitlines():
        name, *rest = line.split()
        if not name.endswith(":"):
            is_file = rest[3] != "0"
        elif name in ("Rss:", "Swap:", "AnonHugePages:") or (name == "Pss:" and not is_file):
            sums[name[:-1]] += int(rest[0]) << 10
        elif name == "Private_Dirty:" or (name == "Private_Clean:" and not is_file):
            sums["Private"] += int(rest[0]) << 10
    return sums


def collapsed():
    """The bytes of huge pages that khugepaged has made of small ones, in any process."""
    size = HUGE_PAGES / "hpage_pmd_size"
    counts = HUGE_PAGES.glob("khugepaged/pages_collapsed")
    return sum(int(count.read_text()) * int(size.read_text()) for count in counts)


def condition(pid):
    """For each thread, all that must be just as it was."""
    fields = ["State", "TracerPid", "SigPnd", "ShdPnd", "SigBlk"]
    return {thread: [status(thread).get(name) for name in fields] for thread in threads(pid)}


@dataclass
class Footprint:
    sizes: dict  # by name: bytes, for the whole tree
    mappings: dict  # by process
    conditions: dict
    kills: int

    @classmethod
    def of(cls, root, group=None):
        members = tree(root)
        each = [figures(pid) for pid in members]
        sizes = {name: sum(one[name] for one in each) for name in each[0]}
        if group:
            sizes["cgroup"] = group.held()
        return cls(
            sizes,
            {pid: Path(f"/proc/{pid}/maps").read_bytes() for pid in members},
            {pid: condition(pid) for pid in members},
            group.kills() if group else 0,
        )


def wait_until_idle(members):
    def is_idle():
        return all(row[0][0] != "R" for pid in members for row in condition(pid).values())

    wait_until(is_idle, "every thread of the tree sleeps")


@contextlib.contextmanager
def harmless(root, group=None, may_grow=0):
    """Checks that what happens meanwhile costs an idle tree nothing, or at most `may_grow` bytes.
    `group` is its cgroup, if the reader is not in that too."""
    wait_until_idle(tree(root))
    collapsed_before = collapsed()
    before = Footprint.of(root, group)
    yield
    assert tree(root) == list(before.mappings), "the tree has lost or gained a process"
    wait_until_idle(tree(root))
    after = Footprint.of(root, group)
    assert after.kills == before.kills, "the OOM killer has struck"
    assert after.conditions == before.conditions, (before.conditions, after.conditions)
    assert after.mappings == before.mappings, "the mappings have changed"
    growth = {name: size - before.sizes[name] for name, size in after.sizes.items()}
    # Where huge pages are always on, the kernel fills them up by itself, at any moment.
    may_grow += max(0, min(growth.pop("AnonHugePages"), collapsed() - collapsed_before))
    assert max(growth.values()) <= may_grow + SLACK, f"the tree has grown: {growth}"
