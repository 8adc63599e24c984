"""Snapshots compressed with zstd."""

import pytest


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


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[: len(data) // 2], "truncated"),
        (lambda data: data[:5000] + bytes(100) + data[5100:], "can't be decompressed"),
    ],
)
def test_a_damaged_one_is_refused(lab, snapshots, damage, message):
    path = lab.directory / "damaged.db.zst"
    path.write_bytes(damage(snapshots[1].path.read_bytes()))
    assert message in lab.pyheapq("summary", path, status=1).stderr
