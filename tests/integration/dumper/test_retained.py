"""An object's retained size is what tracemalloc sees freed when it is dropped."""

import pytest

from harness import matrix


def assert_retained_is_freed(lab, python, *structures):
    target = lab.start(python, "retained.py", *structures)
    snapshot = lab.dump(target)
    retained = {name: snapshot.object(at)["retained"] for name, at in target.facts.items()}
    assert retained == pytest.approx(target.step(), rel=0.03)


def test_a_cache_of_records_and_a_deque(lab, every_python):
    assert_retained_is_freed(lab, every_python, "records", "deque")


@pytest.mark.parametrize("name", matrix.LATEST + matrix.FREE_THREADED)
def test_other_shapes(lab, find_python, name):
    shapes = ["records_with_dicts", "slotted_records", "ordered_dict", "closures", "generators"]
    assert_retained_is_freed(lab, find_python(name), *shapes)


def test_numpy_views_in_an_lru_cache_and_a_data_frame(lab, numpy_python):
    assert_retained_is_freed(lab, numpy_python, "cached_views", "data_frame")


def test_pydantic_models(lab, libraries_python):
    assert_retained_is_freed(lab, libraries_python, "models")
