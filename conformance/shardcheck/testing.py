"""The corpus as tests in a project's own pytest suite. This module is public.

from shardcheck.testing import conformance_test

test_sharding = conformance_test(command="./my-adapter", known_failures="known.txt")
"""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pytest

from shardcheck.adapters.base import StartupError, Timeouts
from shardcheck.adapters.implementations import Implementation, of_command, of_library
from shardcheck.adapters.in_process import Functions
from shardcheck.cases.case import Case
from shardcheck.cases.filters import Filter
from shardcheck.cases.load import load_cases
from shardcheck.errors import ShardcheckError
from shardcheck.protocol.data import Values
from shardcheck.protocol.identity import Capabilities, Identity
from shardcheck.protocol.selections import Points, Selection
from shardcheck.reports.terminal import failure_lines
from shardcheck.results.known_failures import read_known_failures
from shardcheck.results.report import Result
from shardcheck.runner.judge import Trial
from shardcheck.runner.pool import Pool
from shardcheck.runner.score import Scorer
from shardcheck.runner.workspace import Workspace
from shardcheck.text import one_line, printable
from shardref.core.versions import RELEASED, version_named

__all__ = ["Points", "conformance_test"]


def conformance_test(
    *,
    command: str | Sequence[str] | None = None,
    read: Callable[[str, Selection], Any] | None = None,
    write: Callable[[str, Selection, Values], None] | None = None,
    spec: str | None = None,
    features: Iterable[str] = (),
    lacks: Iterable[str] = (),
    version: str = "0",
    known_failures: str | os.PathLike[str] | None = None,
    strict: bool = False,
    patterns: Sequence[str] = (),
    corpus: str | os.PathLike[str] | None = None,
    as_of: int | str | None = None,
    timeout: float = 30,
) -> Callable[..., None]:
    """A test function with one parameter for each case. Assign it to a name that starts with test_.

    Give an adapter's `command`, or else `read(path, selection)` and perhaps
    `write(path, selection, values)`, which `features`, `lacks` and `version` then describe.
    """
    if (command is None) == (read is None):
        raise ShardcheckError("conformance_test needs either command= or read=")
    if read:
        declared = (*features, *["write"] * bool(write))
        capabilities = Capabilities(version_named(spec or RELEASED).name, declared, tuple(lacks))
        implementation = of_library(
            Functions(Identity("functions", version, capabilities), read, write)
        )
    else:
        implementation = of_command(command or (), Timeouts(timeout))
    if known_failures:
        implementation = replace(implementation, known=read_known_failures(Path(known_failures)))
    cases = load_cases(corpus)
    chosen = Filter(patterns, as_of=None if as_of is None else int(as_of)).apply(cases)
    session = _Session(implementation, spec, {case.id: case for case in cases}, chosen)

    @pytest.mark.parametrize("case", chosen, ids=[case.id for case in chosen])
    def test(case: Case, _shardcheck_cleanup: ExitStack) -> None:
        result = session.result(case, _shardcheck_cleanup)
        if result.outcome == "skipped":
            pytest.skip(one_line(result.detail))
        if result.outcome == "pass":
            if stale := session.stale_entry(case, _shardcheck_cleanup):
                pytest.fail(
                    f"[XPASS(strict)] this known failure no longer fails: {stale}", pytrace=False
                )
        elif result.known or (result.level == "should" and not strict):
            pytest.xfail(one_line(result.known_because or f"should: {result.reason}"))
        else:
            pytest.fail(printable("\n".join(failure_lines(result))), pytrace=False)

    return test


@dataclass
class _Session:
    """Runs each case at most once, when some test first needs it."""

    implementation: Implementation
    spec: str | None
    corpus: dict[str, Case]
    chosen: list[Case]
    _started: tuple[Pool, Scorer] | StartupError | None = None
    _trials: dict[str, Trial] = field(default_factory=dict)

    def result(self, case: Case, cleanup: ExitStack) -> Result:
        pool, scorer = self._start(cleanup)
        for one in scorer.plan(case):
            if one.id not in self._trials:
                self._trials[one.id] = pool.examine(one, one.versions[scorer.spec].expectation)
        return scorer.result(case, self._trials)

    def stale_entry(self, case: Case, cleanup: ExitStack) -> str | None:
        """A tag may name cases that pass, so it is stale only if none of its cases fails."""
        for entry in self._start(cleanup)[1].entries:
            if entry.matches(case.id, case.tags):
                results = (
                    self.result(one, cleanup)
                    for one in self.chosen
                    if entry.matches(one.id, one.tags)
                )
                if not any(entry.excuses(one.case, one.tags, one.reason) for one in results):
                    return f"{self.implementation.known.source}, line {entry.line}: {entry.text}"
        return None

    def _start(self, cleanup: ExitStack) -> tuple[Pool, Scorer]:
        if self._started is None:
            pool = cleanup.enter_context(
                Pool(self.implementation, cleanup.enter_context(Workspace()))
            )
            cleanup.callback(pool.close)
            try:
                pool.warm_up()
                spec = self.spec or pool.identity.capabilities.spec
                self._started = pool, Scorer(self.implementation, pool.identity, spec, self.corpus)
            except StartupError as error:  # Remembered, or every test would wait for it anew.
                self._started = error
        if isinstance(self._started, StartupError):
            pytest.fail(printable(str(self._started)), pytrace=False)
        return self._started
