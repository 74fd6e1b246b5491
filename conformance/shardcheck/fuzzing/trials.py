"""Putting generated examples before the implementations, and noting what is seen."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from shardcheck.building.cases import Definition, assemble
from shardcheck.building.recipes import Files, Read
from shardcheck.building.stages import Stage
from shardcheck.cases.model import Case, Request
from shardcheck.running.known import excuse
from shardcheck.running.pools import Pool
from shardcheck.running.results import Failure

REFERENCE = 0
"""The reference is always the first of the players."""


@dataclass(frozen=True)
class Sighting:
    """A failure that no known fault accounts for."""

    player: int
    definition: Definition
    case: Case
    level: str
    failure: Failure
    is_second_hand: bool
    """The store is as another player left it."""

    @property
    def signature(self) -> tuple[int, str, str, bool]:
        """What has to stay the same while it shrinks."""
        return self.player, self.level, self.failure.reason, self.failure.wrong_values


@dataclass
class Tally:
    """What a batch of examples reached."""

    examples: int = 0
    relays: int = 0
    timeouts: int = 0
    effort: int = 0
    """Trials, with those that cost an adapter its life weighing more. Unlike time, it repeats."""
    tags: Counter[str] = field(default_factory=Counter)
    pairs: Counter[tuple[int, int]] = field(default_factory=Counter)
    """Stores of one player's writing that another read."""
    known: Counter[tuple[int, str]] = field(default_factory=Counter)
    sightings: list[Sighting] = field(default_factory=list)

    def add(self, other: "Tally") -> None:
        """Take in another batch."""
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)


@dataclass
class Table:
    """The implementations, and a tally of how they fare."""

    players: Sequence[Pool]
    notice: Callable[[Sighting], None] = lambda _: None
    before_trial: Callable[[Tally], None] = lambda _: None
    only: frozenset[int] | None = None
    """While a failure shrinks, those that it takes to repeat it."""
    is_shrinking: bool = False
    tally: Tally = field(default_factory=Tally)

    def can_take(self, player: int, case: Case) -> bool:
        """Whether a player declares all that a case needs."""
        return not self.players[player].identity.capabilities.missing(case.needs)

    def allows(self, player: int, case: Case) -> bool:
        """Whether it can take a case, and the store is valid under its version."""
        return (
            self.can_take(player, case)
            and case.versions[self.players[player].identity.capabilities.spec].valid
        )

    def play(self, definition: Definition) -> None:
        """Every player meets the example, and what each one writes the others read."""
        stage = Stage.of(definition.recipe)
        requests = stage.take(definition.recipe.steps)
        if definition.recipe.fault:
            stage.spoil(definition.recipe.fault)
        case = assemble(definition, stage, requests)
        self.tally.examples += 1
        self.tally.tags.update(case.tags)
        present = [n for n in range(len(self.players)) if self.only is None or n in self.only]
        for player in (n for n in present if self.can_take(n, case)):
            left = self.attempt(player, definition, case)
            if left is None or "write" not in case.tags or not self.allows(player, case):
                continue
            written = replace(stage, files=left)
            check = assemble(definition, written, written.take([Read()]))
            # The judge has read it with the reference already.
            self.tally.pairs[player, REFERENCE] += player != REFERENCE
            for reader in present:
                if reader not in (player, REFERENCE) and self.allows(reader, check):
                    self.attempt(reader, definition, check, writer=player)

    def turn(
        self,
        player: int,
        writer: int,
        definition: Definition,
        stage: Stage,
        requests: list[Request],
    ) -> Files | None:
        """One player's turn at a shared array. The reference makes good a turn that fails."""
        case = assemble(definition, stage, requests)
        left = self.attempt(player, definition, case, writer)
        return (
            left
            if left is not None or player == REFERENCE
            else self.attempt(REFERENCE, definition, case, writer)
        )

    def attempt(
        self, player: int, definition: Definition, case: Case, writer: int | None = None
    ) -> Files | None:
        """One trial. Returns the store as it was left, if the trial passed."""
        self.before_trial(self.tally)
        pool = self.players[player]
        verdict = case.versions[pool.identity.capabilities.spec]
        trial = pool.examine(case, verdict.expectation)
        self.tally.effort += 1 + 15 * trial.is_spent
        if (author := writer or REFERENCE) != player and len(case.store) > 1:
            self.tally.pairs[author, player] += 1
        if not trial.failure:
            files: Files = {
                key: data for key, data in (trial.store or {}).items() if isinstance(data, bytes)
            }
            # Under `either`, a refused write would leave the model ahead of the store.
            return files if verdict.expectation == "values" else None
        if trial.failure.reason == "timeout":
            self.tally.effort += 300
            self.tally.timeouts += 1
        if entry := excuse(
            pool.subject.known.of(pool.identity), case.id, case.tags, trial.failure.reason
        ):
            self.tally.known[player, entry.reason] += 1
        else:
            sighting = Sighting(
                player, definition, case, verdict.level, trial.failure, writer is not None
            )
            self.tally.sightings.append(sighting)
            self.notice(sighting)
        return None
