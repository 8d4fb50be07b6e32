import os

import pytest

from tests.support.repository import Repository


@pytest.fixture
def repository(project):
    return Repository(project)


def summary(status):
    return {(change["area"], change["status"], change["path"]) for change in status["changes"]}


def sides(client, session, path, area, **args):
    diff = client.call("git/diff", sessionId=session, path=path, area=area, **args)
    return diff["oldText"], diff["newText"]


def test_each_area_has_its_changes_and_both_sides(common, repository):
    repository.commit(
        {"both": "1\n", "gone": "gone\n", "old name": "moved\n", "sub/x": "", ".gitignore": "*.log\n"}
    )
    repository.write({"both": "2\n", "added": "added\n"})
    repository.git("add", "--all")
    repository.git("mv", "old name", "new name")
    repository.write({"both": "3\n", "new/deep/file": "new\n", "ignored.log": ""})
    (repository.path / "gone").unlink()
    session = common.call("probe/session", cwd=str(repository.path / "sub"))
    status = common.call("git/status", sessionId=session)
    assert (status["root"], status["branch"], status["truncated"]) == (str(repository.path), "main", False)
    assert summary(status) == {
        ("staged", "added", "added"),
        ("staged", "modified", "both"),
        ("staged", "renamed", "new name"),
        ("unstaged", "modified", "both"),
        ("unstaged", "deleted", "gone"),
        ("untracked", "added", "new/deep/file"),
    }
    assert [change["oldPath"] for change in status["changes"] if "oldPath" in change] == ["old name"]
    assert sides(common, session, "both", "staged") == ("1\n", "2\n")
    assert sides(common, session, "both", "unstaged") == ("2\n", "3\n")
    assert sides(common, session, "added", "staged") == (None, "added\n")
    assert sides(common, session, "gone", "unstaged") == ("gone\n", None)
    assert sides(common, session, "new name", "staged", oldPath="old name") == ("moved\n", "moved\n")
    assert sides(common, session, "new/deep/file", "untracked") == (None, "new\n")
    found = common.call("workspaceFiles/search", workspaceFileScopeId=session, query="l", root="worktree")
    assert found["paths"] == ["new/deep/file"]


def test_a_repository_with_no_commit_yet(common, session, repository):
    repository.write({"a": "a"})
    repository.git("add", "a")
    assert summary(common.call("git/status", sessionId=session)) == {("staged", "added", "a")}
    assert sides(common, session, "a", "staged") == (None, "a")


def test_a_conflict_is_compared_with_our_side(common, session, repository):
    repository.commit({"a b": "base\n"})
    repository.git("branch", "other")
    repository.commit({"a b": "ours\n"})
    repository.git("switch", "other")
    repository.commit({"a b": "theirs\n"})
    repository.git("switch", "--detach", "main")
    repository.git("merge", "other", check=False)
    status = common.call("git/status", sessionId=session)
    assert (summary(status), status["branch"]) == ({("unstaged", "conflicted", "a b")}, None)
    old, new = sides(common, session, "a b", "unstaged")
    assert (old, new[:7]) == ("ours\n", "<<<<<<<")


def test_file_names_stay_text(common, session, repository):
    names = ["--output=x", ":(top)a", "*", "1:a", "a\n? b", "$(touch x)", '"引号"\t', os.fsdecode(b"\xff")]
    repository.commit({name: f"old {number}" for number, name in enumerate(names)})
    repository.write({name: f"newer {number}" for number, name in enumerate(names)})
    assert summary(common.call("git/status", sessionId=session)) == {
        ("unstaged", "modified", it) for it in names
    }
    for number, name in enumerate(names):
        assert sides(common, session, name, "unstaged") == (f"old {number}", f"newer {number}")
    assert not (repository.path / "x").exists()


def test_a_link_shows_as_its_target_and_nothing_outside_is_read(common, session, repository):
    (repository.path.parent / "outside").write_text("outside")
    (repository.path / "link").symlink_to("../outside")
    (repository.path / "up").symlink_to("..")
    assert sides(common, session, "link", "untracked") == (None, "../outside")
    for path in ("../outside", "up/outside", str(repository.path.parent / "outside")):
        error = common.refusal("git/diff", sessionId=session, path=path, area="untracked")
        assert error.code == "workspace-file/outside-workspace"


def test_binary_and_huge_files_are_refused(common, session, repository):
    repository.write({"binary": b"\0", "huge": "x" * (5 << 20)})
    repository.git("add", "--all")
    for area in ("staged", "untracked"):
        for path, code in (("binary", "not-text"), ("huge", "too-large")):
            assert (
                common.refusal("git/diff", sessionId=session, path=path, area=area).code
                == f"workspace-file/{code}"
            )


def test_the_repositorys_config_runs_no_program(common, session, repository, tmp_path):
    trace, program = tmp_path / "trace", tmp_path / "program"
    program.write_text(f'#!/bin/sh\necho "$1" >> {trace}\nexit 1\n')
    program.chmod(0o755)
    (repository.path / "module").mkdir()
    module = Repository(repository.path / "module")
    module.commit({"m": "1", ".gitattributes": "m filter=inner\n"})
    repository.commit(
        {"a": "1", "b": "1", "lost": "lost", ".gitattributes": "a filter=One.x diff=d\nb filter=two\n"}
    )
    lost = repository.git("rev-parse", "HEAD:lost").strip()
    (repository.path / ".git/objects" / lost[:2] / lost[2:]).unlink()
    (repository.path / ".git/hooks").mkdir(exist_ok=True)
    (repository.path / ".git/hooks/post-index-change").symlink_to(program)
    for key in (
        "core.fsmonitor",
        "filter.One.x.clean",
        "filter.two.process",
        "diff.d.textconv",
        "diff.external",
    ):
        repository.git("config", key, f"{program} {key}")
    repository.git("config", "remote.origin.url", str(module.path))
    repository.git("config", "remote.origin.promisor", "true")
    repository.git("config", "remote.origin.uploadpack", f"{program} fetch")
    module.git("config", "filter.inner.clean", f"{program} inner")
    repository.write({"a": "2", "b": "2", "module/m": "2"})
    index = (repository.path / ".git/index").read_bytes()

    expected = {("unstaged", "modified", "a"), ("unstaged", "modified", "b")}
    assert summary(common.open("git/follow", sessionId=session).next()) == expected
    assert sides(common, session, "a", "unstaged") == ("1", "2")
    assert sides(common, session, "b", "staged") == ("1", "1")
    assert common.refusal("git/diff", sessionId=session, path="lost", area="unstaged").code == "git/failed"
    assert common.call("workspaceFiles/search", workspaceFileScopeId=session, query="lost")["paths"] == [
        "lost"
    ]
    assert not trace.exists(), trace.read_text()
    assert (repository.path / ".git/index").read_bytes() == index

    repository.git("status", check=False)
    assert "core.fsmonitor" in trace.read_text(), "plain Git would have run them"


def test_a_filter_that_cannot_be_turned_off_stops_the_status(common, session, repository):
    repository.git("config", "filter.a=b.clean", "false")
    assert "cannot be turned off" in common.refusal("git/status", sessionId=session).message


def test_follow_sees_edits_new_directories_and_staging(common, session, repository):
    repository.commit({"deep/er/a": "1"})
    stream = common.open("git/follow", sessionId=session)
    assert stream.next() == common.call("git/status", sessionId=session) | {"live": True}
    (repository.path / "fresh").mkdir()
    repository.write({"deep/er/a": "22"})
    stream.until(lambda status: summary(status) == {("unstaged", "modified", "deep/er/a")})
    repository.write({"fresh/b": ""})
    stream.until(lambda status: ("untracked", "added", "fresh/b") in summary(status))
    repository.commit({})
    stream.until(lambda status: not status["changes"])


def test_outside_a_repository_and_in_a_broken_one(common, session, project):
    assert common.refusal("git/status", sessionId=session).code == "git/not-a-repository"
    (project / ".git").write_text("garbage")
    error = common.open("git/follow", sessionId=session).error()
    assert error.code == "git/failed"
    assert "gitfile" in error.message
