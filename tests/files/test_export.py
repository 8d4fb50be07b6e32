"""Named by the sections of the wire reference."""

import io
import json
import os
import zipfile

import httpx
import pytest

from tests.support.history import event, turns


def export(client, session, **query):
    return client.http.get("api/session.export", params={"sessionId": session, **query})


def unzipped(response):
    assert response.status_code == 200
    with zipfile.ZipFile(io.BytesIO(response.content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def media_of(server, session):
    folder = server.state / "sessions" / session / "media"
    folder.mkdir(exist_ok=True)
    return folder


def test_8_the_root_entry_is_the_header_and_every_event(common, session):
    common.call("probe/append", sessionId=session, events=turns(30, answer="答" * 10_000))
    response = export(common, session)
    assert response.headers["content-type"] == "application/zip"
    assert response.headers["content-disposition"] == f'attachment; filename="dsh-session-{session}.zip"'
    assert "content-length" not in response.headers
    ((name, content),) = unzipped(response).items()
    header, *events = map(json.loads, content.splitlines())
    assert (name, content[-1:]) == ("session.v4.jsonl", b"\n")
    assert header == {"type": "session", "delegationDepth": 0, **common.follow(session).next()["header"]}
    assert events == common.events(session)


def test_8_head_gives_the_headers_alone(common, session):
    response = common.http.head("api/session.export", params={"sessionId": session})
    assert (response.status_code, response.content) == (200, b"")
    assert response.headers["content-disposition"] == export(common, session).headers["content-disposition"]


def test_8_descendants_come_breadth_first_and_then_media_once(common, common_server, session):
    child = common.call("probe/session", parent=session)
    grandchild = common.call("probe/session", parent=child)
    sibling = common.call("probe/session", parent=session)
    image = os.urandom(600_000)
    for owner, name in ((session, "one.png"), (child, "one.png"), (grandchild, "two.webp")):
        (media_of(common_server, owner) / name).write_bytes(image)
    entries = unzipped(export(common, session, includeDescendants="true"))
    logs = [f"subagents/{it}/session.v4.jsonl" for it in (child, sibling, grandchild)]
    assert list(entries) == ["session.v4.jsonl", *logs, "media/one.png", "media/two.webp"]
    assert entries["media/two.webp"] == image
    for query in ({}, {"includeDescendants": "false"}):
        assert list(unzipped(export(common, session, **query))) == ["session.v4.jsonl", "media/one.png"]


def test_8_a_cycle_of_parents_ends(common):
    common.call("probe/session", sessionId="egg", parent="hen")
    common.call("probe/session", sessionId="hen", parent="egg")
    assert len(unzipped(export(common, "egg", includeDescendants="true"))) == 2


def test_8_ids_are_made_safe_in_the_header_and_in_entry_names(common):
    root = common.call("probe/session", sessionId='../"r"\r\n')
    common.call("probe/session", sessionId="../../%2e\\子", parent=root)
    response = export(common, root, includeDescendants="true")
    assert response.headers["content-disposition"] == 'attachment; filename="dsh-session-____r___.zip"'
    assert list(unzipped(response))[1] == "subagents/_______2e__/session.v4.jsonl"


def test_8_status_codes(common, session):
    assert common.http.get("api/session.export").status_code == 400
    assert export(common, "").status_code == 400
    for value in ("1", "TRUE", ""):
        assert export(common, session, includeDescendants=value).status_code == 400
    for missing in ("nobody", f"../sessions/{session}", f"{session}/"):
        assert export(common, missing).status_code == 404
    assert (
        httpx.get(f"{common.url}api/session.export?sessionId={session}", trust_env=False).status_code == 401
    )


@pytest.mark.parametrize("linked", [False, True])
def test_8_an_unreadable_log_is_a_500_that_names_no_path(server, client, project, linked):
    session = client.call("probe/session")
    log = server.state / "sessions" / session / "events.jsonl"
    log.rename(project / "moved")
    if linked:
        log.symlink_to(project / "moved")
    response = export(client, session)
    assert (response.status_code, response.text) == (
        500,
        "session log export failed to prepare the stored artifact",
    )


def test_links_among_the_media_are_left_out(common, common_server, session, project):
    (project / "private.png").write_text("private")
    media = media_of(common_server, session)
    (media / "link.png").symlink_to(project / "private.png")
    (media / "..\\up.png").write_text("x")
    assert list(unzipped(export(common, session))) == ["session.v4.jsonl"]
    media.rename(media.with_name("old"))
    media.symlink_to(project)
    assert list(unzipped(export(common, session))) == ["session.v4.jsonl"]


def test_events_that_come_during_the_download_do_not_tear_it(common, session):
    common.call("probe/append", sessionId=session, events=turns(8, answer=os.urandom(500_000).hex()))
    with common.http.stream("GET", "api/session.export", params={"sessionId": session}) as response:
        common.call("probe/append", sessionId=session, events=[event("turn/start", turn=9)])
        response.read()
    assert len(unzipped(response)["session.v4.jsonl"].splitlines()) == 1 + 8 * 6
