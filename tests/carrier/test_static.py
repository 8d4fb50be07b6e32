"""Section 7 of the wire reference: static files."""

import httpx
import pytest

from tests.support import raw
from tests.support.server import Server


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("static")
    ui = root / "ui"
    (ui / "assets").mkdir(parents=True)
    (ui / "index.html").write_text("<p>index</p>")
    (ui / "assets/app.js").write_text("export const a = 1;\n" * 10_000)
    (ui / "assets/data.unknown").write_bytes(b"\0")
    (root / "secret.txt").write_text("secret")
    (ui / "link.txt").symlink_to(root / "secret.txt")
    (ui / "up").symlink_to(root)
    with Server(root, env={"MINIHARNESS_WEBUI_DIST": str(ui)}) as server:
        yield server
    assert "Traceback" not in server.log


@pytest.fixture(scope="module")
def browser(site):
    with httpx.Client(base_url=site.url, trust_env=False) as anonymous:
        yield anonymous


def test_7_files_need_no_token_and_are_typed_by_extension(browser):
    assert browser.get("assets/app.js").headers["content-type"] == "text/javascript; charset=utf-8"
    assert browser.get("assets/data.unknown").headers["content-type"] == "application/octet-stream"


@pytest.mark.parametrize("path", ["", "s/some-id", "assets", "assets/none.js", "x" * 5000, "index.html/x"])
def test_7_a_miss_falls_back_to_the_index(browser, path):
    response = browser.get(path)
    assert (response.status_code, response.text) == (200, "<p>index</p>")


def test_7_head_has_the_headers_and_no_body(browser):
    response = browser.head("")
    assert (response.status_code, response.headers["content-type"]) == (200, "text/html; charset=utf-8")
    assert int(response.headers["content-length"]) > 0
    assert response.content == b""


@pytest.mark.parametrize("method", ["POST", "PUT", "DELETE"])
def test_7_other_methods_are_405(browser, method):
    response = browser.request(method, "index.html")
    assert (response.status_code, response.headers["allow"]) == (405, "GET, HEAD")


@pytest.mark.parametrize(
    "path",
    [
        *("/../secret.txt", "/assets/../../secret.txt", "/%2e%2e/secret.txt", "/..%2fsecret.txt"),
        *("/..%5csecret.txt", "/link.txt", "/up/secret.txt", "/index.html%00"),
    ],
)
def test_7_leaving_the_root_is_403(site, path):
    assert raw.exchange(site, raw.head("GET", path)) == (403, b"forbidden")


def test_7_absolute_and_doubly_encoded_paths_stay_inside(site):
    for path in (f"/{site.root}/secret.txt", "/%252e%252e/secret.txt"):
        assert raw.exchange(site, raw.head("GET", path)) == (200, b"<p>index</p>")


def test_7_without_an_index_a_miss_is_404(start_server, tmp_path):
    server = start_server(env={"MINIHARNESS_WEBUI_DIST": str(tmp_path)})
    assert server.client().http.get("none").status_code == 404


def test_text_is_compressed_for_clients_that_take_it(browser):
    compressed = browser.get("assets/app.js")
    plain = browser.get("assets/app.js", headers={"accept-encoding": "identity"})
    assert compressed.headers["content-encoding"] == "gzip"
    assert "content-encoding" not in plain.headers
    assert compressed.text == plain.text
    assert int(compressed.headers["content-length"]) < len(plain.text) / 10


def test_a_file_is_revalidated_until_it_changes(site, browser):
    path = site.root / "ui/changing.css"
    path.write_text("a {}")
    first = browser.get("changing.css")
    assert first.headers["cache-control"] == "no-cache"
    known = {"if-none-match": first.headers["etag"]}
    assert browser.get("changing.css", headers=known).status_code == 304
    path.write_text("body {}")
    assert browser.get("changing.css", headers=known).text == "body {}"


def test_our_own_ui_comes_with_a_strict_content_security_policy(client):
    policy = client.http.get("").headers["content-security-policy"]
    assert "default-src 'none'; script-src 'self';" in policy
    assert "http" not in policy
