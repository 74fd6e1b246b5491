"""No way of running the suite says that all is well when it is not."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import shardref
from broken_adapter import MISBEHAVIOURS
from running_in_process import results_of
from shardcheck.peers.reference_adapter import Reference
from shardcheck.protocol.serving import Server
from shardcheck.testing import conformance_test
from wrong_codecs import Plain

HARDEST = ("twice", "die-after", "late-twice")
TABLE = pytest.mark.parametrize(
    ("mode", "reason"),
    [
        pytest.param(mode, reason, marks=pytest.mark.slow if mode in HARDEST else pytest.mark.proof)
        for mode, reason, _ in MISBEHAVIOURS
    ],
)


def outcomes_under_pytest(pytester, **arguments):
    pytester.makepyfile(f"""
        from shardcheck.testing import conformance_test
        test_sharding = conformance_test(**{arguments!r})
    """)
    return pytester.runpytest_inprocess("-v")


@TABLE
def test_a_broken_adapter_fails_under_pytest(pytester, broken, mode, reason):
    result = outcomes_under_pytest(
        pytester,
        command=broken(mode)[1:],
        patterns=["index/at-*"],
        timeout=2 if mode == "hang" else 30,
    )
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines([f"index/at-start (must): {reason}"])


@TABLE
def test_a_broken_adapter_fails_under_fuzz(broken, mode, reason):
    from shardcheck.adapters.base import Timeouts
    from shardcheck.adapters.implementations import of_command
    from shardcheck.tools.fuzz.search import Plan, fuzz

    adapter = of_command(broken(f"always-{mode}")[1:], Timeouts(1 if mode == "hang" else 30))
    search = fuzz([adapter], Plan(seed=1, examples=5, stop_at_first=True, shrink=False))
    assert reason in {finding.failure.reason for finding in search.findings}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"spec": "1.1"}, "1.1-draft"),
        ({"features": ["fly"]}, "which the adapter does not declare"),
        ({"lacks": ["read"]}, "nothing would be examined"),
    ],
)
def test_the_plugin_is_not_green_when_it_examines_nothing(pytester, broken, arguments, words):
    command = broken("hello", "{}")[1:]
    result = outcomes_under_pytest(
        pytester, command=command, patterns=["index/at-end"], **arguments
    )
    assert result.ret != 0 and words in result.stdout.str()


def test_features_and_lacks_narrow_a_command(pytester, broken):
    patterns = ["index/at-end", "selection/ranges-gzip", "write/baseline", "selection/lists-plain"]
    result = outcomes_under_pytest(
        pytester,
        command=broken("hello", "{}")[1:],
        patterns=patterns,
        features=["write"],
        lacks=["codec:gzip"],
    )
    result.assert_outcomes(passed=2, skipped=2)


def test_a_library_that_reads_no_stored_chunk_passes_nothing_by_erring(corpus):
    class ReadsNoChunk(Plain):
        def from_bytes(self, *_):
            raise ValueError("no")

    cases = [
        case
        for case in corpus.values()
        if any(one.expectation == "either" for one in case.versions.values())
        and len(case.store) > 1
        and case.requests[0].op == "read"
        and "http" not in case.tags
    ]
    results = results_of(ReadsNoChunk(), cases, corpus)
    assert [one.case for one in results if one.outcome == "pass" and one.declined] == []
    assert sum(one.skipped_because == "control" for one in results) >= 29


def test_an_allowed_error_is_reported_as_declined(corpus):
    case = corpus["codecs/zstd-two-frames"]

    class RefusesTwoFrames(Reference):
        def read(self, array, selection):
            if array.store.get("c/0/0", 0, 2**20).data == case.store["c/0/0"]:
                raise shardref.UnsupportedError("one frame only")
            return super().read(array, selection)

    (result,) = results_of(RefusesTwoFrames(), [case], corpus)
    assert (result.outcome, result.declined) == ("pass", True)


@pytest.mark.parametrize("adapter", ["serve", "starter"])
def test_an_unknown_request_is_not_taken_for_a_write(cli, tmp_path, adapter):
    cli("make", "made", "--shape", "4,6", "--inner", "2,3")
    array = next(tmp_path.rglob("zarr.json")).parent
    before = shardref.open_array(array).read()
    np.zeros_like(before).tofile("data")
    request = {"id": 1, "op": "erase", "array": str(array), "data": str(tmp_path / "data")}
    request["selection"] = [{"start": 0, "stop": n, "step": 1} for n in before.shape]
    if adapter == "serve":
        reply = Server(Reference()).answer(request)
    else:
        command = [sys.executable, "-c", cli("adapter", "new", "python")]
        done = subprocess.run(command, input=json.dumps(request), capture_output=True, text=True)
        reply = json.loads(done.stdout)
    assert reply["status"] == "error"
    assert (shardref.open_array(array).read() == before).all()


def test_wrong_values_are_never_met_with_advice_to_declare_less(cli):
    Path("adapter.py").write_text("""
import shardref
from shardcheck.protocol.serving import serve
from shardcheck.peers.reference_adapter import Reference

class Library(Reference):
    def read(self, array, selection):
        if b'"big"' in array.document:
            raise shardref.UnsupportedError("no such byte order")
        values = super().read(array, selection)
        return values[::-1] if b"transpose" in array.document else values

serve(Library())
""")
    output = cli("adapter", "check", "--", sys.executable, "adapter.py", status=1)
    assert "has codec:transpose" in output and "Do not hide it" in output
    assert '"lacks"' not in output and "byte order is wrong" not in output


def test_a_hang_after_good_replies_is_not_put_down_to_buffering(cli):
    Path("adapter.py").write_text("""
import time
from shardcheck.protocol.serving import serve
from shardcheck.peers.reference_adapter import Reference

class Library(Reference):
    def read(self, array, selection):
        time.sleep(600 * (b'"big"' in array.document and b"uint16" in array.document))
        return super().read(array, selection)

serve(Library())
""")
    output = cli("adapter", "check", "--timeout", 2, "--", sys.executable, "adapter.py", status=1)
    assert "It has answered other requests" in output and "flush" not in output


def test_a_must_that_rests_on_our_reading_says_so(run, corpus, broken):
    output, results = run("reference", "--spec", "1.0", "-k", "clipping/twelve-by-five", status=1)
    assert "unmerged 1.1 draft" in results["clipping/twelve-by-five"]["caveat"]
    assert "Note: Version 1.0 calls" in output

    rests_on_it = next(
        case.id
        for case in corpus.values()
        if "transpose-decides-division" in case.tags and case.versions["1.1-draft"].valid
    )
    _, results = run("-k", rests_on_it, "-k", "index/at-end", *broken("always-refuse"), status=1)
    assert "shard shape" in results[rests_on_it]["caveat"]
    assert not results["index/at-end"].get("caveat")


def test_one_pattern_may_be_given_to_pytest_without_a_list():
    (mark,) = conformance_test(command="unused", patterns="index/at-start").pytestmark
    assert mark.kwargs["ids"] == ["index/at-start"]
