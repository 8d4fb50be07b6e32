"""Tests wait for facts. The limit is generous, because only a failing test ever reaches it."""

import time

PATIENCE = 40


def wait_for(fact, what="the fact", seconds=PATIENCE):
    """Poll until `fact()` is true, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := fact()):
        assert time.monotonic() < deadline, f"timed out waiting for {what() if callable(what) else what}"
        time.sleep(0.02)
    return value
