"""A state machine in which implementations take turns at one array."""

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from shardcheck.building.cases import Definition, assemble
from shardcheck.building.recipes import Read, Step
from shardcheck.building.stages import Stage
from shardcheck.fuzzing.arrays import EXAMPLE_ID, documents
from shardcheck.fuzzing.examples import stores
from shardcheck.fuzzing.requests import steps
from shardcheck.fuzzing.trials import REFERENCE, Table
from shardcheck.protocol.identity import Capabilities

_PURPOSE = "One turn at an array that several implementations updated in a random search."


class Relay(RuleBasedStateMachine):
    """Each turn starts from the bytes that the last one left, and is held to a NumPy model."""

    def __init__(self, table: Table, targets: list[Capabilities]) -> None:
        super().__init__()
        self._table, self._targets = table, targets
        self._writer = REFERENCE

    @initialize(data=st.data())
    def start(self, data: st.DataObject) -> None:
        """The reference writes the first state, in any layout."""
        target = data.draw(st.sampled_from(self._targets))
        # Raw types may be refused outright, which would end the relay.
        target = Capabilities(target.spec, target.features, (*target.lacks, "dtype:raw"))
        recipe = data.draw(stores(data.draw(documents(target))))
        self._definition = Definition(EXAMPLE_ID, _PURPOSE, ("sharding.update-any-order",), recipe)
        self._stage = Stage.of(recipe)
        case = assemble(self._definition, self._stage, self._stage.take([Read()]))
        players = reversed(range(len(self._table.players)))
        self._able = [player for player in players if self._table.allows(player, case)]
        self._table.tally.relays += 1

    @rule(data=st.data())
    def take_turn(self, data: st.DataObject) -> None:
        """Someone reads and writes, under a path of their own."""
        player = data.draw(st.sampled_from(self._able))
        capabilities = self._table.players[player].identity.capabilities
        taken: list[Step] = data.draw(steps(self._stage.metadata.array.shape, capabilities, most=2))
        requests = self._stage.take(taken)
        left = self._table.turn(player, self._writer, self._definition, self._stage, requests)
        if left is not None and any(request.op == "write" for request in requests):
            self._stage.files, self._writer = left, player
