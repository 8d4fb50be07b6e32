"""Named by the sections of the wire reference."""

import email
import json
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.files import probe
from tests.support.waiting import wait_for
from webmux_agents.files import reading


class Files:
    def __init__(self, client, session):
        self.client, self.scope = client, {"workspaceFileScopeId": session}

    def call(self, method, path, **args):
        return self.client.call(f"workspaceFiles/{method}", **self.scope, path=path, **args)

    def refusal(self, method, path, **args):
        return self.client.refusal(f"workspaceFiles/{method}", **self.scope, path=path, **args)

    def search(self, query, **args):
        return self.client.call("workspaceFiles/search", **self.scope, query=query, **args)

    def read_bytes(self, path, **args):
        response = self.client.post("workspaceFiles/readBytes", **self.scope, path=path, **args)
        assert response.headers["content-type"].startswith("multipart/form-data")
        head = f"content-type: {response.headers['content-type']}\r\n\r\n".encode()
        metadata, data = email.message_from_bytes(head + response.content).get_payload()
        envelope = json.loads(metadata.get_payload(decode=True))
        assert envelope["attachments"] == [{"path": ["data"], "codec": "bytes", "part": "bytes-0"}]
        assert envelope["result"]["value"]["data"] is None
        assert (metadata.get_filename(), data.get_filename()) == (None, "bytes-0")
        return envelope["result"]["value"] | {"data": data.get_payload(decode=True)}

    def changes(self, path, **args):
        return self.client.open("workspaceFiles/changes", **self.scope, path=path, **args)

    def watch(self, path, **args):
        stream = self.changes(path, **args)
        assert stream.next() == {"kind": "ready"}
        return stream


@pytest.fixture
def files(common, session):
    return Files(common, session)


def write(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(name, errors="replace")


def test_3_stat_has_a_version_that_follows_the_content(files, project):
    write(project, "a.txt")
    before = files.call("stat", "sub/../a.txt")
    assert (before["absolutePath"], before["bytes"]) == (str(project / "a.txt"), 5)
    assert files.call("stat", "a.txt") == before
    (project / "a.txt").write_text("longer")
    assert files.call("stat", "a.txt")["version"] != before["version"]


def test_3_read_pages_by_line_in_both_spellings(files, project):
    (project / "a").write_text("one\n二\nthree\n")
    whole = files.call("read", "a")
    assert whole == files.call("stat", "a") | {"offset": 1, "text": "one\n二\nthree", "lines": 3, "eof": True}
    page = files.call("read", "a", offset=2, limit=1)
    assert (page["offset"], page["text"], page["lines"], page["eof"]) == (2, "二", 1, False)
    assert files.call("read", "a", range={"offset": 2, "limit": 1}) == page


@settings(max_examples=150)
@given(st.text("a\n", max_size=30), st.integers(1, 12), st.integers(1, 6))
def test_a_page_is_a_slice_of_the_lines(tmp_path, monkeypatch, text, offset, limit):
    monkeypatch.setattr(reading, "BLOCK_BYTES", 4)
    (tmp_path / "a").write_text(text)
    page, rest = reading.read_lines(str(tmp_path), "a", offset, limit), text.splitlines()[offset - 1 :]
    assert (page["text"], page["lines"]) == ("\n".join(rest[:limit]), len(rest[:limit]))
    assert page["eof"] == (len(rest) <= limit)


def test_3_reads_are_not_confined_but_listing_is(files, project):
    write(project.parent, "project-other/a")
    (project / "out").symlink_to(project.parent / "project-other")
    assert files.call("read", "../project-other/a")["text"] == "project-other/a"
    for path in ("..", "../project-other", "out", str(project.parent)):
        error = files.refusal("list", path)
        assert (error.code, error.details) == ("workspace-file/outside-workspace", {"path": path})


def test_2_file_error_codes(files, project, common):
    write(project, "directory/file")
    (project / "binary").write_bytes(b"a\0b")
    (project / "latin").write_bytes(b"caf\xe9")
    (project / "wide").write_text("x" * (2 << 20) + "x\n")
    (project / "link").symlink_to("binary")
    os.mkfifo(project / "pipe")
    for method, path, code, details in [
        ("stat", "missing", "not-found", {}),
        ("read", "binary/below", "not-found", {}),
        ("read", "\ud800", "not-found", {}),
        ("list", "missing", "not-found", {}),
        ("stat", "directory", "not-regular-file", {"kind": "directory"}),
        ("read", "link", "not-regular-file", {"kind": "symlink"}),
        ("readBytes", "pipe", "not-regular-file", {"kind": "other"}),
        ("read", "binary", "not-text", {}),
        ("read", "latin", "not-text", {}),
        ("read", "wide", "too-large", {"limit": 2 << 20}),
        ("list", "binary", "not-directory", {"kind": "file"}),
        ("stat", "n" * 300, "unreadable", {}),
    ]:
        error = files.refusal(method, path)
        assert (error.code, error.details) == (f"workspace-file/{code}", {"path": path, **details})
    for method, path, args in [
        ("stat", "", {}),
        ("list", "\0", {}),
        ("list", ".", {"root": "home"}),
        ("read", "binary", {"offset": 0}),
        ("read", "binary", {"limit": 5001}),
        ("readBytes", "binary", {"options": {"range": {"offset": -1}}}),
        ("readBytes", "binary", {"options": {"other": 1}}),
        ("readBytes", "/binary", {"options": {"baseFile": "binary"}}),
    ]:
        assert files.refusal(method, path, **args).code == "gateway/bad-request"
    assert Files(common, "nobody").refusal("stat", "a").code == "gateway/lookup-not-found"


def test_3_1_read_bytes_is_multipart_with_ranges_and_a_base_file(files, project):
    content = bytes(range(256)) * 4
    write(project, "docs/page.md")
    (project / "image").write_bytes(content)
    assert files.read_bytes("image") == files.call("stat", "image") | {
        "offset": 0,
        "data": content,
        "eof": True,
    }
    part = files.read_bytes(
        "../image", options={"baseFile": "docs/page.md", "range": {"offset": 10, "length": 5}}
    )
    assert (part["offset"], part["data"], part["eof"]) == (10, content[10:15], False)
    (project / "link").symlink_to("image")
    assert files.read_bytes("link", options={"followLink": True})["data"] == content
    assert files.read_bytes("image", options={"range": {"offset": 1 << 70}})["data"] == b""


def test_3_1_a_refused_read_is_plain_json(files, project):
    with (project / "huge").open("wb") as file:
        file.truncate((32 << 20) + 1)
    assert files.refusal("readBytes", "huge").details["limit"] == 32 << 20
    assert (
        files.refusal("readBytes", "huge", options={"range": {"length": 3 << 20}}).details["limit"] == 2 << 20
    )


def test_3_list_is_relative_typed_and_bounded(files, project):
    odd = os.fsdecode(b"z\xff <b>\n")
    write(project, "B.txt", "a/one", odd, *(f"many/{number}" for number in range(2001)))
    (project / "dangling").symlink_to("nothing")
    root = files.call("list", ".")
    assert (root["path"], root["truncated"]) == ("", False)
    assert root["entries"] == [
        {"name": "a", "type": "directory"},
        {"name": "B.txt", "type": "file", "size": 5},
        {"name": "dangling", "type": "other"},
        {"name": "many", "type": "directory"},
        {"name": odd, "type": "file", "size": 7},
    ]
    assert files.call("read", odd)["lines"] == 1
    many = files.call("list", str(project / "many"))
    assert (many["path"], len(many["entries"]), many["truncated"]) == ("many", 2000, True)
    assert len(files.call("list", "many", limit=10_000)["entries"]) == 2001


def test_the_worktree_and_the_temp_folder_are_further_roots(common, project):
    write(project, ".git/HEAD", "sub/a")
    files = Files(common, common.call("probe/session", cwd=str(project / "sub")))
    roots = common.call("workspaceFiles/roots", **files.scope)
    assert (roots["cwd"], roots["worktree"]) == (str(project / "sub"), str(project))
    assert files.call("list", "sub", root="worktree")["entries"][0]["name"] == "a"
    assert files.call("list", ".", root="temp")["entries"] == [{"name": "uploads", "type": "directory"}]
    assert files.call("list", f"{roots['temp']}/uploads", root="temp")["path"] == "uploads"
    assert files.refusal("list", "..", root="temp").code == "workspace-file/outside-workspace"


def test_4_changes_follows_a_file_through_replacement_and_deletion(files, project):
    write(project, "a", "other")
    stream, path = files.watch("a"), str(project / "a")
    (project / "other").write_text("not watched")
    (project / "other").replace(project / "a")
    version = files.call("stat", "a")["version"]
    assert stream.next() == {"kind": "change", "change": {"absolutePath": path, "version": version}}
    (project / "a").unlink()
    assert stream.until(lambda item: "absent" in item["change"])["change"] == {
        "absolutePath": path,
        "absent": True,
    }


def test_4_changes_waits_for_a_path_whose_directories_come_and_go(files, project):
    stream = files.watch("x/y/a")
    for _ in range(2):
        write(project, "x/y/a")
        stream.until(lambda item: item["change"].get("version") == files.call("stat", "x/y/a")["version"])
        shutil.rmtree(project / "x")
        stream.until(lambda item: item["change"].get("absent"))


def test_4_changes_of_a_directory_reach_each_watcher_until_the_session_goes(files, project, common, session):
    leaving, staying = files.watch("."), files.watch(".")
    leaving.cancel()
    files.watch("other")
    write(project, "new")
    assert staying.next()["change"]["absolutePath"] == str(project)
    common.call("probe/remove", sessionId=session)
    staying.rest()


def test_4_changes_refuses_a_directory_outside(files, common):
    assert files.changes("..").error().code == "workspace-file/outside-workspace"
    assert Files(common, "nobody").changes(".").error().code == "gateway/lookup-not-found"
    assert common.open("workspaceFiles/changes", path=".").error().code == "gateway/arguments-invalid"


def test_4_changes_says_when_watching_is_unavailable(start_server, project):
    without_inotify = "import webmux_agents.files.inotify as it; it._libc = object; import runpy; "
    command = [
        probe.COMMAND[0],
        "-c",
        f"{without_inotify}runpy.run_path({probe.COMMAND[1]!r}, run_name='__main__')",
    ]
    client = start_server(command=command).client()
    error = Files(client, client.call("probe/session", cwd=str(project))).changes(".").error()
    assert (error.code, error.details) == ("workspace-file/watch-unsupported", {"path": str(project)})


def test_the_last_watcher_closes_the_descriptor(server, client, project):
    def descriptors():
        return [
            it for it in Path(f"/proc/{server.process.pid}/fd").iterdir() if "inotify" in os.path.realpath(it)
        ]

    stream = Files(client, client.call("probe/session", cwd=str(project))).watch(".")
    assert len(descriptors()) == 1
    stream.cancel()
    wait_for(lambda: not descriptors(), "the descriptor to close")


def test_path_search_ranks_names_first(files, project):
    write(
        project,
        "main/x.py",
        "src/domain.py",
        "src/Main.py",
        "m/a/i/n",
        "other",
        "node_modules/main.js",
        "a[1].^",
    )
    assert files.search("MAIN") == {
        "paths": ["src/Main.py", "src/domain.py", "main/x.py", "m/a/i/n"],
        "truncated": False,
    }
    assert files.search("py dom")["paths"] == ["src/domain.py"]
    assert files.search("[1].^")["paths"] == ["a[1].^"]
    write(project, *(f"many/{number}" for number in range(300)))
    many = files.search("many")
    assert (many["paths"][0], len(many["paths"]), many["truncated"]) == ("many/0", 100, True)


def test_directories_can_be_browsed_with_no_session(common, common_server, project):
    write(project, "b/x", ".hidden/x", "file")
    (project / "link").symlink_to("b")
    (project / "loop").symlink_to("loop")
    assert common.call("directories/list", path=f"{project}/b/../") == {
        "path": str(project),
        "parent": str(project.parent),
        "entries": [{"name": ".hidden"}, {"name": "b"}, {"name": "link"}],
        "truncated": False,
    }
    assert common.call("directories/list")["path"] == str(common_server.home)
    assert common.call("directories/list", path="/")["parent"] is None
    assert common.refusal("directories/list", path="relative").code == "gateway/bad-request"
    assert common.refusal("directories/list", path="~/missing").code == "workspace-file/not-found"


def test_3_a_server_with_no_desktop_opens_no_path(common, project):
    assert common.call("session/canOpenWorkspacePath") is False
    assert common.refusal("session/openWorkspacePath", path=str(project)).code == "gateway/internal"
    for args in (
        {"path": ""},
        {"path": "--help"},
        {"path": "/", "action": "x"},
        {"path": "/", "application": "sh"},
    ):
        assert common.refusal("session/openWorkspacePath", **args).code == "gateway/bad-request"


def test_3_a_desktop_opens_and_reveals_paths(start_server, project):
    opener = project / "xdg-open"
    opener.write_text(f'#!/bin/sh\necho "$1$WEBMUX_TOKEN" >> {project}/opened\n')
    opener.chmod(0o755)
    client = start_server(
        env={"DISPLAY": ":none", "PATH": str(project), "WEBMUX_TOKEN": "secret-token"}
    ).client()
    assert client.call("session/canOpenWorkspacePath") is True
    assert client.call("session/openWorkspacePath", path=str(opener)) == {"opened": True}
    client.call("session/openWorkspacePath", request={"path": str(opener), "action": "reveal"})
    expected = sorted([str(opener), str(project)])
    wait_for(
        lambda: (project / "opened").exists() and sorted((project / "opened").read_text().split()) == expected
    )
