"""The files of a checkout, as they are now or as they were at a git revision."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from shardcheck.errors import ShardcheckError

MOST_FILE_BYTES = 2**23


class UnreadableError(ShardcheckError):
    """A file of the checkout is missing, or may not be read."""


@dataclass(frozen=True)
class Checkout:
    """A folder whose content may come from anybody's pull request."""

    root: Path

    def read(self, path: str) -> bytes:
        """A file's bytes. Neither `..` nor a link can lead out of the checkout, or into `.git`."""
        root = self.root.resolve()
        try:
            file = (root / path).resolve()
            if not file.is_relative_to(root) or ".git" in file.relative_to(root).parts:
                raise UnreadableError(f"{path} is outside the checkout")
            if not file.is_file():
                raise UnreadableError(f"there is no file {path}")
            if file.stat().st_size > MOST_FILE_BYTES:
                raise UnreadableError(f"{path} has more than {MOST_FILE_BYTES:,} bytes")
            return file.read_bytes()
        except (OSError, RuntimeError, ValueError) as error:  # Such as a loop of links.
            raise UnreadableError(f"cannot read {path}: {error}") from None

    def paths(self, *suffixes: str) -> Iterator[str]:
        """Its files with these endings, apart from hidden folders and other projects inside it."""
        for folder, children, names in os.walk(self.root):
            children[:] = sorted(name for name in children if _is_part(Path(folder, name)))
            inside = Path(folder).relative_to(self.root)
            yield from sorted((inside / n).as_posix() for n in names if n.endswith(suffixes))

    @contextmanager
    def at_revision(self, revision: str) -> Iterator["Checkout"]:
        """A temporary copy of a revision. The working tree and its index are left alone."""
        prefix = self._git("rev-parse", "--show-prefix")
        try:
            commit = self._git(
                "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}"
            )
        except ShardcheckError:
            problem = f"there is no revision {revision!r} in {self.root}"
            if self._git("rev-parse", "--is-shallow-repository") == "true":
                problem += (
                    ", which is a shallow clone. Fetch that revision, run `git fetch --unshallow`,"
                    " or give actions/checkout a larger fetch-depth"
                )
            raise ShardcheckError(problem) from None
        with tempfile.TemporaryDirectory(prefix="shardcheck-") as folder:
            index = f"{folder}/index"
            self._git("read-tree", commit, GIT_INDEX_FILE=index)
            self._git("checkout-index", "--all", f"--prefix={folder}/files/", GIT_INDEX_FILE=index)
            yield Checkout(Path(folder, "files", prefix))

    def _git(self, *arguments: str, **environment: str) -> str:
        try:
            ended = subprocess.run(
                ["git", "-C", self.root, *arguments],
                env={**os.environ, **environment},
                capture_output=True,
            )
        except FileNotFoundError:
            raise ShardcheckError("--base needs git, which is not installed") from None
        if ended.returncode:
            problem = os.fsdecode(ended.stderr).strip()
            raise ShardcheckError(f"--base needs the git history of {self.root}: {problem}")
        return os.fsdecode(ended.stdout).strip()


def _is_part(folder: Path) -> bool:
    is_foreign = (folder / ".git").exists() or (folder / "pyvenv.cfg").exists()
    return not is_foreign and not folder.name.startswith(".")
