"""The reference behind an adapter that misbehaves on arrays with their index at the start.

    broken_adapter.py MODE [ARGUMENT]

A mode that starts with "always-" misbehaves on every array.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from shardcheck.peers.reference_adapter import Reference
from shardcheck.protocol.serving import Server

MISBEHAVIOURS = [
    # The mode, the reason that is reported for it, and words of the detail.
    ("exit", "crash", "exited with status 1"),
    ("abort", "crash", "signal"),
    ("caught-panic", "crash", "crashed"),
    ("close-output", "crash", "closed its standard output"),
    ("die-after", "crash", "after it had answered"),
    ("late-die-after", "crash", "after it had answered"),
    ("hang", "timeout", "--timeout"),
    ("endless-line", "protocol", "longer than"),
    ("log", "protocol", "logging to standard error"),
    ("not-utf8", "protocol", "UTF-8"),
    ("wrong-id", "protocol", '"id"'),
    ("bad-status", "protocol", "'fine'"),
    ("twice", "protocol", "more than one line"),
    ("late-twice", "protocol", "more than one line"),
    ("no-file", "protocol", 'no "data" file'),
    ("huge-file", "wrong-data", "huge file"),
    ("short-file", "wrong-data", "3 bytes"),
    ("swap-bytes", "wrong-data", "byte order"),
    ("alter", "invalid-output", "altered c/0/0"),
    ("refuse", "refused", "was refused"),
]
MODE, ARGUMENT = (*sys.argv[1:], "", "")[:2]
HOSTILE = "</script><img src=x onerror=\"document.title='owned'\">"
HOSTILE += " \x1b[31m[red] | `x` ]]> \0\ud800\n::error::boom"


def say(reply):
    print(json.dumps(reply), flush=True)


def misbehave(mode, request, answer):
    data, array = Path(request.get("data", os.devnull)), Path(request["array"])
    error = {"id": request["id"], "status": "error", "message": HOSTILE}
    match mode:
        case "exit":
            sys.exit("giving up")
        case "abort":
            os.abort()
        case "caught-panic":
            say({**error, "status": "crash"})
        case "hang":
            Path(ARGUMENT or os.devnull).write_text(str(os.getpid()))
            time.sleep(600)
        case "close-output":
            os.close(1)
            time.sleep(600)
        case "endless-line":
            while True:
                sys.stdout.write("x" * 2**16)
        case "log":
            print("reading", flush=True)
        case "wrong-id":
            say({**answer(), "id": 999})
        case "bad-status":
            say({**error, "status": "fine"})
        case "not-utf8":
            os.write(1, b'{"id": "\xff"}\n')
        case "refuse" | "hostile":
            print(HOSTILE.encode(errors="replace").decode(), file=sys.stderr, flush=True)
            say(error)
        case "unsupported":
            say({**error, "unsupported": True})
        case "fail-once":
            is_first = not Path(ARGUMENT).exists()
            Path(ARGUMENT).touch()
            say(error if is_first else answer())
        case "no-file":
            say({"id": request["id"], "status": "ok"})
        case "child-holds-pipes":
            child = subprocess.Popen(
                [sys.executable, "-c", "import time; time.sleep(600)"], start_new_session=True
            )
            Path(ARGUMENT).write_text(str(child.pid))
            os._exit(3)
        case _:
            reply = answer()
            spoil(mode, data, array)
            say(reply)
            afterwards(mode, reply)


def spoil(mode, data, array):
    match mode:
        case "huge-file":
            os.truncate(data, 2**36)
        case "short-file":
            os.truncate(data, 3)
        case "swap-bytes":
            content = data.read_bytes()
            data.write_bytes(bytes(content[place ^ 1] for place in range(len(content))))
        case "shift":
            data.write_bytes(data.read_bytes()[2:] + data.read_bytes()[:2])
        case "alter":
            # The fuzzer draws arrays of any rank and key encoding, so no key is sure to exist.
            files = (path for path in array.rglob("*") if path.is_file())
            for shard in sorted(path for path in files if path.name != "zarr.json")[:1]:
                shard.write_bytes(b"oops")
        case "flood":
            sys.stderr.write("noise\n" * 2**22)
        case "leave-child":
            child = subprocess.Popen(
                [sys.executable, "-c", "import time; time.sleep(600)"], start_new_session=True
            )
            Path(ARGUMENT).write_text(str(child.pid))


def afterwards(mode, reply):
    if mode.startswith("late-"):
        time.sleep(0.05)
    if mode.endswith("twice"):
        say(reply)
    if mode.endswith("die-after"):
        os._exit(4)


def main():
    server = Server(Reference())
    if MODE == "mute":
        time.sleep(600)
    for line in sys.stdin:
        request = json.loads(line)
        if MODE == "record":
            with Path(ARGUMENT).open("a") as log:
                log.write(line)
        if request["op"] == "hello":
            changes = (
                json.loads(ARGUMENT)
                if MODE == "hello"
                else {"name": HOSTILE}
                if MODE == "hostile"
                else {}
            )
            print(
                json.dumps({**server.answer(request), **changes}),
                end="\r\n",
                flush=MODE != "no-flush",
            )
            time.sleep(600 * (MODE == "stop-reading"))
        elif MODE.startswith("always-") or (
            MODE not in ("hello", "record")
            and '"start"' in Path(request["array"], "zarr.json").read_text()
        ):
            misbehave(
                MODE.removeprefix("always-"),
                request,
                lambda request=request: server.answer(request),
            )
        else:
            say(server.answer(request))


if __name__ == "__main__":
    main()
