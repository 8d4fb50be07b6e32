"""Synchronous publish and subscribe."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, ParamSpec

P = ParamSpec("P")

logger = logging.getLogger(__name__)


class Listeners(Generic[P]):
    def __init__(self) -> None:
        # A tuple, so that a listener may add or remove listeners while it is being called.
        self._callbacks: tuple[Callable[P, object], ...] = ()

    def __len__(self) -> int:
        return len(self._callbacks)

    def add(self, callback: Callable[P, object]) -> None:
        self._callbacks += (callback,)

    def remove(self, callback: Callable[P, object]) -> None:
        self._callbacks = tuple(other for other in self._callbacks if other != callback)

    @contextmanager
    def listening(self, callback: Callable[P, object]) -> Iterator[None]:
        self.add(callback)
        try:
            yield
        finally:
            self.remove(callback)

    def emit(self, *args: P.args, **kwargs: P.kwargs) -> None:
        for callback in self._callbacks:
            try:
                callback(*args, **kwargs)
            except Exception:
                logger.exception("A listener failed; the others go on")
