import asyncio
import os
import resource
import stat
from pathlib import Path

import pytest

from tests.support import raw
from tests.support.waiting import wait_for
from webmux_agents import temp_folders
from webmux_agents.errors import Refusal
from webmux_agents.sessions import Sessions


def upload(client, session, name, content=b"content"):
    return client.http.post(
        "api/session.upload", params={"sessionId": session, "name": name}, content=content
    )


def folder_of(client, session):
    return Path(client.call("uploads/folder", sessionId=session)["path"])


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def start_upload(server, session, size):
    connection = raw.connect(server)
    target = f"/api/session.upload?sessionId={session}&name=cut.bin"
    connection.sendall(raw.head("POST", target, authorization=f"Bearer {server.token}", content_length=size))
    return connection


def test_an_upload_is_private_and_a_clash_gets_a_number(common, common_server, session):
    content, folder = os.urandom(1 << 20), folder_of(common, session)
    receipt = upload(common, session, "图 1.png", content).json()
    path = folder / "uploads" / "图 1.png"
    assert receipt == {"receiptId": "图 1.png", "name": "图 1.png", "path": str(path), "bytes": len(content)}
    assert upload(common, session, "图 1.png", b"").json()["name"] == "图 1 (2).png"
    assert path.read_bytes() == content
    assert folder.parent.parent == common_server.temp
    modes = [stat.S_IMODE(it.stat().st_mode) for it in (path, path.parent, folder, folder.parent)]
    assert modes == [0o600, 0o700, 0o700, 0o700]
    assert common.call("probe/resolveUpload", sessionId=session, receiptId="图 1.png") == str(path)


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ("../../up.txt", "up.txt"),
        ("/absolute/up.txt", "up.txt"),
        ("C:\\Users\\up.txt", "up.txt"),
        ("%2e%2e%2fup.txt", "%2e%2e%2fup.txt"),
        ("a\r\n\x1b[201~\0.txt", "a___[201~_.txt"),
        ("长" * 300 + ".txt", "长" * 65 + ".txt"),
    ],
)
def test_a_name_stays_one_harmless_segment(common, session, given, stored):
    assert upload(common, session, given).json()["name"] == stored
    assert files_in(folder_of(common, session)) == [f"uploads/{stored}"]


@pytest.mark.parametrize("name", ["", ".", "..", "a/", "a/.. "])
def test_an_unusable_name_is_refused(common, session, name):
    response = upload(common, session, name)
    assert (response.status_code, response.json()["error"]["code"]) == (400, "gateway/bad-request")


def test_a_session_id_is_no_path(common, session):
    assert upload(common, "../nobody", "a").status_code == 404
    odd = common.call("probe/session", sessionId=f"../../{session}")
    assert (
        Path(upload(common, odd, "a").json()["path"]).resolve().parents[2]
        == folder_of(common, session).parent
    )


def test_links_are_never_written_through_or_attached(common, session, project):
    uploads = folder_of(common, session) / "uploads"
    (project / "kept").write_text("kept")
    (uploads / "link").symlink_to(project / "kept")
    (uploads / "dangling").symlink_to(project / "new")
    (uploads / "directory").mkdir()
    (uploads.parent / "beside").write_text("beside")
    assert upload(common, session, "link").json()["name"] == "link (2)"
    assert upload(common, session, "dangling").json()["name"] == "dangling (2)"
    for receipt in ("link", "directory", "../beside", str(project / "kept"), "", "..", "missing", "\0"):
        error = common.refusal("probe/resolveUpload", sessionId=session, receiptId=receipt)
        assert error.code == "session/attachment-invalid"

    uploads.rename(uploads.with_name("old"))
    uploads.symlink_to(project)
    assert upload(common, session, "new").status_code == 507
    assert (
        common.refusal("probe/resolveUpload", sessionId=session, receiptId="kept").code
        == "storage/unavailable"
    )
    assert (files_in(project), (project / "kept").read_text()) == (["kept"], "kept")


def test_a_declared_size_past_the_limit_is_refused_before_the_body(common_server, session):
    with start_upload(common_server, session, (100 << 20) + 1) as connection:
        status, body = raw.read_response(connection)
    assert status == 413
    assert b"100 MiB" in body


def test_an_undeclared_size_is_cut_off_at_the_limit(common, session):
    response = upload(common, session, "endless", (b"x" * (1 << 20) if n < 100 else b"x" for n in range(101)))
    assert response.json()["error"]["code"] == "upload/too-large"
    assert files_in(folder_of(common, session)) == []


def test_a_cancelled_upload_deletes_only_its_own_part(common, common_server, session):
    folder = folder_of(common, session)
    upload(common, session, "cut.bin")
    with start_upload(common_server, session, 1 << 20) as connection:
        connection.sendall(b"x" * 1000)
        wait_for(lambda: len(files_in(folder)) == 2, "the partial file")
    wait_for(lambda: files_in(folder) == ["uploads/cut.bin"], "the partial file to go")


def test_a_disk_that_refuses_the_file_is_named_and_keeps_no_part(server, client):
    session = client.call("probe/session")
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (10_000, 10_000))
    response = upload(client, session, "large", bytes(20_000))
    assert response.status_code == 507
    assert response.json()["error"]["message"] == "Cannot store the upload: File too large"
    assert files_in(folder_of(client, session)) == []


def test_an_upload_that_stalls_times_out(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))

    async def stalling():
        yield b"some"
        loop = asyncio.get_running_loop()
        monkeypatch.setattr(loop, "time", lambda clock=loop.time: clock() + temp_folders.UPLOAD_SECONDS)
        await loop.create_future()

    async def attempt():
        sessions = Sessions(tmp_path / "sessions")
        folders, session = temp_folders.TempFolders(tmp_path, sessions), await sessions.create(None, "/")
        with pytest.raises(Refusal) as refused:
            await folders.receive(session, "slow", stalling())
        assert (refused.value.code, files_in(folders.path_of(session))) == ("upload/timed-out", [])

    asyncio.run(attempt())


def test_the_folder_goes_with_its_session_but_not_what_it_links_to(common, session, project):
    folder = folder_of(common, session)
    (project / "kept").write_text("kept")
    (folder / "link").symlink_to(project)
    common.call("probe/remove", sessionId=session)
    wait_for(lambda: not folder.exists(), "the folder to go")
    assert files_in(project) == ["kept"]


def test_start_up_sweeps_orphans_but_not_the_folder_of_an_unreadable_session(server, client):
    session = client.call("probe/session")
    folder = folder_of(client, session)
    upload(client, session, "kept")
    (folder.parent / "orphan").mkdir()
    with start_upload(server, session, 1 << 20):
        wait_for(lambda: len(files_in(folder)) == 2, "the partial file")
        server.stop(9)
    (server.state / "sessions" / session / "events.jsonl").write_text("damaged\n")
    server.start()
    assert os.listdir(folder.parent) == [session]
    assert files_in(folder) == ["uploads/kept"]
