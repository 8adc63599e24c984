"""Memory tagging, on an aarch64 that has it: scripts/vm --processor aarch64 --cpu max."""


def test_a_process_that_tags_its_pointers_is_refused_by_name(lab, python):
    source = "LARGE = [bytes(1000) for _ in range(50)]; report(tags=[id(b) >> 56 for b in LARGE])"
    target = lab.start_source(python, source, env={"GLIBC_TUNABLES": "glibc.mem.tagging=1"})
    assert any(target.facts["tags"])
    assert "tags in its pointers" in lab.refused("-p", target.pid, "heap.db")
    target.assert_running()
