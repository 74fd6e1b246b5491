"""Show that the corpus fails old releases on their known bugs, and passes the fixes.

Installs each release into an environment of its own, so it needs Python 3.12 and PyPI.

    python scripts/environment.py scripts/old_releases.py [FOLDER_TO_KEEP_THEM_IN]
"""

import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from environment import ROOT, interpreter
from shardcheck.adapters.base import Timeouts
from shardcheck.adapters.implementations import of_command, of_peer
from shardcheck.cases.load import load_cases
from shardcheck.runner.engine import Options, run

# The package, the release that fails, a later one that passes, its issue, the bug, and a case.
BUGS = (
    ("zarr", "3.0.2", "3.0.3", 2816, "an integer beside a list", "selection/integer-then-list"),
    ("zarr", "3.1.5", "3.1.6", 3652, "part of a nested shard", "selection/ranges-nested"),
    ("zarr", "3.1.6", "3.2.0", 3751, "writing rank 0", "write/rank-0"),
    ("zarr", "3.3.0", "3.4.0", 2834, "writing by two lists", "update/lists-plain"),
    (
        "zarr",
        "3.4.0",
        "3.4.1",
        4480,
        "nested shapes that do not divide",
        "clipping/nested-inner-only-write",
    ),
    ("zarr", "3.4.0", "3.4.1", 4475, "a shard of no bytes", "damage/zero-bytes-at-end"),
    (
        "tensorstore",
        "0.1.84",
        "0.1.85",
        294,
        "a rotation before the shard",
        "write/rotation-before",
    ),
    ("acquire-zarr", "0.2.4", "0.8.1", 99, "a ragged last axis", "create/rank-3-ragged-last-axis"),
    (
        "acquire-zarr",
        "0.2.4",
        "0.8.1",
        158,
        "a last shard without its index",
        "create/rank-4-last-shard-part",
    ),
)


def outcome(folder: Path, package: str, version: str, case_id: str) -> str:
    """What one release makes of one case: pass, or its reason for failing."""
    home = folder / f"{package}-{version}"
    if not (home / "installed").exists():
        venv.create(home, clear=True)
        wanted = [f"{package}=={version}", "numpy"]
        if version.startswith("3.0."):
            wanted.append("numcodecs[crc32c]<0.16")
        pip = [sys.executable, "-m", "pip", "--python", str(interpreter(home))]
        subprocess.run([*pip, "install", "--quiet", "--no-compile", *wanted], check=True)
        (home / "installed").touch()
    cases = load_cases()
    implementation = of_peer(
        "zarr-python" if package == "zarr" else package, Timeouts(), str(interpreter(home))
    )
    if (package, version) == ("acquire-zarr", "0.2.4"):  # Its interface was another then.
        sources = ROOT / "conformance"
        script = ROOT / "scripts" / "early_acquire_zarr.py"
        argv = ["env", f"PYTHONPATH={sources}", str(interpreter(home)), str(script)]
        implementation = of_command(argv, Timeouts())
    (one,) = run(
        [implementation], [c for c in cases if c.id == case_id], cases, Options()
    ).report.implementations
    assert one.version == version
    return one.results[0].reason or one.results[0].outcome


def main(folder: Path) -> int:
    print("| Package | Bug | Case | Fails in | As | Passes in |\n|---|---|---|---|---|---|")
    status = 0
    for package, failing, fixed, issue, bug, case_id in BUGS:
        before, after = (outcome(folder, package, one, case_id) for one in (failing, fixed))
        status |= before in ("pass", "skipped") or after != "pass"
        passes = fixed if after == "pass" else f"**{fixed}: {after}**"
        print(f"| {package} | {bug} ({issue}) | `{case_id}` | {failing} | {before} | {passes} |")
    return status


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(sys.argv[1] if sys.argv[1:] else scratch)))
