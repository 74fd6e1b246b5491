"""What the runner adds to an implementation's own time."""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from benchmarks.measuring import Row, medians, python, ratio
from shardcheck.cases.load import load_cases
from shardcheck.peers.zarr_adapter import ZarrPython
from shardcheck.runner.workspace import Workspace

_IN_ONE_PROCESS = """
import json, sys
from shardcheck.peers.zarr_adapter import ZarrPython
from shardcheck.protocol.serving import Server
server = Server(ZarrPython())
for request in json.load(open(sys.argv[1])):
    server.answer(request)
"""
_HEAVY = ("zarr", "tensorstore", "hypothesis", "numpy")


def whole_run(scratch: Path) -> Iterator[Row]:
    """The library's side has its stores laid out beforehand, and checks nothing."""
    capabilities, script = ZarrPython().identity.capabilities, scratch / "requests.json"
    cases = [case for case in load_cases() if not capabilities.missing(case.needs)]
    with ExitStack() as stack:

        def lay_out() -> None:
            stack.close()
            workspace, messages = stack.enter_context(Workspace(scratch, keep=True)), []
            for case in cases:
                copy = stack.enter_context(workspace.case_folder(case.store))
                for request in case.requests:
                    with copy.message(request) as (message, _):
                        messages.append({"id": 1, **message})
            script.write_text(json.dumps(messages))

        one, direct, two = medians(
            lambda: python("-m", "shardcheck", "run", "zarr-python", "-j", "1"),
            lambda: python("-c", _IN_ONE_PROCESS, script),
            lambda: python("-m", "shardcheck", "run", "zarr-python", "-j", "2"),
            before=lay_out,
        )
    yield ratio("`run zarr-python -j 1`, against the same calls in one process", one, direct, 1.5)
    yield ratio("`-j 2`, against `-j 1`", two, one, 0.85)


def help_imports(scratch: Path) -> Iterator[Row]:
    """What `--help` has loaded by the time it ends."""
    code = (
        "import sys\nfrom shardcheck.cli import main\nmain(['--help'], standalone_mode=False)\n"
        f"print([name for name in {_HEAVY} if name in sys.modules])"
    )
    loaded = python("-c", code).splitlines()[-1]
    (taken,) = medians(lambda: python("-m", "shardcheck", "--help"))
    result = "none" if loaded == "[]" else loaded
    yield Row(
        "`--help`: peers or Hypothesis loaded", f"{taken:.3f} s", "", result, "none", loaded == "[]"
    )
