"""Properties of every path through the switch's table."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webmux_agents.hybrid.machine import TRANSITIONS, Machine


@pytest.mark.parametrize("route", TRANSITIONS, ids=str)
@given(data=st.data())
def test_a_new_side_starts_only_after_the_old_one_has_stopped_and_failures_are_cleaned_up(route, data):
    machine, path = Machine(route), []
    while machine.ending is None:
        outcome = data.draw(st.sampled_from(list(TRANSITIONS[route][machine.phase])))
        path.append((machine.phase, outcome))
        machine.advance(outcome)
    phases = [phase for phase, _ in path]
    if "starting" in phases and route.origin:
        assert path[phases.index("starting") - 1] == ("stopping", "done")
    if machine.ending == "stayed" and {"cancelling", "stopping", "starting"} & set(phases):
        assert path[-1] == ("rolling_back", "done")
    if machine.ending == "arrived":
        assert path[-1] == ("loading" if route.target == "acp" else "starting", "done")
    assert (machine.ending == "stranded") == (path[-1] == ("rolling_back", "failed"))


@pytest.mark.parametrize("route", TRANSITIONS, ids=str)
def test_any_step_may_succeed_or_fail(route):
    assert all({"done", "failed"} <= outcomes.keys() for outcomes in TRANSITIONS[route].values())
