"""Snapshots that were compressed, put in an archive or left in SQLite's WAL mode."""

import contextlib
import os
import shutil
import sqlite3

import pytest

from harness import system
from harness.packers import READABLE, UNREADABLE, pack


@pytest.fixture(scope="module")
def snapshots(module_lab, python):
    source = "ROWS = [[str(number)] for number in range(50_000)]\nreport()"
    target = module_lab.start_source(python, source)
    return module_lab.dump(target), module_lab.dump(target, name="heap.db.zst")


def test_a_compressed_snapshot_gives_the_same_answers(module_lab, snapshots):
    plain, packed = snapshots
    assert packed.path.read_bytes()[:4] == b"\x28\xb5\x2f\xfd"
    assert packed.path.stat().st_size < plain.path.stat().st_size / 2
    for command, *arguments in (["top-types"], ["suspects"], ["retained", "__main__.ROWS"]):
        assert module_lab.rows(command, packed, *arguments) == module_lab.rows(
            command, plain, *arguments
        )
    assert module_lab.rows("diff", plain, packed, "--by", "type") == []
    checked = module_lab.rows("sql", packed, "SELECT * FROM pragma_integrity_check")
    assert checked == [{"integrity_check": "ok"}]


def test_the_suffix_is_in_either_letter_case(lab, python):
    packed = lab.dump(lab.start(python, "planted.py"), name="HEAP.DB.ZST")
    assert packed.path.read_bytes()[:4] == b"\x28\xb5\x2f\xfd"


@pytest.mark.parametrize("packer", READABLE)
def test_a_snapshot_that_a_user_has_packed_gives_the_same_answers(lab, snapshots, packer):
    plain = snapshots[0]
    packed = pack(packer, plain.path, lab.directory / "any name")
    environment = {**os.environ, "TMPDIR": str(lab.directory)}
    assert lab.rows("top-types", packed, env=environment) == lab.rows("top-types", plain)
    checked = lab.rows("sql", packed, "SELECT * FROM pragma_integrity_check")
    assert checked == [{"integrity_check": "ok"}]
    assert os.listdir(lab.directory) == [packed.name]


@pytest.mark.parametrize("packer", UNREADABLE)
def test_another_packing_is_refused_by_name(lab, snapshots, packer):
    pack(packer, snapshots[0].path, lab.directory / "my heap")
    _, cause, command = UNREADABLE[packer]
    message = lab.pyheapq("summary", "my heap", status=1).stderr
    assert cause in message
    assert f"{command} 'my heap'" in message


@pytest.mark.parametrize("packer", ["zstd", "pzstd", "gzip"])
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[: len(data) // 2], "it is truncated"),
        (lambda data: data[:-1], "it is truncated"),
        (lambda data: data[:5], "it is truncated"),
        (lambda data: data[:5000] + bytes(100) + data[5100:], "can't be decompressed"),
    ],
)
def test_a_damaged_one_is_refused(lab, snapshots, packer, damage, message):
    path = pack(packer, snapshots[0].path, lab.directory / "damaged")
    path.write_bytes(damage(path.read_bytes()))
    assert message in lab.pyheapq("summary", path, status=1).stderr


@pytest.mark.parametrize("packer", ["zstd", "gzip"])
def test_what_is_inside_is_checked(lab, snapshots, packer):
    start = snapshots[0].path.read_bytes()[:5000]
    contents = {
        "it is empty": b"",
        "not an SQLite database": b"x" * 5_000_000,
        "is truncated: it ends after 5,000 bytes": start,
    }
    for message, content in contents.items():
        (lab.directory / "inner").write_bytes(content)
        packed = pack(packer, lab.directory / "inner", lab.directory / "packed")
        assert message in lab.pyheapq("summary", packed, status=1).stderr


def test_one_that_expands_absurdly_is_refused(lab, snapshots):
    bomb = shutil.copy(snapshots[0], lab.directory / "bomb")
    os.truncate(bomb, 5000)
    os.truncate(bomb, 200_000_000)
    packed = pack("zstd", bomb, lab.directory / "packed")
    assert "meant to fill the disk" in lab.pyheapq("summary", packed, status=1).stderr


def test_unpacking_leaves_room_on_the_disk(lab, snapshots):
    plain, packed = snapshots
    # Pages of zeros take no room.
    content = plain.path.read_bytes()
    size = 4096 * sum(any(content[at : at + 4096]) for at in range(0, len(content), 4096))

    def on_disk_of(room):
        script = (
            f"mount -t tmpfs -o size={room:.0f} none {lab.directory}; export TMPDIR={lab.directory}"
        )
        return system.with_mounts(script)

    lab.pyheapq("summary", packed, prefix=on_disk_of(size * 1.5))
    message = lab.pyheapq("summary", packed, prefix=on_disk_of(size * 1.02), status=1).stderr
    assert "No space left" in message
    assert "TMPDIR" in message


def test_a_directory_can_have_any_of_them(lab, snapshots):
    plain = snapshots[0].path
    series = lab.directory / "series"
    series.mkdir()
    for name in ("1.db", "2.DB"):
        shutil.copy(plain, series / name)
    for packer, name in (("zstd", "1.db.zst"), ("gzip", "3.db.gz"), ("pzstd", "4.DB.ZST")):
        pack(packer, plain, series / name)
    for name in ("2.DB-shm", "notes.txt.gz"):
        (series / name).write_text("no snapshot")
    # The packed copy of 1.db is no snapshot of its own.
    assert len(lab.query("trend", series)["times"]) == 4

    pack("xz", plain, series / "5.db.xz")
    assert "5.db.xz is compressed with xz" in lab.pyheapq("trend", series, status=1).stderr


@pytest.mark.parametrize("name", ["series.tar", "series.tar.gz", "series.tgz", "SERIES.ZIP"])
def test_an_archive_in_place_of_a_directory_is_named(lab, snapshots, name):
    pack("tar", snapshots[0].path, lab.directory / name)
    assert f"{name} is an archive" in lab.pyheapq("trend", name, status=2).stderr


@pytest.fixture
def in_wal_mode(lab, snapshots):
    """A connection to a copy, which is heap.db in a directory of its own."""
    (lab.directory / "kept").mkdir()
    copy = shutil.copy(snapshots[0], lab.directory / "kept" / "heap.db")
    with contextlib.closing(sqlite3.connect(copy, isolation_level=None)) as db:
        assert db.execute("PRAGMA journal_mode = WAL").fetchone() == ("wal",)
        yield db


def files_in(directory):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in directory.iterdir()}


@pytest.mark.parametrize("is_read_only", [False, True])
@pytest.mark.parametrize("state", ["closed", "open", "crashed"])
def test_one_in_wal_mode_is_read_and_not_changed(lab, snapshots, in_wal_mode, state, is_read_only):
    in_wal_mode.executescript("CREATE TABLE note(text); INSERT INTO note VALUES ('mine')")
    directory = lab.directory / "kept"
    if state == "crashed":
        directory = shutil.copytree(directory, lab.directory / "left")
        (directory / "heap.db-shm").unlink()
    elif state == "closed":
        in_wal_mode.close()
    assert (directory / "heap.db-wal").exists() == (state != "closed")
    before = files_in(directory)
    read_only = f"mount --bind -o ro {directory} {directory}"
    prefix = system.with_mounts(read_only) if is_read_only else ()
    link = lab.directory / "link.db"
    link.symlink_to(directory / "heap.db")
    for path in (directory / "heap.db", link):
        assert lab.rows("top-types", path, prefix=prefix) == lab.rows("top-types", snapshots[0])
        assert lab.rows("sql", path, "SELECT * FROM note", prefix=prefix) == [{"text": "mine"}]
    assert files_in(directory) == before


def test_one_in_wal_mode_can_be_packed_too(lab, snapshots, in_wal_mode):
    in_wal_mode.close()
    packed = pack("zstd", lab.directory / "kept" / "heap.db", lab.directory / "heap.db.zst")
    assert lab.rows("top-types", packed) == lab.rows("top-types", snapshots[0])


def test_a_log_that_is_no_log(lab, snapshots, in_wal_mode):
    in_wal_mode.close()
    expected = lab.rows("top-types", snapshots[0])
    log = lab.directory / "kept" / "heap.db-wal"
    log.write_text("nonsense" * 1000)
    assert lab.rows("top-types", "kept/heap.db") == expected
    assert log.read_text() == "nonsense" * 1000
    log.unlink()
    os.mkfifo(log)
    assert lab.rows("top-types", "kept/heap.db") == expected
    log.unlink()
    (log / "directory").mkdir(parents=True)
    assert "in WAL mode" in lab.pyheapq("top-types", "kept/heap.db", status=1).stderr
