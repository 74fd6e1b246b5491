"""A campaign: search in batches, then shrink one example of each distinct failure."""

import itertools
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from shardcheck.adapters.base import StartupError
from shardcheck.adapters.subjects import Subject, of_library
from shardcheck.fuzzing.batches import MOST_TIMEOUTS, Batch, repeatable
from shardcheck.fuzzing.trials import Sighting, Tally
from shardcheck.peers.reference_adapter import Reference
from shardcheck.protocol.identity import Identity
from shardcheck.running.engine import started
from shardcheck.running.pools import Pool

BATCH_SIZE = 50
"""Fixed, so that the examples do not depend on the number of jobs."""
_EXAMPLES_PER_RELAY = 10
_FINDINGS_PER_SIGNATURE = 3
_KEPT_PER_SIGNATURE = 50
_SHRINK_GRACE_SECONDS = 60
# What a shrunk example has because it is small, and not because of the fault.
_INCIDENTAL = {"read", "single-shard", "absent-shard", "dtype:uint16", "codec:crc32c"}


@dataclass(frozen=True)
class Plan:
    """How much to search. With both a count and a time, whichever runs out first ends it."""

    seed: int
    examples: int | None
    seconds: float | None = None
    jobs: int = 1
    shrink: bool = True
    stop_at_first: bool = False
    workdir: Path | None = None

    def batches(self) -> Iterator[Batch]:
        """The examples, with a relay for every ten of them."""
        for number in itertools.count():
            size = (
                BATCH_SIZE
                if self.examples is None
                else min(BATCH_SIZE, self.examples - number * BATCH_SIZE)
            )
            if size <= 0:
                return
            seed = self.seed * 2**32 + number
            yield Batch(seed, size, is_relay=False)
            yield Batch(seed, -(-size // _EXAMPLES_PER_RELAY), is_relay=True)


@dataclass
class Campaign:
    """What came of a plan. The first player is the reference."""

    subjects: list[Subject]
    identities: list[Identity] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally)
    findings: list[Sighting] = field(default_factory=list)
    failures: int = 0
    stopped: str | None = None


@dataclass
class _Leads:
    """The sightings of one signature, and the findings that they have come to so far."""

    sightings: list[tuple[Batch, Sighting]] = field(default_factory=list)
    findings: list[Sighting] = field(default_factory=list)


def fuzz(
    subjects: Sequence[Subject],
    plan: Plan,
    progress: Callable[[str, int, int | None], None] = lambda *_: None,
) -> Campaign:
    """Search. Ctrl-C ends it with what has been found, shrunk or not."""
    campaign, leads = Campaign([of_library(Reference()), *subjects]), dict[object, _Leads]()
    ended, deadline = threading.Event(), time.monotonic() + (plan.seconds or float("inf"))

    def is_over(grace: float = 0) -> bool:
        return ended.is_set() or time.monotonic() > deadline + grace

    with repeatable(), started(campaign.subjects, plan.jobs, plan.workdir) as (players, threads):
        campaign.identities = [pool.identity for pool in players]
        try:
            for batch, tally in _search(plan, players, threads, is_over):
                for sighting in tally.sightings:
                    kept = leads.setdefault(sighting.signature, _Leads()).sightings
                    kept += [(batch, sighting)] * (len(kept) < _KEPT_PER_SIGNATURE)
                campaign.failures += len(tally.sightings)
                tally.sightings.clear()
                campaign.tally.add(tally)
                progress("searching", campaign.tally.examples, plan.examples)
                if tally.timeouts >= MOST_TIMEOUTS:
                    campaign.stopped = "an adapter kept timing out"
                if campaign.stopped or (leads and plan.stop_at_first):
                    break
            if plan.shrink and not campaign.stopped:
                jobs = [
                    threads.submit(_settle, lead, players, lambda: is_over(_SHRINK_GRACE_SECONDS))
                    for lead in leads.values()
                ]
                for done, job in enumerate(jobs):
                    progress("shrinking", done, len(jobs))
                    job.result()
        except KeyboardInterrupt:
            campaign.stopped = "interrupted"
        except StartupError as error:
            campaign.stopped = f"an adapter could not be started again: {error}"
        finally:
            ended.set()
        campaign.findings = [
            found for lead in leads.values() for found in lead.findings or [lead.sightings[0][1]]
        ]
    return campaign


def _search(
    plan: Plan, players: Sequence[Pool], threads: ThreadPoolExecutor, is_over: Callable[[], bool]
) -> Iterator[tuple[Batch, Tally]]:
    running: deque[tuple[Batch, Future[Tally]]] = deque()
    batches = itertools.takewhile(lambda _: not is_over(), plan.batches())
    while True:
        for batch in itertools.islice(batches, 3 * plan.jobs - len(running)):
            running.append((batch, threads.submit(batch.search, players, is_over)))
        if not running:
            return
        batch, future = running.popleft()
        yield batch, future.result()


def _settle(lead: _Leads, players: Sequence[Pool], is_over: Callable[[], bool]) -> None:
    """Shrink the first sighting, then any that lacks the tags which the findings so far turn on."""
    causes: list[set[str]] = []

    def is_new(sighting: Sighting) -> bool:
        is_alike = sighting.signature == lead.sightings[0][1].signature
        return is_alike and not any(cause <= set(sighting.case.tags) for cause in causes)

    for batch, sighting in lead.sightings:
        if len(causes) < _FINDINGS_PER_SIGNATURE and is_new(sighting):
            shrunk = batch.shrink(players, sighting, is_new, is_over)
            lead.findings.append(shrunk)
            causes.append(set(shrunk.case.tags) & set(sighting.case.tags) - _INCIDENTAL)
