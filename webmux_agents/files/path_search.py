"""Finding files by a part of their path."""

import asyncio
import heapq
import itertools
import re
from collections.abc import Iterator
from contextlib import suppress

from webmux_agents.errors import Refusal, bad_request
from webmux_agents.files import git, reading
from webmux_agents.jsontext import Json
from webmux_agents.slices import in_slices

MAX_QUERY_CHARACTERS = 200
MAX_RESULTS = 100
MAX_WALKED_ENTRIES = 100_000
BATCH = 200

_NEVER_WANTED = {f"*/{name}/" for name in (".git", "node_modules", "__pycache__", ".venv", ".cache")}


def _walked_files(root: str) -> tuple[list[str], bool]:
    paths: list[str] = []
    for visited, (directory, names) in enumerate(reading.walk(root, _NEVER_WANTED)):
        paths += [directory + name for name in names]
        if visited + len(paths) > MAX_WALKED_ENTRIES:
            return paths, False
    return paths, True


async def _all_files(root: str) -> tuple[list[str], bool]:
    """The files, and whether those are all."""
    if await asyncio.to_thread(git.find_worktree, root) == root:
        with suppress(Refusal):
            return await git.file_names(root), True
    return await asyncio.to_thread(_walked_files, root)


class _Pattern:
    def __init__(self, query: str) -> None:
        self._words = query.lower().split()
        # Each word's characters in order, with anything between; possessive, so the time is linear.
        self._loosely = re.compile(
            "".join(
                f"(?={''.join(f'[^{it}]*+{it}' for it in map(re.escape, word))})" for word in self._words
            ),
            re.IGNORECASE,
        )

    def ranked(self, paths: list[str]) -> Iterator[tuple[int, int, str]]:
        for path in filter(self._loosely.match, paths):
            lowered = path.lower()
            name = lowered.rpartition("/")[2]
            misses = sum(
                (not name.startswith(it)) + (it not in name) + (it not in lowered) for it in self._words
            )
            yield misses, len(path), path


async def find(root: str, query: str) -> Json:
    if not 0 < len(query.strip()) <= MAX_QUERY_CHARACTERS:
        raise bad_request(f"A query has 1 to {MAX_QUERY_CHARACTERS} characters")
    pattern = _Pattern(query)
    paths, complete = await _all_files(root)
    best: list[tuple[int, int, str]] = []
    async for start in in_slices(range(0, len(paths), BATCH)):
        if found := set(pattern.ranked(paths[start : start + BATCH])):  # A file in conflict is listed thrice.
            best = list(itertools.islice(heapq.merge(best, sorted(found)), MAX_RESULTS + 1))
    return {
        "paths": [path for _, _, path in best[:MAX_RESULTS]],
        "truncated": len(best) > MAX_RESULTS or not complete,
    }
