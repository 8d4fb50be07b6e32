"""How much may be on its way to a viewer, judged by its acks. No I/O."""

from collections import deque

INITIAL_BYTES = 256 << 10
MIN_BYTES = 16 << 10
MAX_BYTES = 4 << 20
# How long a frame may wait behind others, on the link or in the viewer. Ctrl-C shows that much later.
QUEUEING_SECONDS = 0.04


class Window:
    def __init__(self) -> None:
        self.size = INITIAL_BYTES
        self.in_flight = 0
        self.acknowledged_bytes = 0
        self.measured = False
        self._round_trip = float("inf")
        # Each frame's sequence, size and time of sending, and the bytes in flight with it.
        self._frames: deque[tuple[int, int, float, int]] = deque()

    def admits(self, size: int) -> bool:
        # A viewer may put off the ack of a few bytes, such as an echo. That must not hold up what follows.
        return self.in_flight < MIN_BYTES // 2 or self.in_flight + size <= self.size

    def sent(self, sequence: int, size: int, now: float) -> None:
        self.in_flight += size
        self._frames.append((sequence, size, now, self.in_flight))

    def acknowledged(self, sequence: int, now: float) -> None:
        if not self._frames or self._frames[0][0] > sequence:
            return
        while self._frames and self._frames[0][0] <= sequence:
            _, size, sent_at, delivered = self._frames.popleft()
            self.in_flight -= size
            self.acknowledged_bytes += size
        took = max(now - sent_at, 1e-6)
        self._round_trip = min(self._round_trip, took)
        fitting = int(delivered / took * (self._round_trip + QUEUEING_SECONDS))
        if fitting >= delivered:
            # A quick ack for a few bytes says little about many, so growth is in steps.
            fitting = max(self.size if self.measured else 0, min(fitting, 2 * delivered + MIN_BYTES))
        self.size = min(max(fitting, MIN_BYTES), MAX_BYTES)
        self.measured = True

    def forget(self) -> None:
        """Stop waiting for the acks of what was sent."""
        self._frames.clear()
        self.in_flight = 0
