"""What changes between two versions: in the clauses, in the cases, and for implementations."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from shardcheck.adapters.in_process import InProcessAdapter
from shardcheck.cases.case import Case
from shardcheck.cases.stores import CaseStore
from shardcheck.ledger.clauses import Clause, clauses
from shardcheck.peers.reference_adapter import Reference
from shardcheck.protocol.selections import arguments
from shardcheck.results.report import ImplementationReport, Result
from shardcheck.runner.judge import examine
from shardcheck.runner.workspace import Workspace
from shardref import MemoryStore, ShardrefError, open_array

MISREADS = "misreads them silently"


@dataclass(frozen=True)
class Difference:
    """From an old version to a new one."""

    dropped: list[Clause]
    added: list[Clause]
    changed: list[Case]
    """Those whose expectation differs."""
    newly_valid: list[Case]
    kept: int
    """Cases valid under the old version whose bytes and values the new one keeps."""
    broken: list[str]


def difference(old: str, new: str, cases: Sequence[Case]) -> Difference:
    """Compare, running the reference under both versions."""
    cases = [case for case in cases if {old, new} <= set(case.versions)]
    valid = [case for case in cases if case.versions[old].valid]
    with Workspace() as workspace:
        broken = [case.id for case in valid if not _keeps(case, old, new, workspace)]
    return Difference(
        dropped=[c for c in clauses().values() if old in c.versions and new not in c.versions],
        added=[c for c in clauses().values() if new in c.versions and old not in c.versions],
        changed=[case for case in cases if case.versions[old] != case.versions[new]],
        newly_valid=[
            case for case in cases if case.versions[new].valid and not case.versions[old].valid
        ],
        kept=len(valid) - len(broken),
        broken=broken,
    )


def behaviour(one: ImplementationReport, newly_valid: Sequence[Case]) -> tuple[str, Counter[str]]:
    """What an implementation does with the newly valid arrays: the worst of it, and the counts."""
    # With no shard stored and nothing written, there is nothing to get right or wrong.
    telling = {case.id for case in newly_valid if len(case.store) > 1 or "write" in case.tags}
    counts = Counter(
        what for result in one.results if result.case in telling and (what := _what_it_does(result))
    )
    worst_first = (MISREADS, "crashes on them", "refuses them cleanly", "reads them rightly")
    found = [what for what in worst_first if counts[what]]
    if found == list(worst_first[2:]):
        return "refuses some, and reads the rest rightly", counts
    return (found[0] if found else "was not run on them"), counts


def _what_it_does(result: Result) -> str | None:
    if result.outcome == "skipped":
        return "refuses them cleanly" if " twin " in result.detail else None
    if result.reason in ("crash", "timeout", "protocol"):
        return "crashes on them"
    was_refused = result.expectation == "refusal" and result.reason != "accepted"
    if was_refused or result.reason == "refused":
        return "refuses them cleanly"
    return (
        MISREADS
        if result.wrong_values or result.reason in ("wrong-data", "invalid-output")
        else "reads them rightly"
    )


def _keeps(case: Case, old: str, new: str, workspace: Workspace) -> bool:
    """Both versions give the expected values from its bytes, and the same bytes from its values."""
    outcomes = []
    local = replace(case, requests=tuple(replace(request, http=None) for request in case.requests))
    for version in (old, new):
        trial = examine(local, "values", InProcessAdapter(Reference(version)), workspace)
        stored = {key: data for key, data in (trial.store or {}).items() if isinstance(data, bytes)}
        outcomes.append(None if trial.failure else (stored, _rewritten(case, version)))
    return outcomes[0] is not None and outcomes[0] == outcomes[1]


def _rewritten(case: Case, version: str) -> dict[str, bytes] | None:
    store, block = MemoryStore(), case.requests[0].block
    try:
        array = open_array(CaseStore(case.store), version=version, threads=1)
        replace(array, store=store).write(
            block.values(case.data_type), **arguments(block.selection)
        )
    except ShardrefError:
        return None
    return store.values
