"""The dumper reads bytecode as CPython's dis does, and follows its stack through any argument."""


def test_each_line_that_uses_a_global_is_found_with_its_use(lab, every_python):
    target = lab.start(every_python, "bytecode.py")
    expected = {tuple(load) for load in target.facts["loads"]}
    assert len(expected) > 3000
    found = lab.dump(target).tuples(
        "SELECT address, file, line, function, use FROM objects JOIN mentions USING (holder)"
        " WHERE type = 'bytearray'"
    )
    addresses = {load[0] for load in expected}
    assert {row for row in found if row[0] in addresses} == expected
