"""The built-in adapters, their known faults, and peers as witnesses for the corpus."""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

from running_in_process import not_passed
from shardcheck.adapters.base import Timeouts
from shardcheck.adapters.implementations import of_peer
from shardcheck.peers.scripts import SCRIPTED, standalone_script
from shardcheck.peers.tensorstore_adapter import Tensorstore
from shardcheck.peers.zarr_adapter import ZarrPython
from shardcheck.recipes.metadata import array
from shardcheck.runner.engine import Options, run
from shardcheck.schemas import check_against
from wrong_codecs import Plain

pytestmark = pytest.mark.filterwarnings("ignore")
NEW_PYTHON = pytest.mark.skipif(sys.version_info < (3, 12), reason="zarr 3.4 needs Python 3.12")

ZARR_PYTHON = {
    "codecs/before-divides-only-transposed": "refused",
    "clipping/transpose-before-write": "accepted",
    "fill/write-complex-nan": "wrong-data",
    "fill/write-complex-negative-zero": "wrong-data",
    "fill/write-nan-payload": "wrong-data",
    "fill/float32-signalling-nan": "wrong-data",
    "fill/float16-nan-payload": "wrong-data",
    "metadata/no-codecs": "accepted",
    "metadata/no-index-codecs-no-shard": "accepted",
    "metadata/chunk-length-true-no-shard": "accepted",
    "damage/update-offset-past-end-bare": "accepted",
    "damage/offset-past-end-blosc": "accepted",
}
ONLY_IN_3_1 = {
    "clipping/nested-inner-only-write": "accepted",
    "write/rank-0": "refused",
    "damage/zero-bytes-at-end": "accepted",
}
ZARRS = {
    "damage/overflowing-entry-at-end": "crash",
    "damage/read-inside-overflowing-entry": "wrong-data",
    "damage/read-inside-huge-nbytes": "crash",
    "scale/incompressible-write-gzip-0": "crash",
}
FAULTS = {
    "zarr-python": ZARR_PYTHON | (ONLY_IN_3_1 if sys.version_info < (3, 12) else {}),
    "tensorstore": {
        "codecs/after-crc32c": "refused",
        "update/empty-list": "wrong-data",
        "update/empty-points": "wrong-data",
    },
    "zarr-python-fused": ZARR_PYTHON,
    "zarrs": {
        **ZARRS,
        "codecs/inner-zstd-checksum-omitted": "refused",
        "fill/write-empty-string": "wrong-data",
    },
    "zarrs-python": {**ZARRS, "types/complex64-big-endian": "wrong-data"},
    "zarrita": {
        "codecs/before-rotation": "wrong-data",
        "nesting/baseline": "refused",
        "damage/bad-index-checksum-at-end": "accepted",
        "damage/short-chunk-bare": "accepted",
        "fill/int64-highest": "wrong-data",
        "fill/float32-bits": "wrong-data",
    },
    "z5py": {
        "index/at-start": "refused",
        "index/baseline": "refused",
        "codecs/before-rotation": "wrong-data",
        "types/uint16-big-endian": "wrong-data",
        "clipping/chunk-larger-than-shard": "crash",
        "metadata/chunk-length-zero": "crash",
    },
    "reference": {},
}


@pytest.fixture(scope="module")
def report_of(corpus):
    reports = {}

    def get(name):
        if name not in reports:
            cases = list(corpus.values())
            reports[name] = run(
                [of_peer(name, Timeouts(120, 120))], cases, cases, Options(jobs=2)
            ).report
        return reports[name]

    return get


def check_peer(report, name):
    check_against("report", report.to_json(), name)
    (one,) = report.implementations
    assert report.complete and one.warnings == []
    assert [result.case for result in one.results if result.status in ("must", "should")] == []
    reasons = {result.case: result.reason for result in one.results}
    assert {case: reasons[case] for case in FAULTS[name]} == FAULTS[name]


def test_the_default_peers_fail_only_as_known_and_confirm_the_corpus(report_of, corpus):
    confirmed = set()
    for name in ("zarr-python", "tensorstore"):
        check_peer(report_of(name), name)
        results = report_of(name).implementations[0].results
        confirmed |= {r.case for r in results if r.outcome == "pass" and r.expectation == "values"}
    left = {
        case.id
        for case in corpus.values()
        if case.versions["1.0"].valid and case.versions["1.0"].expectation == "values"
    } - confirmed
    if sys.version_info >= (3, 12):
        assert left == set()
    else:  # zarr 3.1 has no rectilinear grids, and fails some writes that only it could take.
        assert all({"grid:rectilinear", "write"} & set(corpus[name].tags) for name in left)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        pytest.param("zarr-python-fused", marks=NEW_PYTHON),
        "zarrs",
        "zarrs-python",
        "zarrita",
        "z5py",
        "reference",
    ],
)
def test_the_optional_peers_fail_only_as_known(report_of, name):
    check_peer(report_of(name), name)


@pytest.mark.parametrize("peer", [ZarrPython, Tensorstore])
def test_peers_decode_clipped_chunks_that_are_cut_out_of_their_shards(corpus, tmp_path, peer):
    library, decoded = peer(), []

    class CutOut(Plain):
        def gather(self, blob, codecs, shape, coordinates):
            if blob is None or self.chain(codecs)[1][0] == "sharding_indexed":
                return super().gather(blob, codecs, shape, coordinates)
            folder = Path(tempfile.mkdtemp(dir=tmp_path))
            (folder / "zarr.json").write_text(
                json.dumps(array(shape, shape, *codecs, data_type=self.document["data_type"]))
            )
            self.store(folder, "/".join(["c", *"0" * len(shape)]), blob.read())
            decoded.append(shape)
            whole = library.read(library.open(str(folder)), tuple(slice(0, n, 1) for n in shape))
            return np.asarray(whole)[tuple(coordinates.T)]

    lacks = set(library.identity.capabilities.lacks) - {"grid:rectilinear"}
    cases = [
        c
        for c in corpus.values()
        if "clipped" in c.tags and "damaged" not in c.tags and not lacks & set(c.needs)
    ]
    assert not_passed(CutOut(), cases, corpus) == {}
    assert len(decoded) > 100


def run_script(case, name, tmp_path):
    (tmp_path / "bug.py").write_text(standalone_script(case, name, "1.0"))
    return subprocess.run([sys.executable, "bug.py"], cwd=tmp_path, capture_output=True, text=True)


@pytest.mark.parametrize("name", ["zarr-python", "tensorstore"])
def test_a_standalone_script_passes_where_the_peer_does(corpus, tmp_path, name):
    assert "shardcheck" not in standalone_script(corpus["update/points-plain"], name, "1.0")
    for case in ("update/points-plain", "damage/cut-short-at-end"):
        assert run_script(corpus[case], name, tmp_path).returncode == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[NEW_PYTHON] * ("fused" in name)) for name in SCRIPTED]
)
def test_each_known_failure_repeats_against_the_peer_alone(report_of, corpus, tmp_path, name):
    (one,) = report_of(name).implementations
    # A script cannot audit bytes, so it shows those failures without detecting them.
    results = [
        r
        for r in one.results
        if r.known and r.reason != "invalid-output" and not {"http", "built-sparse"} & set(r.tags)
    ]
    for result in {r.known_because: r for r in reversed(results)}.values():
        ended = run_script(corpus[result.case], name, tmp_path)
        assert ended.returncode != 0, result.case
        assert not re.search("NameError|SyntaxError|ModuleNotFound", ended.stderr), ended.stderr


@pytest.mark.slow
@NEW_PYTHON
def test_each_published_finding_repeats_against_the_peer_alone(corpus, tmp_path):
    page = (Path(__file__).parents[3] / "docs" / "findings.md").read_text("utf-8")
    rows = re.findall(r"^\| ([a-z5-]+) \| .* \| `(\S+/\S+)` \|", page, re.MULTILINE)
    assert len(rows) > 20
    for name, case in rows:
        if name in SCRIPTED:
            ended = run_script(corpus[case], name, tmp_path)
            assert ended.returncode != 0 and "NameError" not in ended.stderr, (name, case)
