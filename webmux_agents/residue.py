"""Small objects that outlive the work that made them.

CPython keeps small objects in arenas of 1 MiB, and returns only those that are wholly empty. So each object
that a busy hour leaves behind can hold a megabyte. Here they are made at start-up, or dropped afterwards.
All of it only fills or empties caches: where a Python works otherwise, it costs memory and nothing else.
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
from typing import Any

from webmux_agents.caches import clear_passing_caches

_RECYCLED_AWAITERS = 255
_CANCELLED_TIMERS_KEPT = 100
_TABLE_OWNERS = ("webmux", "asyncio", "selectors", "weakref")


class Residue:
    """Made at start-up, when the server's parts exist and hold nothing yet."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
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
        for table in self._tables:
            if not table:
                table.clear()  # It has kept the storage that it grew.
        self._recycle_early_awaiters()
        self._drop_cancelled_timers()
        # It holds the names that were looked up, and `match` makes new ones each time.
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()

    def _drop_cancelled_timers(self) -> None:
        """The loop sorts them out only when there are many."""
        for _ in range(_CANCELLED_TIMERS_KEPT + 1):
            self._loop.call_later(1, self.drop).cancel()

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
