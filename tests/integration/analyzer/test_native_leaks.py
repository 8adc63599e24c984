"""For each program of targets/native, whose leak is outside Python's objects, diff names the holder
and nothing else, with the bytes that the kernel says it gained and that dropping it frees."""

import re
from dataclasses import dataclass

import pytest

from harness.matrix import TARGETS

TOLERANCE = 0.2
NOISE = 0.05  # the share of the leak that any other finding may have
UNNAMED = 0.1  # the share of memory in use that may have neither a holder nor a library
IN_USE = ("objects", "pymalloc_other", "malloc_other", "other_malloc", "stacks", "anonymous")

# Arrow's mimalloc and polars' jemalloc keep free pages for a while, so that RSS says little of what
# is in use. A twin that purges them at once is measured, and the one with the defaults is dumped.
PURGING = {
    "arrow": {"MIMALLOC_PURGE_DELAY": "0"},
    "polars": {"_RJEM_MALLOC_CONF": "dirty_decay_ms:0,muzzy_decay_ms:0"},
}


@dataclass
class Answer:
    holder: str  # a regular expression
    dropped: tuple = ()  # the paths of what the program's drop() lets go of
    file: str = ""  # how the finding's file ends


def held_by(*paths):
    """The finding names one of these, or a place under it."""
    return Answer(rf"({'|'.join(map(re.escape, paths))})([.\[].*)?", paths)


ANSWERS = {
    "arrow_batches": held_by("app.BACKLOG"),
    "arrow_chunks": held_by("app.FEED.history"),
    "arrow_previews": held_by("app.PREVIEWS"),
    "arrow_to_numpy": held_by("app.readings"),
    "arrow_two_indexes": held_by("app.BY_NAME", "app.RECENT"),
    "bz2_writers": held_by("app.LOGS"),
    "ctypes_buffers": held_by("app.SUBMITTED"),
    "duckdb_connections": held_by("app.TENANTS"),
    "duckdb_results": held_by("app.PAGERS"),
    "lxml_elements": held_by("app.TITLES"),
    "lxml_tree": held_by("app.JOURNAL"),
    "lzma_readers": held_by("app.READERS"),
    "mapped_embeddings": held_by("app.INDEX.vectors"),
    "mmap_scratch": held_by("app.IN_FLIGHT"),
    "openssl_certificates": Answer(r"<libcrypto\.so\.3>"),
    "pillow_images": held_by("app.LOCAL"),
    "polars_clones": held_by("app.UNDO"),
    "polars_lazy": held_by("app.ON_EXIT"),
    "polars_reports": held_by("app.REPORTS"),
    "polars_strings": held_by("app.COLLECTOR.unsent"),
    "protobuf_messages": held_by("app.SEEN"),
    "protobuf_parts": held_by("app.OPTIONS"),
    "protobuf_reused": held_by("app.PUBLISHER.message"),
    "shared_segments": held_by("app.SEGMENTS"),
    "sqlite_connections": held_by("app.SESSIONS"),
    "sqlite_table": held_by("app.AUDIT"),
    "ssl_contexts": held_by("app.CLIENTS"),
    "ssl_handshakes": held_by("app.PENDING"),
    "thread_clients": Answer(r"<threads (\w+\.)*keep_alive>", file="thread_clients.py"),
    "thread_pools": Answer(r"<threads (\w+\.)*worker>", file="multiprocessing/pool.py"),
    "torch_from_numpy": held_by("app.REPLAY"),
    "torch_gradients": held_by("app.EXPLAINED"),
    "torch_hooks": held_by("app.LAYER._forward_hooks"),
    "torch_losses": held_by("app.METRICS"),
    "torch_optimizers": held_by("app.TRIALS"),
    "torch_views": held_by("app.ends"),
    "zlib_subscribers": held_by("app.SUBSCRIBERS"),
    "zstandard_compressors": held_by("app.compressor_for"),
}


def play(lab, python, program, observe, env=None):
    """Calls `observe` after each grow(). Returns its two results, the resident bytes that the
    second grow() added, and those that drop() freed, if there is one."""
    target = lab.start(python, "native_leak.py", program, env=env)
    first, before = target.facts["resident"], observe(target)
    second, after = target.step()["resident"], observe(target)
    freed = second - target.step()["resident"] if ANSWERS[program].dropped else None
    target.close()
    return before, after, second - first, freed


def mebibytes(count):
    return f"{count / 2**20:.1f} MiB"


def gain(finding):
    return finding["size_delta"] + finding["native_delta"]


def faults_of_diff(findings, answer, growth):
    if not findings:
        yield "diff has no finding"
        return
    first, *others = findings
    # A finding starts at a variable, and its chain leads on to the attribute that has the bytes.
    places = [first["holder"], *(link["path"] for link in first["chain"])]
    if not any(re.fullmatch(answer.holder, place) for place in places):
        yield f"the first finding is {first['holder']}, not {answer.holder}"
    elif answer.file and not (first["file"] or "").endswith(answer.file):
        yield f"its file is {first['file']}, not {answer.file}"
    if gain(first) != pytest.approx(growth, rel=TOLERANCE):
        yield f"the first finding gained {mebibytes(gain(first))}, and RSS {mebibytes(growth)}"
    for other in others:
        if abs(gain(other)) > NOISE * growth:
            yield f"{other['holder']} changed by {mebibytes(gain(other))}"


def faults_of_retained(answer, freed):
    claimed = answer["retained"] + answer.get("native", 0)
    if claimed != pytest.approx(freed, rel=TOLERANCE):
        yield f"retained says {mebibytes(claimed)}, and dropping frees {mebibytes(freed)}"


def faults_of_totals(snapshot):
    meta = snapshot.meta
    if meta["native"] > meta["rss"]:
        yield f"native is {mebibytes(meta['native'])}, and RSS {mebibytes(meta['rss'])}"
    ledger = dict(snapshot.tuples("SELECT category, bytes FROM ledger"))
    in_use = sum(ledger.get(category, 0) for category in IN_USE)
    unknown = meta.get("unknown_bytes")
    if unknown is None:
        yield "meta has no unknown_bytes"
    elif unknown >= UNNAMED * in_use:
        yield f"{mebibytes(unknown)} of {mebibytes(in_use)} in use has no name"


@pytest.mark.parametrize("program", sorted(path.stem for path in TARGETS.glob("native/*.py")))
def test_native_leak(lab, data_python, program):
    answer = ANSWERS[program]
    before, after, growth, freed = play(lab, data_python, program, lab.dump)
    if purging := PURGING.get(program.partition("_")[0]):
        _, _, growth, freed = play(lab, data_python, program, lambda _: None, purging)
    assert growth > 10 * 2**20, "the program doesn't leak"

    faults = [*faults_of_diff(lab.rows("diff", before, after, "-n", 0), answer, growth)]
    if answer.dropped:
        assert freed == pytest.approx(2 * growth, rel=0.1), "drop() doesn't undo grow()"
        faults += faults_of_retained(lab.query("retained", after, *answer.dropped), freed)
    faults += faults_of_totals(after)
    if faults:
        text = lab.pyheapq("diff", before, after).stdout
        pytest.fail("; ".join(faults) + "\n\n" + text, pytrace=False)
