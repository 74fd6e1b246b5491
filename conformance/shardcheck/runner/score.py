"""From trials to results: skips, twins and known failures."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property

from shardcheck.adapters.implementations import Implementation
from shardcheck.cases.case import Case
from shardcheck.protocol.identity import Identity
from shardcheck.results.known_failures import Entry, excuse
from shardcheck.results.report import Result
from shardcheck.runner.judge import Trial


@dataclass(frozen=True)
class Scorer:
    """Holds one implementation to one version of the specification."""

    implementation: Implementation
    identity: Identity
    spec: str
    corpus: Mapping[str, Case]
    repeat_arguments: tuple[str, ...] = ()

    @cached_property
    def entries(self) -> list[Entry]:
        """The known failures that speak of it."""
        return self.implementation.known.of(self.identity)

    def why_skipped(self, case: Case) -> str | None:
        """Why a case cannot be sent at all."""
        if self.spec not in case.versions:
            return f"the case says nothing of version {self.spec}"
        missing = self.identity.capabilities.missing(case.needs)
        return f"needs {', '.join(missing)}" if missing else None

    def plan(self, case: Case) -> list[Case]:
        """What has to be tried for a case's result: nothing, itself, or its twin and itself."""
        if self.why_skipped(case):
            return []
        twin = self.corpus.get(case.versions[self.spec].twin or "")
        return [twin, case] if twin and not self.why_skipped(twin) else [case]

    def result(self, case: Case, trials: Mapping[str, Trial]) -> Result:
        """The result of a case that was tried or skipped."""
        verdict = case.versions.get(self.spec) or next(iter(case.versions.values()))
        result = Result(case.id, list(case.clauses), verdict.level, "pass", purpose=case.purpose)
        result = replace(result, tags=list(case.tags), expectation=verdict.expectation)
        if why := self.why_skipped(case):
            return replace(result, outcome="skipped", detail=why)
        trial = trials[case.id]
        if trial.failure:
            return self._failed(result, case, trial)
        if verdict.twin and (verdict.twin not in trials or trials[verdict.twin].failure):
            how = "failed" if verdict.twin in trials else "was not run"
            detail = f"it was refused, but that proves nothing: its twin {verdict.twin} {how}"
            return replace(result, outcome="skipped", detail=detail)
        costs = [request.http for request in case.requests if request.http]
        if costs and trial.cost and verdict.expectation == "values":
            least = {
                "requests": sum(c.requests for c in costs),
                "bytes": sum(c.bytes for c in costs),
            }
            return replace(result, cost=asdict(trial.cost), least=least)
        return replace(result, detail=trial.refusal)

    def stale(self, results: Sequence[Result]) -> list[Entry]:
        """Entries whose cases ran, none of which failed in that way."""
        ran = [result for result in results if result.outcome != "skipped"]
        return [
            entry
            for entry in self.entries
            if any(entry.matches(result.case, result.tags) for result in ran)
            and not any(entry.excuses(result.case, result.tags, result.reason) for result in ran)
        ]

    def unmatched(self) -> list[Entry]:
        """Entries that name no case at all, which is most often a typing mistake."""
        cases = self.corpus.values()
        return [e for e in self.entries if not any(e.matches(case.id, case.tags) for case in cases)]

    def saw_all_of(self, entry: Entry, results: Sequence[Result]) -> bool:
        """Whether no case that an entry names was left out of the run."""
        reported = {result.case for result in results}
        left_out = (case for case in self.corpus.values() if case.id not in reported)
        return not any(entry.matches(c.id, c.tags) and not self.why_skipped(c) for c in left_out)

    def _failed(self, result: Result, case: Case, trial: Trial) -> Result:
        assert trial.failure
        failure = trial.failure
        entry = excuse(self.entries, case.id, case.tags, failure.reason)
        command = ["shardcheck", "run", *self.implementation.arguments, *self.repeat_arguments]
        return replace(
            result,
            outcome="fail",
            reason=failure.reason,
            detail=failure.detail,
            known=entry is not None,
            known_because=entry.reason if entry else None,
            wrong_values=failure.wrong_values,
            stderr=trial.stderr or None,
            repeat=shlex.join([*command, "-k", case.id, "--keep"])
            if self.implementation.arguments
            else None,
            picture=failure.picture,
        )
