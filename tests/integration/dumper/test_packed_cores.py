"""Cores that are compressed, as systemd-coredump and people do it."""

import os

import pytest
from test_cores import assert_same_heap, capture, crash, gcore

from harness import system
from harness.packers import READABLE, UNREADABLE, pack

SYSTEMDS_NAME = "core.python3.1000.5f0c2c3c5b0e4b0e9d3a7c1f2e6b8a90.4242.1700000000000000.zst"


@pytest.fixture(scope="module")
def crashed(module_lab, python):
    """A snapshot of a process, and the core that the kernel then wrote of it."""
    target = module_lab.start(python, "planted.py")
    return module_lab.dump(target), crash(module_lab, target)


@pytest.mark.parametrize("packer", READABLE)
def test_it_gives_the_same_heap_as_the_process(lab, crashed, packer):
    live, core = crashed
    packed = pack(packer, core, lab.directory / SYSTEMDS_NAME)
    os.utime(packed, (0, 1_700_000_000))
    environment = {**os.environ, "TMPDIR": str(lab.directory)}
    decoded = lab.snapshot("--core", packed, name="heap.db", env=environment)
    assert_same_heap(live, decoded)
    assert decoded.meta["time"] == 1_700_000_000
    assert sorted(os.listdir(lab.directory)) == [SYSTEMDS_NAME, "heap.db"]


def test_our_own_core_can_be_compressed_too(lab, python):
    target = lab.start(python, "planted.py")
    packed = pack("zstd", capture(lab, target), lab.directory / "core.zst")
    assert_same_heap(lab.dump(target), lab.snapshot("--core", packed))


def test_no_core_is_too_repetitive(lab, python):
    target = lab.start_source(python, "PADDING = b'x' * 500_000_000; report()")
    live = lab.dump(target)
    core = gcore(lab, target)
    packed = pack("zstd", core, lab.directory / "core.zst")
    assert packed.stat().st_size < core.stat().st_size / 250
    assert_same_heap(live, lab.snapshot("--core", packed))


@pytest.mark.parametrize("packer", UNREADABLE)
def test_another_packing_is_refused_by_name(lab, crashed, packer):
    pack(packer, crashed[1], lab.directory / "packed")
    _, cause, command = UNREADABLE[packer]
    message = lab.refused("--core", "packed", "heap.db")
    assert cause in message
    assert f"{command} packed" in message


@pytest.mark.parametrize("packer", ["zstd", "gzip"])
def test_truncation_is_named_inside_and_outside(lab, crashed, packer):
    packed = pack(packer, crashed[1], lab.directory / "packed")
    os.truncate(packed, packed.stat().st_size // 2)
    assert "decompressed: it is truncated" in lab.refused("--core", packed, "heap.db")

    # systemd-coredump cuts a core that is over its limit, and compresses what is left.
    (lab.directory / "cut").write_bytes(crashed[1].read_bytes()[:100_000])
    pack(packer, lab.directory / "cut", packed)
    assert "is truncated: it has 100,000 bytes" in lab.refused("--core", packed, "heap.db")


def test_a_compressed_file_that_is_no_core(lab, crashed):
    packed = pack("zstd", crashed[0].path, lab.directory / "packed")
    assert "not a core file" in lab.refused("--core", packed, "heap.db")


def test_without_room_on_a_disk_it_is_refused(lab, crashed):
    packed = pack("zstd", crashed[1], lab.directory / "packed")
    message = lab.refused("--core", packed, "heap.db", prefix=["prlimit", "--fsize=1000000"])
    assert "can't decompress" in message
    assert "TMPDIR" in message


def test_it_is_not_unpacked_into_memory(lab, crashed):
    pack("zstd", crashed[1], lab.directory / "packed")
    script = (
        f"exec 3<packed 4<{lab.programs}/pyheapdump; unset TMPDIR; shift; set /proc/self/fd/4 $@\n"
        "mount -t tmpfs none /tmp; mount -t tmpfs none /var/tmp"
    )
    message = lab.refused(
        "--core", "/proc/self/fd/3", "/tmp/heap.db", prefix=system.with_mounts(script)
    )
    assert "there is no disk" in message


def test_a_long_window_must_fit_in_memory(lab, crashed):
    packed = pack("zstd --long", crashed[1], lab.directory / "packed")
    message = lab.refused("--core", packed, "--max-memory", "64MIB", "heap.db")
    assert "zstd --long, and needs over 64.0 MiB" in message
    packed = pack("zstd", crashed[1], packed)
    assert_same_heap(crashed[0], lab.snapshot("--core", packed, "--max-memory", "1M"))
