"""Named by the sections of the wire reference."""

from datetime import datetime

import pytest

from tests.support.history import event


@pytest.fixture
def create(client, tmp_path):
    def create(name):
        (tmp_path / name).mkdir()
        return client.call("workspace/create", path=str(tmp_path / name))["workspace"]["workspaceId"]

    return create


def following(client):
    stream = client.open("workspace/follow")
    assert stream.next()["type"] == "baseline"
    return stream


def test_4_6_follow_takes_no_arguments(common):
    assert common.open("workspace/follow", since=1).error().code == "gateway/arguments-invalid"


def test_4_6_a_new_workspace_is_an_upsert_then_an_order(client, project):
    stream = client.open("workspace/follow")
    empty = {"items": [], "archivedSessionIds": [], "pinnedSessionIds": []}
    assert stream.next() == {"type": "baseline", "value": empty}
    result = client.call("workspace/create", path=str(project))
    view = result["workspace"]
    assert result["created"] is True
    assert view.keys() == {"workspaceId", "path", "title", "sessionIds", "createdAt", "updatedAt"}
    assert (view["path"], view["title"], view["sessionIds"]) == (str(project), "project", [])
    assert datetime.fromisoformat(view["createdAt"]).tzinfo
    assert stream.next() == {"type": "upsert", "workspace": view}
    assert stream.next() == {"type": "order", "workspaceIds": [view["workspaceId"]]}

    (project.parent / "link").symlink_to(project)
    again = client.call("workspace/create", request={"path": f"{project.parent}/link/"})
    assert again == {"workspace": view, "created": False}


def test_4_6_order_comes_only_when_it_changes_and_without_upserts(client, create):
    a, b, c = create("a"), create("b"), create("c")
    stream = following(client)
    assert client.call("workspace/insertBefore", workspaceId=c, beforeWorkspaceId=b) == {
        "workspaceIds": [c, b, a]
    }
    client.call("workspace/insertBefore", workspaceId=b, beforeWorkspaceId=b)
    client.call("workspace/insertBefore", request={"workspaceId": c})
    assert stream.next() == {"type": "order", "workspaceIds": [b, a, c]}
    assert client.call("workspace/delete", workspaceId=a) == {"deleted": True}
    assert stream.next() == {"type": "remove", "workspaceId": a}
    assert stream.next() == {"type": "order", "workspaceIds": [b, c]}


def test_4_6_pins_and_the_archive_are_whole_sets_with_archived_first(client):
    one, two = client.call("probe/session"), client.call("probe/session")
    stream = following(client)
    client.call("workspace/pinSession", sessionId=one)
    assert client.call("workspace/pinSession", request={"sessionId": two}) == {"pinnedSessionIds": [two, one]}
    assert client.call("workspace/archiveSession", sessionId=two) == {"archivedSessionIds": [two]}
    assert client.refusal("workspace/pinSession", sessionId=two).code == "gateway/bad-request"
    assert client.call("workspace/unarchiveSession", sessionId=two) == {"archivedSessionIds": []}
    assert client.call("workspace/unpinSession", sessionId=one) == {"pinnedSessionIds": []}
    assert [stream.next() for _ in range(6)] == [
        {"type": "pinned", "pinnedSessionIds": [one]},
        {"type": "pinned", "pinnedSessionIds": [two, one]},
        {"type": "archived", "archivedSessionIds": [two]},
        {"type": "pinned", "pinnedSessionIds": [one]},
        {"type": "archived", "archivedSessionIds": []},
        {"type": "pinned", "pinnedSessionIds": []},
    ]


def test_4_6_sessions_keep_a_manual_order_until_they_are_removed(client, create):
    workspace, one, two = create("a"), client.call("probe/session"), client.call("probe/session")
    for session in (one, two, one):
        client.call("probe/attach", workspaceId=workspace, sessionId=session)
    stream = following(client)
    moved = client.call(
        "workspace/insertSessionBefore", workspaceId=workspace, sessionId=one, beforeSessionId=two
    )
    assert moved["workspace"]["sessionIds"] == [one, two]
    assert stream.next() == {"type": "upsert", **moved}
    error = client.refusal(
        "workspace/insertSessionBefore", workspaceId=workspace, sessionId=one, beforeSessionId="x"
    )
    assert error.code == "workspace/move-invalid"
    assert error.details == {"workspaceId": workspace, "sessionId": one, "beforeSessionId": "x"}
    client.call("probe/remove", sessionId=one)
    assert stream.next()["workspace"]["sessionIds"] == [two]


def test_4_6_a_reconnect_gets_a_baseline_that_survived_a_kill(server, client, create):
    create("a")
    renamed = client.call("workspace/rename", workspaceId=create("b"), title="  项目  b ")["workspace"]
    assert renamed["title"] == "项目 b"
    error = client.refusal("workspace/rename", workspaceId=renamed["workspaceId"], title="a")
    assert (error.code, error.details) == ("workspace/name-conflict", {"name": "a"})
    items = server.restart(9).open("workspace/follow").next()["value"]["items"]
    assert (items[0], items[1]["title"]) == (renamed, "a")


def test_3_a_session_created_in_a_workspace_runs_there_and_joins_it(client, create, tmp_path):
    workspace, stream = create("a"), following(client)
    session = client.call("session/create", workspaceId=workspace, cmd=["cat"])["sessionId"]
    assert stream.next()["workspace"]["sessionIds"] == [session]
    assert client.call("session/list")["items"][0]["cwd"] == str((tmp_path / "a").resolve())


def test_the_default_workspace_is_the_servers_directory_and_is_made_once(server, client):
    assert client.call("workspace/initializeDefault")["workspace"]["path"] == str(server.project.resolve())
    assert client.call("workspace/initializeDefault") is None


def test_a_session_in_a_turn_is_not_archived_unasked(common, session):
    common.call("probe/append", sessionId=session, events=[event("turn/start", turn=1)])
    error = common.refusal("workspace/archiveSession", sessionId=session)
    assert error.code == "workspace/session-active"
    assert error.details == {"sessionId": session, "activity": [{"kind": "turn"}]}


@pytest.mark.parametrize(
    ("endpoint", "args", "code"),
    [
        ("create", {"path": "relative"}, "workspace/invalid-path"),
        ("create", {"path": "/no/such/directory"}, "workspace/invalid-path"),
        ("create", {"path": "/\0"}, "workspace/invalid-path"),
        ("rename", {"workspaceId": "x", "title": "t"}, "workspace/not-found"),
        ("rename", {"workspaceId": "x", "title": " "}, "gateway/bad-request"),
        ("delete", {"workspaceId": "x"}, "workspace/not-found"),
        ("insertBefore", {"workspaceId": "x"}, "workspace/not-found"),
        ("insertSessionBefore", {"workspaceId": "x", "sessionId": "x"}, "workspace/not-found"),
        ("archiveSession", {"sessionId": "x"}, "session/not-found"),
        ("pinSession", {"sessionId": "x"}, "session/not-found"),
    ],
)
def test_2_refusals(common, endpoint, args, code):
    assert common.refusal(f"workspace/{endpoint}", **args).code == code
    assert common.refusal(f"workspace/{endpoint}", request=args).code == code
