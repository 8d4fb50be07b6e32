"""Caches that do not outlast the sessions that filled them."""

from collections.abc import Callable
from functools import lru_cache
from typing import ParamSpec, TypeVar, cast

P = ParamSpec("P")
T = TypeVar("T")

_clearers: list[Callable[[], None]] = []


def passing_cache(size: int | None) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """An `lru_cache` for a module's function, which is emptied when memory is given back."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        cached = lru_cache(size)(function)
        _clearers.append(cached.cache_clear)
        return cast(Callable[P, T], cached)

    return decorate


def clear_passing_caches() -> None:
    for clear in _clearers:
        clear()
