"""`shardcheck serve`: a failure over HTTP can be repeated after the run has ended."""

import itertools
import json
import signal
import socket
import subprocess
import sys
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from shardcheck.cases.stores import CaseStore

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@contextmanager
def serving(*arguments):
    """The lines that the command prints. Those of its log are added once it has stopped."""
    command = [sys.executable, "-m", "shardcheck", "serve", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            started = itertools.takewhile(lambda line: "Ctrl-C" not in line, process.stdout)
            yield (lines := [line.strip() for line in started])
        finally:
            process.send_signal(signal.SIGTERM)
        lines += process.stdout.read().splitlines()
    assert process.returncode == 0


def fetch(url, wanted):
    with DIRECT.open(urllib.request.Request(url, headers={"Range": wanted})) as reply:
        return reply.status, reply.read()


def test_it_serves_a_case_in_its_own_manner_and_logs_requests(corpus):
    shard = CaseStore(corpus["servers/suffix-ignored"].store).get("c/0", 0, 999).data
    with serving("servers/suffix-ignored") as lines:
        assert fetch(f"{lines[0]}/c/0", "bytes=-64") == (200, shard)
        assert fetch(f"{lines[0]}/c/0", "bytes=2-3") == (206, shard[2:4])
    assert lines[1] == "The server answers a suffix range with the whole file."
    assert lines[-1] == "GET /servers/suffix-ignored/array/c/0 bytes=2-3 -> 206, 2 bytes"


def test_a_kept_case_says_how_to_serve_it_at_the_address_that_it_names(cli):
    cli("run", "reference", "-k", "servers/ranges-ignored", "--keep", "--workdir", "work")
    (folder,) = (
        path.parent.resolve()
        for path in Path("work").glob("*/*/server.json")
        if "ranges-ignored" in path.read_text()
    )
    assert f"shardcheck serve {folder}" in (folder / "README.txt").read_text()
    request = json.loads((folder / "requests.jsonl").read_text().splitlines()[1])
    with serving(folder):
        status, body = fetch(f"{request['array']}/c/0", "bytes=2-3")
    assert (status, body) == (200, (folder / "group/array/c/0").read_bytes())


def test_a_port_in_use_and_an_unknown_case_are_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}" in cli("serve", "http/part-plain", "--port", port, status=2)
    assert "no case matches" in cli("serve", "no/such-case", status=2)
