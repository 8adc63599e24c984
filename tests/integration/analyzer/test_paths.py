"""path, show and referrers, and the ways to name an object."""

import random
import re

import pytest


def address_of(lab, snapshot, name):
    return int(lab.query("show", snapshot, name, "-n", 1)["object"]["address"], 16)


@pytest.mark.parametrize(
    ("fact", "pattern"),
    [
        ("row_name", r"__main__\.ROWS\[3\]\.name"),
        ("biggest_payload", r"__main__\.CACHE\[#\d+\]\.payload"),
        ("setting", r"__main__\.SETTINGS\['retries'\]"),
        ("table", r"shop\.models\.TABLE"),
        ("short_end", r"__main__\.SHORT\(\.next\)\{49\}\.payload"),
        ("long_end", r"__main__\.LONG.*\.\.\.@0x\w+\(\.next\)\{9999\}\.payload"),
        ("zigzag_end", r"__main__\.ZIGZAG.{,200}\.\.\.@0x\w+.{,200}"),
        ("lost", r"<C code>@0x\w+\[0\]"),
        ("garbage", r"<garbage>@0x\w+(\.me)?\.payload"),
    ],
)
def test_a_path_reads_as_python_and_leads_back(lab, shop, fact, pattern):
    answer = lab.query("path", shop, shop.facts[fact])
    path = answer["object"]["path"]
    assert re.fullmatch(pattern, path)
    assert "".join(row["label"] for row in answer["rows"]) == path
    assert path in lab.pyheapq("path", shop, hex(shop.facts[fact])).stdout
    assert address_of(lab, shop, path) == shop.facts[fact]


def test_the_paths_of_any_objects_lead_back(lab, old_new_python):
    target = lab.start(old_new_python, "holders.py")
    snapshot = lab.dump(target)
    chance = random.Random(1)
    by_type = chance.sample(snapshot.column("SELECT max(address) FROM objects GROUP BY type"), 50)
    anywhere = chance.sample(snapshot.column("SELECT address FROM objects"), 30)
    for address in [*by_type, *anywhere, *target.facts.values()]:
        path = lab.query("path", snapshot, address)["object"]["path"]
        assert address_of(lab, snapshot, path) == address, path


FAMILIES = """
import gc, sys, threading, types

class Link:
    def __init__(self, previous):
        self.previous = previous

def work(ready):
    data = [bytes(30_000)]
    ready.set()
    threading.Event().wait()

for number in range(10):
    ready = threading.Event()
    threading.Thread(target=work, args=[ready], name=f"odd.[{number}]", daemon=True).start()
    ready.wait()
    plugin = sys.modules[f"plugin_{number}"] = types.ModuleType(f"plugin_{number}")
    plugin.TABLE = {f"key {number}": bytes(40_000)}
del plugin

CHAIN = Link(None)
CHAIN.rare = complex(1, number)
for _ in range(500):
    CHAIN = Link(CHAIN)
gc.disable()
cycle = Link(None)
cycle.previous = [cycle, complex(2, number)]
del cycle
report()
"""


@pytest.fixture(scope="module")
def families(module_lab, old_new_python):
    return module_lab.dump(module_lab.start_source(old_new_python, FAMILIES))


@pytest.mark.parametrize(
    ("name", "least"), [("<thread *>.<work>.data", 300_000), ("plugin_*.TABLE", 400_000)]
)
def test_a_familys_name_stands_for_its_members(lab, families, name, least):
    assert name in [row["holder"] for row in lab.rows("suspects", families, "--min-size", "200K")]
    freed = lab.query("retained", families, name)
    assert freed["matches"] == 10
    assert least < freed["retained"] < least * 1.05


def test_every_printed_pattern_is_an_obj(lab, families):
    findings = lab.rows("suspects", families, "--min-size", "8K", "-n", 12)
    names = {row["holder"] for row in findings}
    names |= {owner for row in findings for owner in row["owners"]}
    names |= {holder["path"] for row in findings for holder in row["chain"] + row["parts"]}
    names |= {row["holder"] for row in lab.rows("waste", families, "-n", 10)}
    for name in names:
        lab.pyheapq("show", families, name, "-n", 1)


def test_the_pattern_of_a_small_object_in_a_chain_or_in_garbage_leads_to_it(lab, families):
    rows = lab.rows("path", families, "--type", "complex")
    rows = [row for row in rows if row["path"].startswith(("__main__.CHAIN", "<garbage>"))]
    assert len(rows) == 2
    for row in rows:
        assert row["path"] not in families.column("SELECT path FROM holders")
        freed = {one["type"]: one["count"] for one in lab.rows("retained", families, row["path"])}
        assert freed["complex"] == 1


def test_a_run_of_any_length_is_followed(lab, python):
    source = """
        class Link:
            __slots__ = ["next"]

        HEAD = link = Link()
        for _ in range(200_000):
            link.next = link = Link()
        report(last=id(link))
        """
    target = lab.start_source(python, source)
    snapshot = lab.dump(target)
    assert address_of(lab, snapshot, "__main__.HEAD(.next){200000}") == target.facts["last"]


def test_a_module_that_claims_anothers_name_has_a_path_of_its_own(lab, old_new_python):
    source = """
        import json, sys, types
        sys.modules["_json_double"] = types.ModuleType("json")
        report(real=id(json), double=id(sys.modules["_json_double"]))
    """
    target = lab.start_source(old_new_python, source)
    snapshot = lab.dump(target)
    for fact, path in {"real": "json", "double": "_json_double"}.items():
        assert lab.query("path", snapshot, target.facts[fact])["object"]["path"] == path
        assert address_of(lab, snapshot, path) == target.facts[fact]


def test_the_keys_of_a_class_and_those_of_its_instances_have_paths_apart(lab, old_new_python):
    source = """
        Odd = type("Odd", (), {f"key {number}": None for number in range(1000, 1020)})
        INSTANCE = Odd()
        for number in range(2000, 2020):
            setattr(INSTANCE, f"key {number}", None)
        report(keys=[id(key) for key in (*vars(Odd), *vars(INSTANCE)) if key.startswith("key")])
    """
    target = lab.start_source(old_new_python, source)
    snapshot = lab.dump(target)
    for address in target.facts["keys"]:
        path = lab.query("path", snapshot, address)["object"]["path"]
        assert address_of(lab, snapshot, path) == address, path


def test_an_entry_with_the_name_of_a_field_has_a_path_of_its_own(lab, old_new_python):
    source = """
        class Odd:
            __name__ = ["an attribute of the instances"]

        report(entry=id(vars(Odd)["__name__"]))
    """
    target = lab.start_source(old_new_python, source)
    snapshot = lab.dump(target)
    path = lab.query("path", snapshot, target.facts["entry"])["object"]["path"]
    assert path.startswith("__main__.Odd.__name__")
    assert address_of(lab, snapshot, path) == target.facts["entry"]
    assert lab.query("show", snapshot, "__main__.Odd.__name__")["object"]["type"] == "str"


@pytest.mark.parametrize(
    ("name", "fact"),
    [
        ("__main__.BY_RANK[5]", "shared"),
        ('__main__.SETTINGS["retries"]', "setting"),
        ("__main__.CACHE[*].payload", "biggest_payload"),
        ("__main__.sys.modules['__main__'].ROWS", "rows"),
        ("__main__.__dict__.ROWS[3]", "row"),
    ],
)
def test_other_names_of_an_object(lab, shop, name, fact):
    assert address_of(lab, shop, name) == shop.facts[fact]


def test_a_pattern_says_how_many_it_matches(lab, shop):
    assert "matches 200 objects" in lab.pyheapq("show", shop, "__main__.CACHE[*]").stdout
    assert lab.query("path", shop, shop.facts["row_name"])["object"]["holder"] == (
        "__main__.ROWS[*].name"
    )


def test_keys_are_in_paths_with_values(lab, python):
    target = lab.start(python, "shop.py")
    snapshot = lab.dump(target, "--values")
    answer = lab.query("path", snapshot, target.facts["biggest_payload"])
    assert answer["object"]["path"] == "__main__.CACHE['key 199'].payload"
    assert address_of(lab, snapshot, "__main__.BY_ID[5]") == target.facts["shared"]
    name = lab.query("show", snapshot, "__main__.CACHE['key 7'].name")["object"]
    assert name["value"] == "item number 7"


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("0x10", "no object at"),
        ("__main__.ROWZ", "Did you mean .ROWS?"),
        ("app.ROWS", "Did you mean __main__.ROWS?"),
        ("__main__.ROWS[300]", "has no [300]"),
        ("__main__.CACHE['key 7']", "--values"),
        ("", "no module"),
    ],
)
def test_an_unknown_object_gets_a_hint(lab, shop, name, hint):
    assert hint in lab.pyheapq("show", shop, name, status=1).stderr


def test_paths_of_a_type_are_merged_and_counted(lab, shop):
    counts = {row["path"]: row["count"] for row in lab.rows("path", shop, "--type", "Item")}
    assert counts.pop("__main__.ROWS[*]") == 300
    assert counts.pop("__main__.CACHE[*]") == 200
    assert counts.pop("<garbage>") == 1
    assert counts in ({"__main__.BY_ID[*]": 100}, {"__main__.BY_RANK[*]": 100})
    (tiny,) = lab.rows("path", shop, "--type", "shop.models.Link")
    assert tiny["path"] == "shop.models.twin"


def test_path_names_joint_holders(lab, shop):
    owners = lab.query("path", shop, "__main__.BY_RANK[5].payload")["owners"]
    assert owners == ["__main__.BY_ID", "__main__.BY_RANK"]


def test_attributes_look_the_same_with_or_without_a_dict(lab, old_new_python):
    target = lab.start(old_new_python, "shop.py")
    snapshot = lab.dump(target)
    rows = {row["label"]: row for row in lab.rows("show", snapshot, "__main__.ROWS[3]")}
    assert rows["name"]["address"] == hex(target.facts["row_name"])
    assert (rows["payload"]["type"], rows["payload"]["size"]) == ("bytes", target.facts["row_size"])
    (referrer,) = lab.rows("referrers", snapshot, target.facts["row_name"])
    assert (referrer["label"], referrer["address"]) == ("name", hex(target.facts["row"]))


def test_referrers_tell_weak_from_strong_and_list_roots(lab, shop):
    rows = lab.rows("referrers", shop, shop.facts["watched"])
    kinds = {row["path"]: row["kind"] for row in rows}
    assert kinds == {"__main__.ROWS": "strong", "__main__.WATCHED": "weak"}
    roots = lab.query("referrers", shop, "shop.models")["roots"]
    assert {"kind": "module", "label": "shop.models"} in roots


def test_guesses_are_marked_everywhere(lab, python):
    source = """
        import itertools
        HELD = itertools.repeat(bytes(3_000_000))
        report(payload=id(next(HELD)))
    """
    target = lab.start_source(python, source)
    snapshot = lab.dump(target, "--no-replay")
    payload = target.facts["payload"]
    for command in (
        ("path", payload),
        ("path", "--type", "bytes", "-n", 0),
        ("show", "__main__.HELD"),
        ("referrers", payload),
        ("objects", "--type", "bytes", "-n", 1),
        ("dominators", "__main__.HELD"),
        ("suspects",),
    ):
        arguments = (command[0], snapshot, *command[1:])
        assert "(guessed)" in lab.pyheapq(*arguments).stdout, command
        rows = lab.rows(*arguments)
        assert any(row.get("guessed") or row.get("kind") == "guessed" for row in rows), command


def test_show_has_an_arrays_dtype_and_shape(lab, numpy_python):
    target = lab.start_source(numpy_python, "import numpy; GRID = numpy.ones((30, 7)); report()")
    text = lab.pyheapq("show", lab.dump(target), "__main__.GRID").stdout
    assert "float64" in text
    assert re.search(r"30\D+7", text)
