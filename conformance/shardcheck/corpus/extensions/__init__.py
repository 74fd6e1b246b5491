"""Opt-in data types and codecs. An adapter is sent only those that it lists as features."""

from shardcheck.corpus.extensions import codecs, data_types
from shardcheck.corpus.shared.family import Family

family = Family(
    "extensions", "2", definitions=[*data_types.family.definitions, *codecs.family.definitions]
)
