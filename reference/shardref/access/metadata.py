"""Parsing metadata for use: the core's result, set up to write in a chosen layout."""

from dataclasses import replace

from shardref.access.layouts import COMPACT, Layout, with_layout
from shardref.core import metadata as core
from shardref.core.documents import Json
from shardref.core.limits import DEFAULT_LIMITS, Limits
from shardref.core.versions import Version


def parse_metadata(
    document: bytes | Json,
    version: str | Version | None = None,
    limits: Limits = DEFAULT_LIMITS,
    layout: Layout = COMPACT,
) -> core.Metadata:
    """Check a `zarr.json`, given as bytes or already parsed. Its codecs write with `layout`."""
    metadata = core.parse_metadata(document, version, limits)
    return replace(metadata, codecs=with_layout(metadata.codecs, layout))
