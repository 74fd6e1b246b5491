"""The pytest plugin. It is loaded wherever shardcheck is installed, so it imports little."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import pytest


@pytest.fixture
def make_shards(tmp_path: Path) -> Callable[..., Any]:
    """`shardcheck.make`, writing into this test's temporary folder."""
    from shardcheck.tools.make.api import make

    return partial(make, tmp_path / "shards")


@pytest.fixture(scope="session")
def _shardcheck_cleanup() -> Iterator[ExitStack]:
    """Ends adapters with the session. Under pytest-xdist, each worker has its own."""
    with ExitStack() as stack:
        yield stack
