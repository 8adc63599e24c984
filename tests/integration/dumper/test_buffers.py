"""Each byte of a buffer counts once, for its owner."""

import pytest

MB = 1_000_000


def test_numpy_arrays(lab, numpy_python):
    source = """
        import numpy

        class Item:
            pass

        OWNER = numpy.ones((1000, 125))
        VIEW = OWNER[10:500]
        LONE_VIEW = numpy.ones(250_000, "int32")[:4]
        OVER_BYTES = numpy.frombuffer(bytes(1_000_000), "uint8")
        OBJECTS = numpy.array([[Item() for _ in range(10)] for _ in range(30)]).T.copy("F")
        OBJECT_VIEW = OBJECTS[::2]
        report(**{name.lower(): id(item) for name, item in globals().items() if name.isupper()})
    """
    target = lab.start_source(numpy_python, source)
    snapshot = lab.dump(target)
    arrays = {name: snapshot.object(address) for name, address in target.facts.items()}

    assert arrays["owner"]["size"] == pytest.approx(MB, abs=300)
    assert "float64" in arrays["owner"]["detail"]
    assert "1000, 125" in arrays["owner"]["detail"]
    assert arrays["view"]["retained"] < 300
    refs = snapshot.refs(target.facts["view"])
    assert ("base", target.facts["owner"]) in [(ref["label"], ref["address"]) for ref in refs]
    for name in ("lone_view", "over_bytes"):
        assert arrays[name]["size"] < 300
        assert arrays[name]["retained"] == pytest.approx(MB, abs=1000)

    query = "SELECT dominator, count(*) FROM objects WHERE type = '__main__.Item' GROUP BY 1"
    assert snapshot.tuples(query) == [(arrays["objects"]["id"], 300)]
    assert snapshot.meta["overcounted_objects"] == 0


def test_the_standard_librarys_buffers(lab, minor_python):
    source = """
        import array, io

        ARRAY = array.array("q", [7]) * 125_000
        BYTEARRAY = bytearray(1_000_000)
        VIEW = memoryview(bytearray(1_000_000))[:10]
        STREAM = io.BytesIO(bytes(1_000_000))
        SHARED = bytes(1_000_000)
        SHARING_STREAM = io.BytesIO(SHARED)
        SHARING_VIEW = memoryview(SHARED)
        report(**{name.lower(): id(item) for name, item in globals().items() if name.isupper()})
    """
    target = lab.start_source(minor_python, source)
    snapshot = lab.dump(target)
    retained = {name: snapshot.object(at)["retained"] for name, at in target.facts.items()}
    expected = {name: 0 if name.startswith("sharing") else MB for name in retained}
    assert retained == pytest.approx(expected, abs=1000)


def test_slices_of_an_arrow_array_do_not_count_its_bytes_again(lab, libraries_python):
    source = """
        import pyarrow

        WHOLE = pyarrow.array(range(1_000_000), pyarrow.int64())
        PARENT = pyarrow.array(range(1_000_000), pyarrow.int64())
        SLICES = [PARENT.slice(start * 1000, 500_000) for start in range(20)]
        del PARENT
        SHARED = pyarrow.array(range(1_000_000), pyarrow.int64())
        PART = SHARED.slice(0, 10)
        report(**{name.lower(): id(item) for name, item in globals().items() if name.isupper()})
    """
    target = lab.start_source(libraries_python, source)
    snapshot = lab.dump(target)
    found = {name: snapshot.object(address) for name, address in target.facts.items()}
    assert found["whole"]["size"] == pytest.approx(8 * MB, rel=0.01)
    assert found["slices"]["native"] == pytest.approx(8 * MB, rel=0.05)
    assert found["slices"]["retained"] < MB / 10
    for name in ("whole", "shared", "part"):
        assert found[name]["native"] < MB / 10
    freed = lab.query("retained", snapshot, "__main__.SHARED", "__main__.PART")
    assert freed["retained"] + freed["native"] == pytest.approx(8 * MB, rel=0.05)
