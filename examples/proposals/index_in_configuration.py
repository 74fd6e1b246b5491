"""zarr-specs pull request 368: the shard index may be kept in the codec's configuration."""

import base64
from dataclasses import dataclass, replace

import numpy as np

from shardcheck.proposals import Clause, Family, Proposal, Read, metadata
from shardref import InvalidMetadataError, RequestError, UnsupportedError
from shardref.core.codecs.sharding import Sharding

CLAUSE = "sharding.predefined-index"


@dataclass(frozen=True)
class PredefinedSharding(Sharding):
    """Every shard has the same index, so a shard holds nothing but inner chunks."""

    predefined: bytes = b""  # The index, encoded with index_codecs.

    @classmethod
    def parse(cls, configuration, context):
        if configuration.get("index_location") != "configuration":
            return Sharding.parse(configuration, context)
        rest = {**configuration, "index_location": "end"}
        given = rest.pop("predefined_index", None)
        if isinstance(given, list) and rest.get("index_codecs") == []:
            rest["index_codecs"] = [metadata.LITTLE]  # To hold the pairs as bytes here.
        elif isinstance(given, list):
            raise UnsupportedError("this example takes pairs only with no index codecs", CLAUSE)
        codec = replace(super().parse(rest, context), index_location="configuration")
        try:
            if isinstance(given, list):
                if any(len(pair) != 2 or {*map(type, pair)} != {int} for pair in given):
                    raise ValueError("it has to hold pairs of integers")
                encoded = np.array(given, "<u8").tobytes()
            else:
                encoded = base64.b64decode(given, validate=True)
            if len(encoded) != Sharding.index_size(codec, context.largest.shape):
                raise ValueError("it needs one entry for each inner chunk")
        except (TypeError, ValueError, OverflowError) as error:
            raise InvalidMetadataError(f"predefined_index is invalid: {error}", CLAUSE) from None
        return replace(codec, predefined=encoded)

    def index_size(self, shard_shape):
        return 0

    def decode_index(self, data, shard_shape):
        return super().decode_index(self.predefined, shard_shape)

    def is_empty(self, values, inner):
        return False  # Only the index can say so.

    def join(self, chunks, shard_shape):
        """Put each chunk where the index says. The pull request lets a writer refuse all else."""
        entries = self.read_index(b"", shard_shape, 0).entries()
        if {p: e.nbytes for p, e in entries.items()} != {p: len(c) for p, c in chunks.items()}:
            raise RequestError("this write would need another predefined_index")
        shard = bytearray(max(map(sum, entries.values()), default=0))
        for position, (offset, nbytes) in entries.items():
            shard[offset : offset + nbytes] = bytes(chunks[position])
        return bytes(shard)


def array(index, *index_codecs):
    """Two shards, each with four inner chunks of 12 bytes."""
    codec = metadata.sharding([2, 3], index=index_codecs, at="configuration")
    codec["configuration"]["predefined_index"] = index
    return metadata.array([8, 6], [4, 6], codec)


ORDERED = [[0, 12], [12, 12], [24, 12], [36, 12]]
SCATTERED = [[50, 12], [3, 12], [36, 12], [20, 12]]
ENCODED = base64.b64encode(np.array(SCATTERED, ">u8").tobytes()).decode()
PART = (Read((slice(1, 5), slice(2, 4))),)

cases = Family("predefined")
cases.add("pairs", "The index is a JSON array of pairs.", CLAUSE, array(ORDERED))
cases.add("scattered", "Chunks lie out of order, with gaps.", CLAUSE, array(SCATTERED))
cases.add("base64", "The index is big-endian, in Base64.", CLAUSE, array(ENCODED, metadata.BIG))
cases.add("in-part", "A read takes part of each shard.", CLAUSE, array(SCATTERED), steps=PART)

SAYS = 'With index_location "configuration", predefined_index is the index of every shard.'
proposal = Proposal(
    "1.1-pr368",
    based_on="1.0",
    codecs={"sharding_indexed": PredefinedSharding},
    clauses=[Clause(CLAUSE, SAYS, "sharding", "Configuration parameters", "must")],
    cases=[cases],
)
