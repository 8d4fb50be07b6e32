"""Small objects that outlive the work that made them.

CPython keeps small objects in arenas of 1 MiB, and returns only those that are wholly empty. So each object
that a busy hour leaves behind can hold a megabyte. Here they are made at start-up, or dropped afterwards.
"""

import asyncio
import codecs
import gc
import importlib
import os
import re
import struct
import sys
import threading
import traceback
from abc import ABCMeta
from contextlib import suppress
from functools import partial
from typing import Any, cast

from webmux_agents.caches import clear_passing_caches

_RECYCLED_AWAITERS = 255
_TABLE_OWNERS = ("webmux", "asyncio", "selectors", "weakref")


class Residue:
    """Made at start-up, when the server's parts exist and hold nothing yet."""

    def __init__(self) -> None:
        self._loop = cast(Any, asyncio.get_running_loop())
        self._early_timers = self._loop._scheduled
        self._never = self._loop.create_future()
        self._early_awaiters = self._awaiters()
        _use_for_the_first_time()
        classes = _all_classes()
        self._tables = _tables_of({kind for kind in classes if kind.__module__.startswith(_TABLE_OWNERS)})
        self._abstract_classes: list[Any] = [kind for kind in classes if type(kind) is ABCMeta]
        for kind in self._abstract_classes:  # Each makes one set for its first yes and one for its first no.
            with suppress(TypeError):
                issubclass(kind, kind)
                issubclass(Residue, kind)

    def drop(self) -> None:
        clear_passing_caches()
        re.purge()
        struct._clearcache()  # type: ignore[attr-defined]
        for kind in self._abstract_classes:
            kind._abc_caches_clear()
        for table in self._tables:  # Each keeps its grown storage when items leave.
            if isinstance(table, set):
                table.intersection_update(table)  # Rebuilds it in one step, which no thread can interrupt.
            elif not table:
                table.clear()
        self._recycle_early_awaiters()
        self._drop_cancelled_timers()
        # It holds the names that were looked up, and `match` makes new ones each time.
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()

    def _drop_cancelled_timers(self) -> None:
        """The loop does so only past a hundred of them, and into a new list. A sorted list is a heap."""
        self._early_timers[:] = sorted(timer for timer in self._loop._scheduled if not timer.cancelled())
        self._loop._scheduled, self._loop._timer_cancelled_count = self._early_timers, 0

    def _recycle_early_awaiters(self) -> None:
        """asyncio keeps the first awaiters that end for reuse. Offered the early ones, it frees the late."""
        late = self._awaiters()
        self._early_awaiters.clear()
        late.clear()
        self._early_awaiters += self._awaiters()

    def _awaiters(self) -> list[object]:
        return [self._never.__await__() for _ in range(_RECYCLED_AWAITERS)]


def _use_for_the_first_time() -> None:
    importlib.import_module("ptyprocess")
    codecs.lookup("idna")  # For a WebSocket's Host header.
    list(traceback.walk_stack(sys._getframe()))  # The loop's frames become objects.
    if sys.version_info < (3, 12):
        asyncio.get_child_watcher()
        # A built-in makes a tuple of its keywords when first called with one. `rmtree` calls those of `os`.
        for convert in ("".encode, b"".decode, bytearray().decode):
            convert(errors="strict")
        for call in (os.unlink, os.rmdir, os.stat, os.lstat, partial(os.open, flags=os.O_RDONLY)):
            with suppress(OSError):
                call("", dir_fd=None)
        with suppress(OSError), os.scandir("/") as entries:
            next(entries).is_dir(follow_symlinks=False)


def _all_classes() -> set[type]:
    found: set[type] = set()
    unvisited: list[type] = [object]
    while unvisited:
        if (kind := unvisited.pop()) not in found:
            found.add(kind)
            unvisited += type.__subclasses__(kind)
    return found


def _tables_of(kinds: set[type]) -> list[dict[Any, Any] | set[Any]]:
    owners = [it for it in gc.get_objects() if type(it) in kinds]
    parts = gc.get_referents(*owners, vars(threading))
    return [it for it in parts if type(it) is dict or type(it) is set]
