import pytest


@pytest.fixture(scope="module")
def shop(module_lab, python):
    """A snapshot of targets/shop.py, with what it reported as `facts`."""
    target = module_lab.start(python, "shop.py")
    snapshot = module_lab.dump(target)
    snapshot.facts = target.facts
    return snapshot
