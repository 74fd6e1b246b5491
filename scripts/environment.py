"""Run a Python module or script in the project's environment, making that on first use.

    python scripts/environment.py [--slow] -m shardcheck run

`--slow` also installs the optional peers, servers and browser driver that `.ci/run` needs.
Only the standard library is used here.
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def interpreter(folder: Path) -> Path:
    """The Python of the virtual environment in `folder`."""
    return folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def prepare(group: str) -> Path:
    """Bring the environment up to date with a lock file, and return its Python."""
    folder = ROOT / ".venv" / "py{}.{}".format(*sys.version_info)
    lock = ROOT / "scripts" / "locks" / f"{group}.txt"
    inputs = lock.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)
    wanted = hashlib.sha256(inputs).hexdigest()
    stamp, python = folder / f"{group}.stamp", interpreter(folder)
    if python.exists() and stamp.exists() and stamp.read_text() == wanted:
        return python
    print(f"Setting up {folder} (first use only) ...", file=sys.stderr)
    if not python.exists() or not any(folder.glob("*.stamp")):
        venv.create(folder, with_pip=True, clear=True, symlinks=os.name != "nt")
    install = [str(python), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*install, "--no-deps", "-r", str(lock)], check=True, stdout=sys.stderr)
    subprocess.run([*install, "--no-deps", "-e", str(ROOT)], check=True, stdout=sys.stderr)
    stamp.write_text(wanted)
    return python


def main(arguments: list[str]) -> int:
    slow = arguments[:1] == ["--slow"]
    if tuple(sys.version_info) < (3, 11):
        print("shardcheck needs Python 3.11 or later: name one in $PYTHON.", file=sys.stderr)
        return 2
    try:
        python = str(prepare("slow" if slow else "dev"))
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"Could not set up the environment: {error}", file=sys.stderr)
        return 2
    command = [python, *arguments[slow:]]
    if os.name == "nt":  # There, exec would hand the terminal back before the command ends.
        return subprocess.call(command)
    os.execv(python, command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
