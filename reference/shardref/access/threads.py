"""Running independent jobs, such as shards, on threads."""

import itertools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

DEFAULT_THREADS = min(os.cpu_count() or 1, 4)


def map_on_threads(job: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """Like `map`, in order, and taking items only as there is room for them."""
    items = iter(items)
    first = list(itertools.islice(items, 2))
    if threads <= 1 or len(first) < 2:
        yield from map(job, itertools.chain(first, items))
        return
    pool = ThreadPoolExecutor(threads)
    running: deque[Future[R]] = deque()
    try:
        for item in itertools.chain(first, items):
            running.append(pool.submit(job, item))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
