"""webmux on a clock that tests move forward."""

import asyncio
import sys
import time

from webmux_wire import limits

# Connections must not time out when the clock jumps.
limits.HEADER_SECONDS = limits.IDLE_SECONDS = limits.HEARTBEAT_SECONDS = 10**6

import webmux  # noqa: E402
from webmux_wire.endpoint import unary  # noqa: E402


class Loop(asyncio.SelectorEventLoop):
    skipped = 0

    def time(self):
        return time.monotonic() + self.skipped


class Policy(asyncio.DefaultEventLoopPolicy):
    def new_event_loop(self):
        return Loop()


@unary("clock/skip")
def skip(host, *, seconds: float):
    asyncio.get_running_loop().skipped += seconds


if __name__ == "__main__":
    asyncio.set_event_loop_policy(Policy())
    sys.exit(webmux.main())
