import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webmux_agents.jobs.job import Output
from webmux_agents.jobs.matching import Candidate, Claim, assign, likeness
from webmux_agents.jobs.shell_calls import continuation
from webmux_agents.proc import Process


@pytest.mark.parametrize(
    ("command", "arguments"),
    [
        (
            "echo 'a b'",
            ["/bin/bash", "-c", "-l", "source /s.sh && eval 'echo '\"'\"'a b'\"'\"'' < /dev/null"],
        ),
        ("make all", ["bwrap", "--ro-bind", "/", "/", "--", "/bin/bash", "-lc", "make all"]),
        ("/bin/bash -lc 'sleep 9'", ["sleep", "9"]),
        ("cd app && pytest -x", ["/venv/bin/python", "/venv/bin/pytest", "-x"]),
        ("npm run dev &", ["npm run dev", "", ""]),
        ("sleep $N", ["/usr/bin/sleep", "5"]),
    ],
)
def test_a_command_is_recognised_however_it_is_wrapped(command, arguments):
    assert likeness(command, arguments)


@pytest.mark.parametrize(
    ("command", "arguments"),
    [
        ("node -v", ["node", "mcp.js"]),
        ("ls", ["server", "ls"]),
        ("head -5", ["sleep", "5"]),
        (":", ["sh", "-c", "x"]),
        ("x", []),
    ],
)
def test_other_processes_are_not(command, arguments):
    assert likeness(command, arguments) is None


def test_each_process_goes_to_the_call_nearest_in_time_and_older_ones_to_none():
    def candidate(pid, started, parent=1, arguments=("sleep", "9")):
        return Candidate(Process(pid, started), parent, pid, list(arguments))

    found = [candidate(2, 50), candidate(3, 101), candidate(4, 131), candidate(5, 132, 3, ["child"])]
    claims = [Claim(name, "sleep 9", 90, at, math.inf, frozenset()) for name, at in (("a", 100), ("b", 130))]
    pids = {name: {it.pid for it in owned} for name, owned in assign(found, claims).items()}
    assert pids == {"a": {3, 5}, "b": {4}}


def test_repeated_output_is_added_once_also_when_only_its_end_is_reported():
    whole = "".join(f"line {number}\n" for number in range(100))
    assert continuation(whole[:300], whole[:400]) == whole[300:400]
    assert continuation(whole[:400], whole[100:500]) == whole[400:500]


@given(st.lists(st.text(st.characters(codec="utf-8"))), st.integers(0, 30), st.integers(0, 60))
def test_frames_are_the_exact_bytes_at_their_offsets(pieces, limit, offset):
    output, whole = Output(limit), "".join(pieces).encode()
    for piece in pieces:
        output.add(piece)
    assert output.total == len(whole)
    assert min(len(whole), limit - 3) <= output.total - output.earliest <= limit
    for frame in output.frames(offset):
        (chunk,) = frame["chunks"]
        assert chunk["text"].encode() == whole[chunk["at"] : frame["next"]]
        assert frame.get("lossy", False) == (chunk["at"] > offset)
        offset = frame["next"]
    assert offset >= len(whole)
