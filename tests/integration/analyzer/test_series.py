"""diff, trend and churn."""

import csv
import io
import shutil

import pytest

ROUNDS = 7
PROGRAM = """
    class Token:
        pass

    class Visitor:
        pass

    STEADY, WARMING, FILLED, NOISY, LATE, DRAINING, TOKENS = [], [], [], [], [], [], []
    VISITORS = [Visitor() for _ in range(700)]

    def resize(blocks, count):
        del blocks[count:]
        blocks.extend(bytes(10_000) for _ in range(count - len(blocks)))

    for turn in range(7):
        resize(STEADY, 100 * turn)
        resize(WARMING, [0, 80, 130, 160, 180, 192, 200][turn])
        resize(FILLED, min(turn, 2) * 50)
        resize(NOISY, [20, 90, 10, 70, 30, 80, 25][turn])
        resize(LATE, 150 * (turn == 6))
        resize(DRAINING, 120 - 20 * turn)
        TOKENS.extend(Token() for _ in range(500))
        del VISITORS[:100]
        report()
"""


@pytest.fixture(scope="module")
def series(module_lab, python):
    target = module_lab.start_source(python, PROGRAM)
    snapshots = [module_lab.dump(target)]
    for _ in range(ROUNDS - 1):
        target.step()
        snapshots.append(module_lab.dump(target))
    return snapshots


def test_diff_by_type_is_exact(lab, series):
    rows = {
        row["type"]: row for row in lab.rows("diff", series[0], series[2], "--by", "type", "-n0")
    }
    assert rows["__main__.Token"]["count_delta"] == 1000
    assert rows["__main__.Visitor"]["count_delta"] == -200
    growth = series[2].meta["size"] - series[0].meta["size"]
    assert sum(row["size_delta"] for row in rows.values()) == growth


def test_diff_lists_growth_first_and_shrinking_last(lab, series):
    rows = lab.rows("diff", series[0], series[-1], "--by", "holder")
    assert (rows[0]["holder"], rows[0]["entries_delta"]) == ("__main__.STEADY", 600)
    assert (rows[-1]["holder"], rows[-1]["count_delta"]) == ("__main__.DRAINING", -120)


def test_the_text_of_diff_has_both_unless_one_is_asked_for(lab, series):
    def shown(*options):
        text = lab.pyheapq("diff", series[0], series[1], *options).stdout
        return "__main__.STEADY" in text, "COUNT NOW" in text

    assert shown() == (True, True)
    assert shown("--by", "holder") == (True, False)
    assert shown("--by", "type") == (False, True)


def test_a_snapshot_does_not_differ_from_itself(lab, series):
    answer = lab.query("diff", series[3], series[3], "--min-size", 1)
    assert (answer["rows"], answer["types"], answer["warnings"]) == ([], [], [])


def test_fail_over(lab, series):
    growth = series[1].meta["size"] - series[0].meta["size"]
    lab.pyheapq("diff", series[0], series[1], "--fail-over", growth, status=0)
    result = lab.pyheapq("diff", series[0], series[1], "--fail-over", growth - 1, status=3)
    assert "__main__.STEADY" in result.stdout
    assert "over the limit" in result.stderr


def test_diff_warns_of_the_wrong_snapshots(lab, series, shop):
    assert "reverse order" in lab.pyheapq("diff", series[1], series[0]).stderr
    assert "different processes" in lab.pyheapq("diff", series[0], shop).stderr


def test_a_new_owner_is_not_growth(lab, python):
    source = """
        RECORDS = [[bytes(10_000)] for _ in range(500)]
        LEAK = []
        report()
        SOME = RECORDS[::2]
        LEAK.extend(bytes(10_000) for _ in range(20))
        report()
    """
    target = lab.start_source(python, source)
    before = lab.dump(target)
    target.step()
    assert [row["holder"] for row in lab.rows("diff", before, lab.dump(target))] == [
        "__main__.LEAK"
    ]


def test_a_container_that_is_reached_another_way_has_not_grown(lab, old_new_python):
    source = """
        LEAK = []

        class Service:
            def __init__(self):
                self.table = [bytes(10_000) for _ in range(500)]

        def look_up(table):
            LEAK.extend(bytes(10_000) for _ in range(20))
            report(table=id(table))

        def main():
            services = [Service()]
            report(table=id(services[0].table))
            look_up(services[0].table)

        main()
    """
    target = lab.start_source(old_new_python, source)
    before = lab.dump(target)
    target.step()
    after = lab.dump(target)
    paths = {
        lab.query("show", one, target.facts["table"])["object"]["path"] for one in (before, after)
    }
    assert len(paths) == 2
    assert [row["holder"] for row in lab.rows("diff", before, after)] == ["__main__.LEAK"]
    assert [row["holder"] for row in lab.rows("diff", after, before)] == ["__main__.LEAK"]


def test_trend_tells_growth_from_the_rest(lab, series):
    rows = lab.rows("trend", *series)
    verdicts = {row["holder"].removeprefix("__main__."): row["verdict"] for row in rows}
    assert rows[0]["holder"] == "__main__.STEADY"
    assert {name: verdicts[name] for name in verdicts.keys() - {"TOKENS"}} == {
        "STEADY": "steady growth",
        "LATE": "jump",
        "WARMING": "warm-up",
        "FILLED": "plateau",
        "NOISY": "noise",
        "DRAINING": "shrinking",
    }


def test_the_rate_is_the_slope_of_the_sizes(lab, series):
    answer = lab.query("trend", *series)
    times = [snapshot.meta["time"] - series[0].meta["time"] for snapshot in series]
    middle = sum(times) / ROUNDS
    sizes = answer["rows"][0]["sizes"]
    assert sizes[-1] == pytest.approx(600 * 10_033, rel=0.01)
    slope = sum((t - middle) * size for t, size in zip(times, sizes)) / sum(
        (t - middle) ** 2 for t in times
    )
    assert answer["rows"][0]["bytes_per_hour"] == pytest.approx(slope * 3600, rel=1e-4)


def test_a_series_is_put_in_order_and_can_be_a_directory(lab, series):
    for name, snapshot in zip("gfedcba", series):
        shutil.copy(snapshot, lab.directory / f"{name}.db")
    assert lab.rows("trend", ".") == lab.rows("trend", *series)


def test_another_process_is_no_part_of_a_series(lab, series, shop):
    answer = lab.query("trend", *series[:2], shop, *series[2:])
    assert answer["rows"] == lab.rows("trend", *series)
    counts = {row["pid"]: row["snapshots"] for row in answer["processes"]}
    assert counts == {series[0].meta["pid"]: len(series), shop.meta["pid"]: 1}
    answer = lab.query("churn", shop, *series[:2])
    assert answer["rows"] == lab.rows("churn", *series[:2])
    assert f"only process {series[0].meta['pid']} and leaves out 1" in answer["warnings"][0]


def test_churn_counts_what_came_and_went(lab, series):
    result = lab.pyheapq("churn", *series[:3], "--csv", "-n", 0)
    rows = list(csv.DictReader(io.StringIO(result.stdout)))
    tokens = [row for row in rows if row["type"] == "__main__.Token"]
    visitors = [row for row in rows if row["type"] == "__main__.Visitor"]
    assert [(row["num_new"], row["num_freed"]) for row in tokens] == [("500", "0")] * 2
    assert [(row["num_new"], row["num_freed"]) for row in visitors] == [("0", "100")] * 2
    for row, snapshot in zip(tokens, series[1:]):
        assert float(row["time"]) == snapshot.meta["time"]
        assert int(row["gc_epoch"]) == snapshot.meta["gc_epoch"]
        assert sum(int(row[f"gen{n}"]) for n in range(3)) == snapshot.count("__main__.Token")
    assert "lower bounds" in lab.pyheapq("churn", *series[:2]).stdout
