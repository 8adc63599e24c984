"""What is learnt from the threads' registers, which differ between processors."""

from harness import system
from harness.target import children, status, threads

THREADED = """
    import threading, time
    workers = [threading.Thread(target=time.sleep, args=[3600], daemon=True) for _ in range(3)]
    for worker in workers:
        worker.start()
    report(threads=[[thread.ident, thread.native_id] for thread in threading.enumerate()])
"""


def test_each_thread_has_its_id_outside_its_namespace(lab, python):
    """Python knows only the one inside, and the pthread_t."""
    system.need_namespaces()
    target = lab.start_source(python, THREADED, prefix=["unshare", "-Urpf", "--kill-child"])
    (pid,) = children(target.pid)
    outside = {int(status(id)["NSpid"].split()[-1]): id for id in threads(pid)}
    expected = {(ident, outside[inside]) for ident, inside in target.facts["threads"]}
    snapshot = lab.snapshot("-p", pid)
    assert set(snapshot.tuples("SELECT ident, native_id FROM thread")) == expected
