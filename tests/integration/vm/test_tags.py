"""Tags in the top byte of pointers, which only aarch64 has."""


def test_a_process_that_tags_its_pointers_is_refused_by_name(lab, python):
    # As glibc does under glibc.mem.tagging, and HWASan.
    source = """
        import ctypes
        SET_TAGGED_ADDRESSES = 55
        assert ctypes.CDLL(None).prctl(SET_TAGGED_ADDRESSES, 1, 0, 0, 0) == 0
        report()
    """
    target = lab.start_source(python, source)
    assert "tags in its pointers" in lab.refused("-p", target.pid, "heap.db")
    target.assert_running()
