"""Reading files and directories. Everything here blocks."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from webmux_agents.errors import Refusal, bad_request
from webmux_agents.jsontext import Json

MAX_LINES = 5000
MAX_PAGE_BYTES = 2 << 20
MAX_FILE_BYTES = 32 << 20
DEFAULT_ENTRIES = 2000
MAX_ENTRIES = 10_000
BLOCK_BYTES = 256 << 10


@contextmanager
def refusing_errors(path: str) -> Iterator[None]:
    if not path or "\0" in path:
        raise bad_request("A path must not be empty or hold a NUL")
    try:
        yield
    except (FileNotFoundError, NotADirectoryError, UnicodeEncodeError):
        raise Refusal("workspace-file/not-found", f'"{path}" does not exist', path=path) from None
    except OSError as error:
        raise Refusal(
            "workspace-file/unreadable", f'Cannot read "{path}": {error.strerror}', path=path
        ) from None


def too_large(path: str, what: str, limit: int) -> Refusal:
    message = f'{what} of "{path}" is larger than {limit >> 20} MiB'
    return Refusal("workspace-file/too-large", message, path=path, limit=limit)


def kind_of(mode: int) -> str:
    return {stat.S_IFREG: "file", stat.S_IFDIR: "directory", stat.S_IFLNK: "symlink"}.get(
        stat.S_IFMT(mode), "other"
    )


def version_of(found: os.stat_result) -> str:
    return f"{found.st_ino:x}-{found.st_size:x}-{found.st_mtime_ns:x}-{found.st_ctime_ns:x}"


def resolve(base: str, path: str) -> str:
    """The absolute path, with all links but a final one resolved."""
    folder, name = os.path.split(os.path.join(base, path))
    return os.path.normpath(os.path.join(os.path.realpath(folder), name))


def link_target(base: str, path: str) -> str:
    with refusing_errors(path):
        return os.path.realpath(os.path.join(base, path))


def confine(root: str, path: str) -> str:
    """The real path, which must lie in `root`."""
    real, real_root = os.path.realpath(os.path.join(root, path)), os.path.realpath(root)
    if os.path.commonpath([real, real_root]) != real_root:
        raise Refusal("workspace-file/outside-workspace", f'"{path}" is outside the workspace', path=path)
    return real


def as_text(content: bytes, path: str) -> str:
    try:
        if b"\0" not in content:
            return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        pass
    raise Refusal("workspace-file/not-text", f'"{path}" is not UTF-8 text', path=path)


def describe(base: str, path: str) -> Json:
    with refusing_errors(path):
        absolute = resolve(base, path)
        found = os.lstat(absolute)
    if (kind := kind_of(found.st_mode)) != "file":
        message = f'"{path}" is not a regular file ({kind})'
        raise Refusal("workspace-file/not-regular-file", message, path=path, kind=kind)
    return {"absolutePath": absolute, "version": version_of(found), "bytes": found.st_size}


@contextmanager
def _opened(base: str, path: str) -> Iterator[tuple[BinaryIO, Json]]:
    description = describe(base, path)
    # Should a pipe or a link have taken the file's place just now, neither wait for it nor follow it.
    with (
        refusing_errors(path),
        open(os.open(description["absolutePath"], os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file,
    ):
        yield file, description


def _skip_lines(file: BinaryIO, count: int) -> None:
    while count and (block := file.read(BLOCK_BYTES)):
        if (found := block.count(b"\n")) >= count:
            file.seek(-len(block.split(b"\n", count)[-1]), os.SEEK_CUR)
            return
        count -= found


def read_lines(base: str, path: str, offset: int, limit: int) -> Json:
    if offset < 1 or not 1 <= limit <= MAX_LINES:
        raise bad_request(f"offset counts from 1, and limit is between 1 and {MAX_LINES}")
    with _opened(base, path) as (file, description):
        _skip_lines(file, offset - 1)
        # Two bytes more than a full page: its final newline, and proof of a next line.
        lines = file.read(MAX_PAGE_BYTES + 2).split(b"\n", limit)
    rest = lines.pop() if len(lines) > limit or not lines[-1] else b""
    page = b"\n".join(lines)
    if len(page) > MAX_PAGE_BYTES and b"\0" not in page:
        raise too_large(path, "This page", MAX_PAGE_BYTES)
    return description | {"offset": offset, "text": as_text(page, path), "lines": len(lines), "eof": not rest}


def read_bytes(base: str, path: str, window: tuple[int, int] | None) -> Json:
    """`window` is an offset and a length; without one, the whole file."""
    if window and window[1] > MAX_PAGE_BYTES:
        raise too_large(path, "This range", MAX_PAGE_BYTES)
    offset, length = window or (0, MAX_FILE_BYTES)
    with _opened(base, path) as (file, description):
        if not window and description["bytes"] > MAX_FILE_BYTES:
            raise too_large(path, "The whole", MAX_FILE_BYTES)
        file.seek(min(offset, description["bytes"]))
        data = file.read(length)
        return description | {"offset": offset, "data": data, "eof": not file.read(1)}


def beside(base: str, base_file: str, path: str) -> str:
    """Where a relative link in `base_file` leads."""
    if not path or os.path.isabs(path):
        raise bad_request("With baseFile, path must be relative")
    return os.path.join(os.path.dirname(describe(base, base_file)["absolutePath"]), path)


def _entry(found: os.DirEntry[str]) -> Json:
    try:
        status = found.stat()
    except OSError:  # A dangling link, or gone just now.
        return {"name": found.name, "type": "other"}
    entry: Json = {"name": found.name, "type": kind_of(status.st_mode)}
    return entry | {"size": status.st_size} if entry["type"] == "file" else entry


def _sorted_entries(directory: str, path: str) -> list[os.DirEntry[str]]:
    if (kind := kind_of(os.stat(directory).st_mode)) != "directory":
        raise Refusal("workspace-file/not-directory", f'"{path}" is not a directory', path=path, kind=kind)
    with os.scandir(directory) as found:
        return sorted(found, key=lambda entry: (entry.name.casefold(), entry.name))


def list_directory(root: str, path: str, limit: int) -> Json:
    if not 1 <= limit <= MAX_ENTRIES:
        raise bad_request(f"limit is between 1 and {MAX_ENTRIES}")
    with refusing_errors(path):
        directory = confine(root, path)
        found = _sorted_entries(directory, path)
    relative = os.path.relpath(directory, os.path.realpath(root))
    return {
        "path": "" if relative == "." else relative,
        "entries": [_entry(entry) for entry in found[:limit]],
        "truncated": len(found) > limit,
    }


def list_subdirectories(path: str) -> Json:
    with refusing_errors(path):
        directory = os.path.expanduser(path)
        if not os.path.isabs(directory):
            raise bad_request(f'"{path}" must start with / or ~')
        directory = os.path.normpath(directory)
        found = _sorted_entries(directory, path)
    names = [it.name for it in found if (os.path.isdir(it) if it.is_symlink() else it.is_dir())]
    parent = os.path.dirname(directory)
    return {
        "path": directory,
        "parent": None if parent == directory else parent,
        "entries": [{"name": name} for name in names[:DEFAULT_ENTRIES]],
        "truncated": len(names) > DEFAULT_ENTRIES,
    }


def walk(root: str, skipped: set[str]) -> Iterator[tuple[str, list[str]]]:
    """Each directory below `root`, shallowest first, with the names of its files.

    Directories are given, and named in `skipped`, relative to `root` and with a final slash; `*/name/` skips
    that name anywhere. Links are not followed.
    """
    directories = [""]
    for directory in directories:
        files = []
        try:
            with os.scandir(os.path.join(root, directory)) as found:
                for entry in found:
                    if not entry.is_dir(follow_symlinks=False):
                        files.append(entry.name)
                    elif skipped.isdisjoint((f"{directory}{entry.name}/", f"*/{entry.name}/")):
                        directories.append(f"{directory}{entry.name}/")
        except OSError:
            continue
        yield directory, files
