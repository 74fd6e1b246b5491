"""What changes between two versions: in the clauses, in the cases, and for stored data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from shardcheck.adapters.in_process import InProcessAdapter
from shardcheck.cases.case import Case
from shardcheck.cases.stores import CaseStore
from shardcheck.errors import ShardcheckError
from shardcheck.ledger.clauses import Clause, clauses
from shardcheck.peers.reference_adapter import Reference
from shardcheck.protocol.selections import arguments
from shardcheck.runner.judge import Trial, examine
from shardcheck.runner.workspace import Workspace
from shardref import MemoryStore, ShardrefError, open_array


@dataclass(frozen=True)
class Difference:
    """From an old version to a new one."""

    dropped: list[Clause]
    added: list[Clause]
    changed: list[Case]
    """The cases whose expectation differs."""
    newly_valid: list[Case]
    kept: int
    """How many cases that are valid under the old version keep their bytes and values."""
    broken: dict[str, str]
    """What happens to each of the others, by its id."""


def difference(old: str, new: str, cases: Sequence[Case]) -> Difference:
    """Compare two versions by running the reference under both."""
    for version in (old, new):
        if not any(_is_valid(case, version) for case in cases):
            raise ShardcheckError(
                f"the corpus has no case that is valid under version {version}, so nothing can be"
                " compared. If that version is new, run `shardcheck generate fixtures` first"
            )
    valid = [case for case in cases if _is_valid(case, old)]
    with Workspace() as workspace:
        broken = {case.id: loss for case in valid if (loss := _loss(case, old, new, workspace))}
    both = [case for case in cases if {old, new} <= set(case.versions)]
    return Difference(
        dropped=[c for c in clauses().values() if old in c.versions and new not in c.versions],
        added=[c for c in clauses().values() if new in c.versions and old not in c.versions],
        changed=[case for case in both if case.versions[old] != case.versions[new]],
        newly_valid=[case for case in cases if _is_valid(case, new) and not _is_valid(case, old)],
        kept=len(valid) - len(broken),
        broken=broken,
    )


def _is_valid(case: Case, version: str) -> bool:
    return version in case.versions and case.versions[version].valid


def _loss(case: Case, old: str, new: str, workspace: Workspace) -> str | None:
    """None if both versions give the same values from its bytes, and the same bytes from those."""
    before, after = (_trial(case, version, workspace) for version in (old, new))
    if failure := after.failure or before.failure:
        return "gives other values" if failure.wrong_values else "is refused"
    if _stored(before) != _stored(after) or _rewritten(case, old) != _rewritten(case, new):
        return "is written as other bytes"
    return None


def _trial(case: Case, version: str, workspace: Workspace) -> Trial:
    local = replace(case, requests=tuple(replace(request, http=None) for request in case.requests))
    return examine(local, "values", InProcessAdapter(Reference(version)), workspace)


def _stored(trial: Trial) -> dict[str, bytes]:
    return {key: data for key, data in (trial.store or {}).items() if isinstance(data, bytes)}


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
