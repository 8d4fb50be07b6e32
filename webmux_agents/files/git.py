"""What Git knows of a worktree.

A repository may come from anywhere, and its config can name programs. So only commands that compare or print
stored content are used, with each way in which they start a program turned off.
"""

import asyncio
import itertools
import os
from collections.abc import AsyncGenerator, Iterator
from contextlib import suppress
from pathlib import Path

from webmux_agents.environment import TOKEN_VARIABLES
from webmux_agents.errors import Refusal, bad_request
from webmux_agents.files import reading
from webmux_agents.files.inotify import Inotify
from webmux_agents.files.watching import Watch
from webmux_agents.jsontext import Json

GIT_SECONDS = 30
MAX_OUTPUT_BYTES = 32 << 20
MAX_CHANGES = 5000
MAX_WATCHED_DIRECTORIES = 4000
REST_SECONDS = 0.25

_NO_PROGRAMS = ("-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null")
_ENVIRONMENT = {
    # A partial clone would fetch what it lacks, by a command of the repository's choice.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
    # The index stays as it is, and the agent's own Git never finds it locked.
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
}
_STATUSES = {"M": "modified", "T": "modified", "A": "added", "C": "added", "D": "deleted", "R": "renamed"}
_SUBMODULE_MODE = b"160000"


def find_worktree(directory: str) -> str | None:
    """Blocking."""
    start = Path(os.path.realpath(directory))
    return next((str(it) for it in (start, *start.parents) if os.path.exists(it / ".git")), None)


async def _read_up_to(pipe: asyncio.StreamReader, limit: int) -> bytes:
    try:
        return await pipe.readexactly(limit)
    except asyncio.IncompleteReadError as ended:
        return ended.partial


async def _git(root: str, *arguments: str, limit: int = MAX_OUTPUT_BYTES) -> bytes:
    """The command's output; if that is longer than `limit`, its start, one byte past the limit."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") and k not in TOKEN_VARIABLES}
    try:
        process = await asyncio.create_subprocess_exec(
            *("git", "-C", root, f"--work-tree={root}", *_NO_PROGRAMS, *arguments),
            env=inherited | _ENVIRONMENT,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
    except OSError as error:
        raise Refusal("git/failed", f"Cannot run git on the server: {error.strerror}") from None
    assert process.stdout and process.stderr
    complaints = asyncio.create_task(process.stderr.read())
    try:
        async with asyncio.timeout(GIT_SECONDS):
            output = await _read_up_to(process.stdout, limit + 1)
            if len(output) <= limit and await process.wait():
                raise Refusal("git/failed", (await complaints)[-1000:].decode(errors="replace").strip())
            return output
    except TimeoutError:
        raise Refusal("git/failed", f"git did not answer within {GIT_SECONDS} s") from None
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await asyncio.gather(process.stdout.read(), complaints, process.wait())


async def _records(root: str, *arguments: str) -> list[str]:
    return os.fsdecode(await _git(root, *arguments)).split("\0")[:-1]


async def _without_filters(root: str) -> list[str]:
    """`git status` pipes a touched file through its filter, and only an empty command stops that."""
    keys = await _records(root, "config", "--list", "--name-only", "-z")
    filters = {key.rpartition(".")[0] for key in keys if key.startswith("filter.")}
    if any("=" in name for name in filters):
        raise Refusal(
            "git/failed", 'The repository has a filter with "=" in its name, which cannot be turned off'
        )
    return [
        part
        for name in filters
        for key in ("clean", "process", "required")
        for part in ("-c", f"{name}.{key}=")
    ]


def _changes(records: Iterator[str]) -> Iterator[Json]:
    """From the entries of `status --porcelain=v2 -z`."""
    for record in records:
        if record[0] == "?":
            yield {"path": record[2:], "area": "untracked", "status": "added"}
        elif record[0] == "u":
            yield {"path": record.split(" ", 10)[10], "area": "unstaged", "status": "conflicted"}
        elif record[0] in "12":
            path = record.split(" ", 7 + int(record[0]))[-1]
            renamed = {"oldPath": next(records, "")} if record[0] == "2" else {}
            for area, letter in zip(("staged", "unstaged"), record[2:4], strict=True):
                if letter in _STATUSES:
                    change = {"path": path, "area": area, "status": _STATUSES[letter]}
                    yield change | renamed if letter in "RC" else change


async def status(root: str) -> Json:
    # Looking into a submodule would run Git there, under that repository's config.
    command = (
        "status",
        "--porcelain=v2",
        "-z",
        "--branch",
        "--untracked-files=all",
        "--ignore-submodules=dirty",
    )
    records = await _records(root, *await _without_filters(root), *command)
    branch = next(it.removeprefix("# branch.head ") for it in records if it.startswith("# branch.head "))
    changes = list(itertools.islice(_changes(iter(records)), MAX_CHANGES + 1))
    return {
        "root": root,
        "branch": None if branch == "(detached)" else branch,
        "changes": changes[:MAX_CHANGES],
        "truncated": len(changes) > MAX_CHANGES,
    }


async def follow_status(root: str, inotify: Inotify) -> AsyncGenerator[Json, None]:
    """The status now, and whenever it differs."""
    loop = asyncio.get_running_loop()
    git_directory = os.fsdecode(await _git(root, "rev-parse", "--absolute-git-dir")).removesuffix("\n")
    last, live = None, True
    with Watch(inotify) as watch:
        while True:
            started = loop.time()
            if watch.is_stale:
                directories = await _watchable_directories(root)
                live = len(directories) <= MAX_WATCHED_DIRECTORIES
                try:
                    await watch.cover([git_directory, *directories])
                except OSError:
                    live = False
            if (current := await status(root) | {"live": live}) != last:
                yield (last := current)
            # During a build, Git gets at most a fifth of the time.
            await asyncio.sleep(max(REST_SECONDS, 4 * (loop.time() - started)))
            await watch.changed()


async def _watchable_directories(root: str) -> list[str]:
    ignored = await _records(
        root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"
    )
    found = itertools.islice(reading.walk(root, {*ignored, "*/.git/"}), MAX_WATCHED_DIRECTORIES + 1)
    return await asyncio.to_thread(lambda: [os.path.join(root, directory) for directory, _ in found])


async def file_names(root: str) -> list[str]:
    """The files that are tracked, or new and not ignored."""
    return await _records(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")


async def _stored(root: str, path: str, *, committed: bool) -> bytes | None:
    """The file's content in HEAD or in the index; in a conflict, our side."""
    if committed and not await _git(root, "rev-list", "--max-count=1", "--ignore-missing", "HEAD", "--"):
        return None
    command = ("ls-tree", "-z", "HEAD") if committed else ("ls-files", "-z", "--stage")
    for record in (await _git(root, *command, "--", path)).split(b"\0")[:-1]:
        facts, _, name = record.partition(b"\t")
        mode, second, third = facts.split()
        if name != os.fsencode(path) or second == b"tree" or (not committed and third not in b"02"):
            continue
        object_id = third if committed else second
        if mode == _SUBMODULE_MODE:
            return b"Subproject commit %b\n" % object_id
        return await _git(root, "cat-file", "blob", object_id.decode(), limit=reading.MAX_PAGE_BYTES)
    return None


def _on_disk(root: str, path: str) -> bytes | None:
    with reading.refusing_errors(path):
        absolute = os.path.join(reading.confine(root, os.path.dirname(path)), os.path.basename(path))
        if os.path.islink(absolute):
            return os.readlink(os.fsencode(absolute))
    if not os.path.lexists(absolute):
        return None
    page = reading.read_bytes(root, path, (0, reading.MAX_PAGE_BYTES))
    if not page["eof"]:
        raise reading.too_large(path, "A side", reading.MAX_PAGE_BYTES)
    return bytes(page["data"])


async def diff(root: str, path: str, area: str, old_path: str) -> Json:
    """Both sides of a change. A side where the file does not exist is null."""
    if area not in ("staged", "unstaged", "untracked"):
        raise bad_request("area is staged, unstaged or untracked")
    with reading.refusing_errors(path), reading.refusing_errors(old_path):
        if any(os.path.isabs(it) or ".." in it.split("/") for it in (path, old_path)):
            raise Refusal("workspace-file/outside-workspace", f'"{path}" is outside the worktree', path=path)
        old = None if area == "untracked" else await _stored(root, old_path, committed=area == "staged")
        if area == "staged":
            new = await _stored(root, path, committed=False)
        else:
            new = await asyncio.to_thread(_on_disk, root, path)
    if max(len(old or b""), len(new or b"")) > reading.MAX_PAGE_BYTES:
        raise reading.too_large(path, "A side", reading.MAX_PAGE_BYTES)
    old_text, new_text = (None if side is None else reading.as_text(side, path) for side in (old, new))
    return {"path": path, "oldText": old_text, "newText": new_text}
