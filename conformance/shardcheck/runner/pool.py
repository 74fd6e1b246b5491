"""A subject's running adapters: lent to one case at a time, and replaced when they fail."""

import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from shardcheck.adapters.base import Adapter, LateError, StartupError
from shardcheck.adapters.implementations import Implementation
from shardcheck.cases.case import Case
from shardcheck.protocol.identity import Identity
from shardcheck.results.report import Failure
from shardcheck.runner.judge import Trial, examine
from shardcheck.runner.workspace import Workspace

_PATIENCE_SECONDS = 0.15


@dataclass
class _Worker:
    adapter: Adapter
    last: Trial | None = None
    last_job: tuple[Case, str] | None = None

    def blame_last(self, error: LateError | None) -> None:
        """A second answer can come after its case was judged, and still belongs to that case."""
        if error and self.last and not self.last.failure:
            self.last.failure = Failure(error.reason, error.detail)
            self.last.stderr = self.adapter.stderr()


class Pool:
    """Safe to use from several threads. It starts as many adapters as are in use at once."""

    def __init__(self, implementation: Implementation, workspace: Workspace) -> None:
        self.implementation, self._workspace = implementation, workspace
        self._idle: list[_Worker] = []
        self._started: list[Adapter] = []
        self._lock = threading.Lock()
        self._is_killed = False
        self.identity: Identity

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def warm_up(self) -> None:
        """Start one more adapter, and learn who it is."""
        worker = self._start()
        self.identity = worker.adapter.identity
        self._idle.append(worker)

    def examine(self, case: Case, expectation: str) -> Trial:
        """Run a case. The trial may still turn into a failure, until `close`."""
        with self._lock:
            worker = self._idle.pop() if self._idle else None
        while True:  # A new adapter has no last case to blame, so this ends.
            worker = worker or self._start()
            try:
                trial = examine(case, expectation, worker.adapter, self._workspace)
                if trial.may_be_late and worker.last_job:
                    self._retry_alone(*worker.last_job)
                break
            except LateError as error:
                worker.blame_last(error)
                self._discard(worker.adapter)
                worker = None
        if trial.is_spent:
            self._discard(worker.adapter)
        else:
            self._idle.append(_Worker(worker.adapter, trial, (case, expectation)))
        return trial

    def close(self) -> None:
        """Let the idle adapters exit."""
        workers, self._idle = self._idle, []
        closers = [
            threading.Thread(target=lambda w=w: w.blame_last(w.adapter.close()), daemon=True)
            for w in workers
        ]
        for closer in closers:
            closer.start()
        for closer, worker in zip(closers, workers, strict=True):
            closer.join()
            self._forget(worker.adapter)

    def kill(self) -> None:
        """End every adapter now, busy or not, and start no more."""
        with self._lock:
            self._is_killed = True
            adapters, self._started = self._started, []
        for adapter in adapters:
            adapter.kill()

    def _retry_alone(self, case: Case, expectation: str) -> None:
        """Raise LateError if a case makes a new adapter misbehave just after it has answered."""
        adapter = self._start().adapter
        try:
            if examine(case, expectation, adapter, self._workspace).is_spent:
                self._discard(adapter)
                return
            adapter.begin(_PATIENCE_SECONDS)
        except LateError:
            self._discard(adapter)
            raise
        self._idle.append(_Worker(adapter))

    def _start(self) -> _Worker:
        return _Worker(self.implementation.start(self._register))

    def _register(self, adapter: Adapter) -> None:
        with self._lock:
            if self._is_killed:
                raise StartupError("the run has ended")
            self._started.append(adapter)

    def _discard(self, adapter: Adapter) -> None:
        adapter.kill()
        self._forget(adapter)

    def _forget(self, adapter: Adapter) -> None:
        with self._lock, suppress(ValueError):
            self._started.remove(adapter)
