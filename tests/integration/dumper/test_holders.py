"""What frames and the standard containers hold is named as a programmer would name it."""

import re

import pytest

from harness import matrix

PATHS = {
    "main local variable": r"<thread MainThread>\.<main>\.mine",
    "thread local variable": r"<thread worker>\.<loop>\.items",
    "value stack": r"<thread worker>(\.<loop>)?\.<(guess|stack)>\.<iterated>\[\*\]",
    "generator": r"__main__\.GENERATOR.*\.<produce>\.held",
    "coroutine": r"__main__\.TASK.*\.<handle>\.body",
    "traceback": r"__main__\.ERROR\.__traceback__.*\.<parse>\.document",
    "closure": r"__main__\.LISTENER\..*captured.*",
    "future": r"__main__\.FUTURE\..*result.*",
    "lru_cache": r"__main__\.cached\..*result.*",
    "deque": r"__main__\.QUEUE\[\*\]",
    "ordered dict": r"__main__\.ORDERED\[\*\]",
    "partial": r"__main__\.PARTIAL\.args\[[0*]\]",
    "context": r"__main__\.CONTEXT.*current_request.*",
    "threading.local": r"__main__\.LOCAL.*session.*",
}


def holder_path(snapshot, address):
    return snapshot.value(
        "SELECT path FROM holders WHERE id = ?", snapshot.object(address)["holder"]
    )


@pytest.mark.parametrize("name", matrix.LATEST + matrix.FREE_THREADED)
def test_each_payload_is_charged_to_its_holder(lab, find_python, name):
    target = lab.start(find_python(name), "holders.py")
    snapshot = lab.dump(target)
    paths = {place: holder_path(snapshot, target.facts[place]) for place in PATHS}
    wrong = {place: path for place, path in paths.items() if not re.fullmatch(PATHS[place], path)}
    assert wrong == {}


def test_a_suspended_greenlet_holds_its_locals(lab, numpy_python):
    source = """
        import greenlet

        def serve():
            request = bytes(1_000_000)
            greenlet.getcurrent().parent.switch(id(request))

        def outer():
            serve()

        SUSPENDED = greenlet.greenlet(outer)
        report(payload=SUSPENDED.switch())
    """
    target = lab.start_source(numpy_python, source)
    path = holder_path(lab.dump(target), target.facts["payload"])
    assert re.fullmatch(r"__main__\.SUSPENDED.*\.<(serve|greenlet)>\.request", path)
