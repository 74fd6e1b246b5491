"""Progress on standard error: a bar on a terminal, and at most an occasional line in a log."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from shardcheck.text import one_line


@contextmanager
def progress_bar(log_every: float = math.inf) -> Iterator[Callable[[str, int, int | None], None]]:
    """A function to call with a label, how much is done, and how much there is if that is known."""
    logged = time.monotonic()

    def log(label: str, done: int, total: int | None) -> None:
        nonlocal logged
        if time.monotonic() - logged >= log_every:
            logged = time.monotonic()
            print(one_line(f"{label}: {done} of {total} done"), file=sys.stderr, flush=True)

    if not sys.stderr.isatty():
        yield log
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
    )
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("starting", total=None)
        yield lambda label, done, total: bar.update(
            task, description=one_line(label), completed=done, total=total
        )
