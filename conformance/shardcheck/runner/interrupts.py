"""Ending in good order on Ctrl-C, SIGTERM or SIGHUP."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP")
_CLEAN_UP_SECONDS = 10


@contextmanager
def interruptible() -> Iterator[None]:
    """Raise KeyboardInterrupt for any of the signals, and then leave time to clean up."""
    quiet_until = 0.0

    def interrupt(number: int) -> None:
        nonlocal quiet_until
        if time.monotonic() >= quiet_until:
            quiet_until = time.monotonic() + _CLEAN_UP_SECONDS
            raise KeyboardInterrupt

    with _handling(interrupt):
        yield


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put an interrupt off until the block has ended, so that its files are written whole."""
    arrived: list[int] = []
    with _handling(arrived.append):
        yield
    if arrived:
        signal.raise_signal(arrived[0])


@contextmanager
def _handling(handler: Callable[[int], None]) -> Iterator[None]:
    before = {}
    if threading.current_thread() is threading.main_thread():  # No other may set a handler.
        for number in (getattr(signal, name) for name in _NAMES if hasattr(signal, name)):
            if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
                before[number] = signal.signal(number, lambda got, _: handler(got))
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)
