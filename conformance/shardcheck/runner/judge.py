"""The verdict on one case. Nothing else in the suite decides what passes."""

from dataclasses import dataclass, replace
from pathlib import Path

from shardcheck.adapters.base import Adapter, AdapterError, LateError, Reply
from shardcheck.audit.arrays import array_faults
from shardcheck.cases.case import Block, Case, Cost, Request
from shardcheck.protocol.data import to_bytes
from shardcheck.protocol.selections import Points, arguments, describe, elements, numpy_index
from shardcheck.results.report import Failure
from shardcheck.runner.mismatch import wrong_data
from shardcheck.runner.workspace import CaseFolder, Snapshot, Workspace
from shardref import ShardrefError, open_array, parse_metadata

_SLACK_BYTES = 2**20


@dataclass
class Trial:
    """What an adapter made of a case."""

    failure: Failure | None
    stderr: str = ""
    cost: Cost | None = None
    store: Snapshot | None = None
    """The array as the adapter left it."""
    kept: Path | None = None
    is_spent: bool = False
    """The adapter has to be started afresh."""
    may_be_late: bool = False
    refusal: str = ""
    """The first error that it answered, where values would also have passed."""


def examine(case: Case, expectation: str, adapter: Adapter, workspace: Workspace) -> Trial:
    """Run a case. Raises LateError, before any verdict, if the last case's fault shows now."""
    adapter.begin()
    may_be_late = False
    with workspace.case_folder(case.store) as files:
        judge = _Judge(case, adapter, files)
        try:
            failure = judge.verdict(expectation)
        except LateError:
            raise
        except AdapterError as error:
            failure, may_be_late = Failure(error.reason, error.detail), error.may_be_late
        trial = Trial(failure, cost=files.cost, store=files.state, may_be_late=may_be_late)
        trial.refusal = files.scrub(judge.refusal)
        trial.kept = files.folder if workspace.keep else None
        if failure:
            trial.failure = replace(failure, detail=files.scrub(failure.detail))
            trial.stderr = files.scrub(adapter.stderr())
            trial.is_spent = judge.has_died or failure.reason in ("crash", "timeout", "protocol")
            if trial.is_spent:  # Before its files go, or it might write more of them.
                adapter.kill()
        return trial


@dataclass(frozen=True)
class _Answer:
    reply: Reply
    data: bytes
    changes: list[str]


@dataclass
class _Judge:
    case: Case
    adapter: Adapter
    files: CaseFolder
    has_died: bool = False
    refusal: str = ""

    def verdict(self, expectation: str) -> Failure | None:
        if expectation == "refusal":
            return self._refusal(self.case.requests[0])
        for request in self.case.requests:
            answer = self._ask(request)
            if answer.reply.status == "error":
                self.refusal = (
                    self.refusal or f"{_name(request)} was refused: {answer.reply.message}"
                )
            if request.op == "read" and answer.changes:
                return _altered(request, answer)
            if answer.reply.status == "ok":
                if failure := self._check(request, answer):
                    return failure
            elif expectation != "either":
                return Failure("refused", self.refusal)
            elif request.after:
                # The model is now ahead of the store, so no later request can be judged.
                if not answer.changes or "damaged" in self.case.tags:
                    return None
                return self._check_store(request, request.after, answer.changes, was_refused=True)
        return None

    def _refusal(self, request: Request) -> Failure | None:
        answer = self._ask(request, needs_file=False)
        if answer.reply.status == "error":
            return _altered(request, answer) if answer.changes else None
        detail = f"{_name(request)} was answered ok, but should have been refused."
        harm = self._harm(request, answer)
        if harm is None:
            return Failure("accepted", detail)
        return Failure("accepted", f"{detail}\n{harm.detail}", True, harm.picture)

    def _harm(self, request: Request, answer: _Answer) -> Failure | None:
        """Whether accepting also cost data. This explains a verdict, and never changes it."""
        if request.after is None:
            if not answer.data or answer.data == request.block.data:
                return None
            return wrong_data(
                "It gave", request.block, self.case.data_type, answer.data, store=None
            )
        try:
            back = self._ask(Request("read", request.after))
        except AdapterError:
            self.has_died = True
            return None
        if back.reply.status == "ok" and back.data != request.after.data:
            lead = "Data is lost: reading it back gave"
            return wrong_data(lead, request.after, self.case.data_type, back.data, store=None)
        is_valid_later = any(verdict.valid for verdict in self.case.versions.values())
        return self._check_store(request, request.after, answer.changes) if is_valid_later else None

    def _ask(self, request: Request, needs_file: bool = True) -> _Answer:
        with self.files.message(request) as (message, file):
            reply, data = self.adapter.ask(message), b""
            if reply.status == "crash":
                raise AdapterError("crash", f"{_name(request)} crashed: {reply.message}")
            if reply.status == "ok" and request.op == "read":
                try:
                    if not file.is_file():
                        raise OSError
                    with file.open("rb") as opened:  # Enough to explain, however huge it is.
                        data = opened.read(2 * len(request.block.data) + _SLACK_BYTES)
                except OSError:
                    if needs_file:
                        problem = f'{_name(request)} was answered ok, but made no "data" file'
                        raise AdapterError("protocol", problem) from None
        return _Answer(reply, data, self.files.changes())

    def _check(self, request: Request, answer: _Answer) -> Failure | None:
        if request.after:
            return self._check_store(request, request.after, answer.changes)
        if answer.data == request.block.data:
            return None
        if len(answer.data) >= 2 * len(request.block.data) + _SLACK_BYTES:
            detail = f"{_name(request)} gave a huge file for {len(request.block.data)} bytes"
            return Failure("wrong-data", detail, wrong_values=True)
        return self._wrong(f"{_name(request)} gave", request.block, answer.data)

    def _check_store(
        self, request: Request, after: Block, changes: list[str], was_refused: bool = False
    ) -> Failure | None:
        """What a refused write selected may be old or new. All else has to be as expected."""
        lead = f"{_name(request)} {'was refused, but left' if was_refused else 'left'}"
        try:
            array = open_array(self.files.store, threads=1)
            if "zarr.json" in changes and array.metadata != parse_metadata(self.case.document):
                return Failure("invalid-output", f"{lead} a zarr.json that means something else")
            # Any damage that the case began with shows when the values are read.
            if faults := array_faults(array.store, array.metadata, changes):
                more = f" ({len(faults) - 1} more faults)" if len(faults) > 1 else ""
                return Failure("invalid-output", f"{lead} an invalid store: {faults[0]}{more}")
            values = array.read(**arguments(after.selection))
        except ShardrefError as error:
            return Failure("invalid-output", f"{lead} an unreadable store: {error}")
        if was_refused and not isinstance(after.selection, Points):
            origin = tuple(elements(entry)[0] for entry in after.selection)
            selected = numpy_index(request.block.selection, origin)
            values[selected] = after.values(self.case.data_type)[selected]
        if (stored := to_bytes(values)) == after.data:
            return None
        return self._wrong(f"{lead} the array with", after, stored)

    def _wrong(self, lead: str, block: Block, actual: bytes) -> Failure:
        return wrong_data(lead, block, self.case.data_type, actual, self.files.store)


def _name(request: Request) -> str:
    return f"The {request.op} of {describe(request.block.selection)}"


def _altered(request: Request, answer: _Answer) -> Failure:
    kind = "was refused, but" if answer.reply.status == "error" else "should change nothing, but"
    return Failure(
        "invalid-output", f"{_name(request)} {kind} altered {', '.join(answer.changes[:5])}"
    )
