"""The loopback server, and what it counts."""

import http.client
from urllib.parse import urlsplit

import pytest

from running_in_process import results_of
from shardcheck.cases.case import Cost
from shardcheck.peers.reference_adapter import Reference
from shardcheck.runner.workspace import Workspace
from wrong_codecs import Plain


@pytest.mark.parametrize(
    ("method", "key", "wanted", "status", "body", "content_range"),
    [
        ("GET", "c/0", None, 200, b"0123456789", None),
        ("GET", "c/0", "2-4", 206, b"234", "bytes 2-4/10"),
        ("GET", "c/0", "7-", 206, b"789", "bytes 7-9/10"),
        ("GET", "c/0", "8-99", 206, b"89", "bytes 8-9/10"),
        ("GET", "c/0", "-3", 206, b"789", "bytes 7-9/10"),
        ("GET", "c/0", "-99", 206, b"0123456789", "bytes 0-9/10"),
        ("GET", "c/0", "10-12", 416, b"", "bytes */10"),
        ("GET", "c/0", "0-1,4-5", 200, b"0123456789", None),
        ("HEAD", "c/0", None, 200, b"", None),
        ("GET", "c/1", "-3", 404, b"", None),
    ],
)
def test_ranges(tmp_path, method, key, wanted, status, body, content_range):
    (tmp_path / "array" / "c").mkdir(parents=True)
    (tmp_path / "array" / "c" / "0").write_bytes(b"0123456789")
    with Workspace() as workspace:
        mount = workspace.mount("m", tmp_path)
        connection = http.client.HTTPConnection(urlsplit(mount.url).netloc)
        connection.request(
            method, f"/m/array/{key}", headers={"Range": f"bytes={wanted}"} if wanted else {}
        )
        reply = connection.getresponse()
        assert (reply.status, reply.read(), reply.getheader("Content-Range")) == (
            status,
            body,
            content_range,
        )
        connection.request("GET", "/m/../" + tmp_path.name)
        assert connection.getresponse().status == 404
        connection.close()
    assert mount.cost == Cost(1, len(body))


def test_the_least_cost_by_hand(corpus):
    # A 4x4 index and an 8x8 chunk of uint16; then two 2x2 indexes and that chunk.
    assert corpus["http/one-chunk-at-end"].requests[0].http == Cost(2, 260 + 128)
    assert corpus["http/one-chunk-nested"].requests[0].http == Cost(3, 68 + 68 + 128)


def test_the_reference_fetches_the_least_and_more_is_no_failure(corpus):
    cases = [c for c in corpus.values() if c.family == "http" and "damaged" not in c.tags]
    assert all(
        result.cost == result.least is not None for result in results_of(Reference(), cases, corpus)
    )
    (result,) = results_of(Plain(), cases[:1], corpus)
    assert (result.outcome, result.cost["requests"]) == ("pass", 3)
