"""The manual agrees with the code."""

import re

import webmux
from tests.support.server import REPOSITORY
from webmux_wire import endpoints
from webmux_wire.endpoint import ROUTES, STREAMS, UNARY

API = "\n".join(path.read_text() for path in sorted((REPOSITORY / "docs/api").glob("*.md")))
SOURCE = "\n".join(
    path.read_text()
    for package in ("webmux_agents", "webmux_wire")
    for path in (REPOSITORY / package).rglob("*.py")
)


def declared():
    endpoints.declare_all()
    return {name: endpoint for name, endpoint in (UNARY | STREAMS).items() if not name.startswith("probe/")}


def test_every_endpoint_is_documented_with_exactly_its_arguments():
    rows = re.findall(r"^\| `([\w$/]+)` \|([^|]*)\|", API, re.MULTILINE)
    for name, endpoint in declared().items():
        expected = {field + ("" if it.required else "?") for field, it in endpoint.fields.items()}
        documented = [set(re.findall(r"`([^`]+)`", cell)) for first, cell in rows if first == name]
        assert expected in documented, name


def test_every_route_is_documented():
    declared()
    assert [path for _, path in ROUTES if path not in API] == []


def test_every_error_code_is_documented():
    codes = set(re.findall(r'(?:Refusal|Error|_error)\(\s*(?:[\w.]+,\s*)?"([a-z-]+/[a-z_-]+)"', SOURCE))
    assert len(codes) > 30
    assert sorted(code for code in codes if not code.startswith("cli/") and f"`{code}`" not in API) == []


def test_the_manual_names_nothing_that_the_code_lacks():
    namespaces = {name.partition("/")[0] for name in declared()}
    named = set(
        re.findall(rf"^\| `((?:{'|'.join(map(re.escape, namespaces))})/[\w-]+)` \|", API, re.MULTILINE)
    )
    assert sorted(name for name in named if f'"{name}"' not in SOURCE) == []


def test_every_command_and_option_has_help_and_is_in_the_manual():
    page, parser = (REPOSITORY / "docs/command-line.md").read_text(), webmux.build_parser()
    [commands] = [action.choices for action in parser._actions if action.dest == "command"]
    for name, command in commands.items():
        assert re.search(rf"`webmux \[?{name}\b", page), name
        for action in command._actions:
            assert action.help, action.dest
            assert [it for it in action.option_strings if it not in page and action.dest != "help"] == []
    variables = set(re.findall(r'"(MINIHARNESS_\w+|WEBMUX_TOKEN|WEBMUX_STATE_DIR)"', SOURCE))
    assert [name for name in variables if name not in parser.epilog or name not in page] == []


def test_every_link_in_the_manual_leads_somewhere():
    for page in [*REPOSITORY.glob("*.md"), *(REPOSITORY / "docs").rglob("*.md")]:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name} links to {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
                assert anchor in slugs, f"{page.name} links to {target}#{anchor}"
