"""An implementation's running adapters: lent to one case at a time, and replaced when they fail."""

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


@dataclass
class _Worker:
    """An adapter, and the last case that it ran."""

    adapter: Adapter
    last: Trial | None = None
    last_job: tuple[Case, str] | None = None

    def conclude(self, error: LateError | None = None) -> None:
        """Make the last trial final. A fault that showed only after its answer belongs to it."""
        if error and self.last and not self.last.failure:
            self.last.failure = Failure(error.reason, error.detail)
            self.last.stderr = self.adapter.stderr()
        if self.last:
            self.last.is_final.set()


class Pool:
    """Safe to use from several threads. It starts as many adapters as are in use at once."""

    def __init__(self, implementation: Implementation, workspace: Workspace) -> None:
        self.implementation, self.workspace = implementation, workspace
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
        """Run a case. The trial may still turn into a failure, until `settle` or `close`."""
        with self._lock:
            worker = self._idle.pop() if self._idle else None
        while True:  # A new adapter has no last case to blame, so this ends.
            if trial := self._examine_on(worker or self._start(), case, expectation):
                return trial
            worker = None

    def settle(self, trial: Trial) -> Trial:
        """Make a trial's verdict final. An adapter proves sound by taking one more case."""
        with self._lock:
            worker = next((one for one in self._idle if one.last is trial), None)
            if worker:
                self._idle.remove(worker)
        if worker and worker.last_job and not trial.is_final.is_set():
            self._examine_on(worker, *worker.last_job)
        elif worker:
            self._idle.append(worker)
        trial.is_final.wait()  # Its adapter may be busy with a case of another thread.
        return trial

    def close(self) -> None:
        """Let the idle adapters exit."""
        workers, self._idle = self._idle, []
        closers = [
            threading.Thread(target=lambda w=w: w.conclude(w.adapter.close()), daemon=True)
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

    def _examine_on(self, worker: _Worker, case: Case, expectation: str) -> Trial | None:
        """The trial, or None if the adapter turned out to have failed over its last case."""
        late = None
        try:
            trial = examine(case, expectation, worker.adapter, self.workspace)
            if trial.may_be_late and worker.last_job:
                if worker.last_job[0] is case:  # It has just got through this very case.
                    raise _late(trial)
                self._retry_alone(*worker.last_job)
        except LateError as error:
            late = error
            self._discard(worker.adapter)
            return None
        finally:
            worker.conclude(late)
        if trial.is_spent or trial.failure or not worker.adapter.can_fail_late:
            trial.is_final.set()
        if trial.is_spent:
            self._discard(worker.adapter)
        else:
            self._idle.append(_Worker(worker.adapter, trial, (case, expectation)))
        return trial

    def _retry_alone(self, case: Case, expectation: str) -> None:
        """Raise LateError if a case makes a new adapter misbehave just after it has answered."""
        adapter = self._start().adapter
        try:
            trial = examine(case, expectation, adapter, self.workspace)
            if not trial.is_spent:
                trial = examine(case, expectation, adapter, self.workspace)
                if trial.may_be_late:
                    raise _late(trial)
        except LateError:
            self._discard(adapter)
            raise
        if trial.is_spent:
            self._discard(adapter)
        else:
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


def _late(repeat: Trial) -> LateError:
    """The fault of a case, seen at the start of its repeat."""
    assert repeat.failure
    if repeat.failure.reason == "crash":
        return LateError("crash", "the adapter exited after it had answered")
    return LateError(repeat.failure.reason, repeat.failure.detail)
