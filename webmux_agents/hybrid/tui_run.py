"""One run of an agent's TUI: what it is doing, and how to make it stop."""

import asyncio
import math
from collections.abc import Callable, Sequence
from contextlib import suppress

from webmux_agents.errors import Refusal
from webmux_agents.hybrid.launcher import is_conversation_id
from webmux_agents.listeners import Listeners
from webmux_agents.profiles.base import Observer, Profile, Sighting
from webmux_agents.tasks import Tasks
from webmux_agents.terminal.signals import Signal
from webmux_agents.terminal.terminal import Terminal

LOOK_GAP_SECONDS = 0.25
POLL_SECONDS = 0.1
READY_SECONDS = 10
# A TUI that has drawn something and then keeps still shows a dialog, such as a login, and takes input.
STILL_SECONDS = 1.5
# How long a message that was just sent may take to show as a turn.
SUBMIT_SECONDS = 0.3
# Codex signals the start and end of a turn in two steps, and between them seems to work in the background.
SIGNALLING_SECONDS = 0.3
LAST_LINES = 8


class TuiRun:
    def __init__(
        self, terminal: Terminal, profile: Profile, observer: Observer, started_at: int, *, has_prompt: bool
    ) -> None:
        self.terminal = terminal
        self.observer = observer
        self.started_at = started_at
        self.sighting = Sighting()
        self.has_worked = False
        # Called with the sighting before, and whether the TUI has since signalled in answer to keys.
        self.on_sighting: Listeners[[Sighting, bool]] = Listeners()
        self._profile = profile
        self._looking = asyncio.Lock()
        self._due = asyncio.Event()
        self._heard = asyncio.Event()
        self._has_had_input = has_prompt
        self._has_reacted = self._has_just_reacted = False
        self._typed_at = -math.inf  # Reset once the TUI has reacted.
        self._tasks = Tasks()
        self._time = asyncio.get_running_loop().time
        terminal.on_signal.add(self._hear)
        terminal.on_input.add(self._typed)
        terminal.on_exit.add(self._heard.set)
        self._tasks.spawn(self._keep_looking())
        self._becoming_ready = self._tasks.spawn(self._become_ready())

    @property
    def has_exited(self) -> bool:
        return self.terminal.state != "running"

    @property
    def may_have_worked(self) -> bool:
        """A turn can be too short to be seen, and some TUIs report none."""
        return self.has_worked or self._has_reacted or self.sighting.in_turn is None

    async def look(self) -> Sighting:
        async with self._looking:
            has_reacted, self._has_just_reacted = self._has_just_reacted, False
            sighting = self.sighting
            with suppress(OSError):  # Descriptors have run out, which must not keep a TUI from being ended.
                sighting = await asyncio.to_thread(self.observer.look)
            if not is_conversation_id(sighting.conversation_id or ""):
                sighting = sighting._replace(conversation_id=None)
            if not self.has_exited:
                before, self.sighting = self.sighting, sighting
                self.has_worked |= bool(sighting.in_turn)
                self.on_sighting.emit(before, has_reacted)
        return self.sighting

    async def ready(self) -> None:
        """Returns once the TUI takes input, or has exited."""
        await asyncio.wait([self._becoming_ready])

    async def restrict(self) -> None:
        """Type what restricts the agent as the chat did, where no flag can."""
        if keys := await asyncio.to_thread(self.observer.opening_keys):
            if not self._has_spoken(self.sighting) and not await self._wait_until(
                self._has_spoken, READY_SECONDS
            ):
                message = f"{self._profile.title} did not become ready, so its mode could not be set"
                raise Refusal("agent/start-failed", message)
            await self._press(keys)

    async def interrupt(self, seconds: float) -> bool:
        """End the turn, if there is one. False if it outlasts `seconds`."""
        deadline = self._time() + seconds
        while self._time() < self._typed_at + SUBMIT_SECONDS and not self.has_exited:
            await self._pause()
        # Keys are sent only during a turn: in an idle TUI they can open a menu that rewinds it.
        while not self._is_idle(await self.look()):
            if self._time() >= deadline:
                return False
            await self._press(self._profile.interrupt_keys)
            if await self._wait_until(
                self._is_idle, min(self._profile.interrupt_repeat, deadline - self._time())
            ):
                break
        return True

    async def confirm_background(self) -> None:
        """Afterwards, background work in the sighting is more than a moment between two signals."""
        if self.sighting.background:
            await self._wait_until(lambda sighting: not sighting.background, SIGNALLING_SECONDS)

    async def wait_until_idle(self) -> None:
        await self._wait_until(self._is_idle, math.inf, poll=1)

    async def last_words(self) -> Refusal:
        lines = [line for line in (await self.terminal.screen_text()).splitlines() if line.strip()]
        status = self.terminal.exit_code
        output = "\n".join(lines[-LAST_LINES:]) if status else ""
        message = f"{self._profile.title} exited with status {status}\n{output}"
        return Refusal("agent/exited", message.strip(), exitCode=status)

    async def stop_looking(self) -> None:
        await self._tasks.close()

    async def _press(self, keys: Sequence[str]) -> None:
        for number, key in enumerate(keys):
            if number:
                await asyncio.sleep(self._profile.interrupt_gap)
            self.terminal.send_keys(key)

    def _has_spoken(self, sighting: Sighting) -> bool:
        return self.has_exited or sighting.in_turn is not None

    def _is_idle(self, sighting: Sighting) -> bool:
        return self.has_exited or not sighting.in_turn

    def _hear(self, heard: Signal) -> None:
        if self.observer.hear(heard):
            self._has_just_reacted = self._has_reacted = self._has_had_input
            self._typed_at = -math.inf
            self._due.set()
            self._heard.set()

    def _typed(self) -> None:
        self._has_had_input, self._typed_at = True, self._time()
        self._due.set()

    async def _keep_looking(self) -> None:
        while True:
            await self._due.wait()
            self._due.clear()
            await self.look()
            await asyncio.sleep(LOOK_GAP_SECONDS)
            if not self._due.is_set():
                await self.look()  # An agent's files trail its signals and the keys that change them.
                await asyncio.sleep(LOOK_GAP_SECONDS)

    async def _pause(self, seconds: float = POLL_SECONDS) -> None:
        """Until the next signal, or for at most that long."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._heard.wait()
        self._heard.clear()

    async def _wait_until(
        self, holds: Callable[[Sighting], bool], seconds: float, poll: float = POLL_SECONDS
    ) -> bool:
        deadline = self._time() + seconds
        while (remaining := deadline - self._time()) > 0:
            await self._pause(min(poll, remaining))
            if holds(await self.look()):
                return True
        return False

    async def _become_ready(self) -> None:
        deadline, drawn = self._time() + READY_SECONDS, ""
        while self._time() < deadline and not await self._wait_until(self._has_spoken, STILL_SECONDS):
            before, drawn = drawn, await self.terminal.screen_text()
            if drawn and drawn == before:
                return
