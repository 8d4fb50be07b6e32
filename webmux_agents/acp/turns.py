"""Running turns: sending the queue's messages, steering, cancelling, and the turns that an agent starts."""

import asyncio
from collections.abc import Callable

from webmux_agents.acp import prompts
from webmux_agents.acp.agent_state import add_notice
from webmux_agents.acp.connector import AgentError
from webmux_agents.acp.dialect import TurnSignal
from webmux_agents.acp.link import Link
from webmux_agents.acp.media import Media
from webmux_agents.acp.outcomes import ABORTED, COMPLETED, error_reason, reason_for_result, usage_of
from webmux_agents.acp.queue import NEXT_STEP, NEXT_TURN, Queue
from webmux_agents.acp.recovery import note_unconfirmed
from webmux_agents.acp.requests import Requests
from webmux_agents.acp.timeline import Timeline
from webmux_agents.acp.timer import Timer
from webmux_agents.attention import clear_attention, raise_attention
from webmux_agents.errors import Refusal
from webmux_agents.jsontext import Json
from webmux_agents.projections import message_text
from webmux_agents.session import Session
from webmux_agents.tasks import Tasks

CANCEL_SECONDS = 10
# A turn that the agent started, and whose end it does not announce, is over after this much silence.
SILENCE_SECONDS = 5


class Turns:
    """Lives as long as one link. At most one prompt and one steering message are under way at a time."""

    def __init__(
        self,
        link: Link,
        session: Session,
        timeline: Timeline,
        queue: Queue,
        requests: Requests,
        media: Media,
        tasks: Tasks,
        changed: Callable[[], None],
    ) -> None:
        self.link = link
        # Whether queued messages may go.
        self.ready = False
        self.cancelling = False
        self._session = session
        self._timeline = timeline
        self._queue = queue
        self._requests = requests
        self._media = media
        self._tasks = tasks
        self._changed = changed
        self._prompting: asyncio.Task[None] | None = None
        self._steering: asyncio.Task[None] | None = None
        self._prompt_is_open = False
        # Whether the agent has announced the turn of its own that runs, and whether the turn has failed.
        self._announced = self._failed = False
        self._own_turn_follows = False
        self._silence = Timer(self._went_silent)
        self._cancel_deadline = Timer(self._cancel_was_ignored)
        self._steering_deadline = Timer(self._steering_was_ignored)

    @property
    def can_steer(self) -> bool:
        return (
            self.ready
            and self._timeline.in_turn
            and not self.cancelling
            and self.link.capabilities["steering"]
        )

    def advance(self) -> None:
        """Send whatever can be sent now."""
        if self.ready and not self._steering:
            if self._queue.steering and self.can_steer:
                self._steering = self._tasks.spawn(self._steer(self._queue.steering[0]))
            else:
                self._queue.unsteer()
                if self._queue.due and not self._prompting and not self._timeline.in_turn:
                    self._prompting = self._tasks.spawn(self._prompt(self._queue.due))
        self._changed()

    def cancel(self) -> None:
        if not self._timeline.in_turn or self.cancelling:
            self._requests.cancel_all()
            return
        self.cancelling = True
        self.link.cancel()
        self._requests.cancel_all()
        if self._prompt_is_open:
            self._cancel_deadline.restart(CANCEL_SECONDS)
        else:
            self._end(ABORTED)
            self.advance()

    async def wait_for_end(self, seconds: float) -> None:
        if under_way := [task for task in (self._prompting, self._steering) if task]:
            await asyncio.wait(under_way, timeout=seconds)

    def stop(self, reason: Json) -> None:
        """The link is gone."""
        self.ready = False
        for task in filter(None, (self._prompting, self._steering)):
            task.cancel()
        self._give_up_steering()
        if self._timeline.in_turn:
            self._end(ABORTED if self.cancelling else reason)
        self._requests.cancel_all()
        self._queue.unsteer()

    def agent_is_active(self) -> None:
        """There is content or a request, which needs a turn."""
        if not self._timeline.in_turn:
            self._timeline.start_turn()
            self._changed()
        if not self._prompt_is_open and not self._announced:
            self._silence.restart(SILENCE_SECONDS)

    def signalled(self, signal: TurnSignal) -> None:
        if self._prompt_is_open:
            self._failed |= signal == "failed"
        elif signal == "started":
            self._announced = True
            self._silence.cancel()
            self.agent_is_active()
        elif self._timeline.in_turn:
            self._end(
                COMPLETED if signal == "ended" else error_reason("agent_error", "The agent's turn failed")
            )
            self.advance()

    async def _prompt(self, message: Json) -> None:
        try:
            prompt = await prompts.to_prompt(message, self._media, self.link)
            if self._session.log.problem:
                self._queue.pause("error")
            # Reading attachments takes a moment, in which anything may have happened.
            if self.ready and self._queue.due is message and not self._timeline.in_turn:
                await self._run_turn(message, prompt)
        finally:
            self._prompting = None
            self.advance()

    async def _run_turn(self, message: Json, prompt: prompts.Prompt) -> None:
        self._timeline.start_turn()
        self._queue.pop(NEXT_TURN)
        seq = self._log_sent(message, prompt)
        if self._session.values["title"] is None:
            self._session.set_title(message_text(message), "fallback", seq)
        # What the disk does not show as sent would be sent again after a crash.
        if problem := self._session.log.problem or self.link.dialect.why_blocked(message_text(message)):
            self._end(error_reason("not_sent", problem))
            return
        self._prompt_is_open = True
        if not self._requests:
            clear_attention(self._session)
        self._changed()
        try:
            result = await self.link.request("session/prompt", {"prompt": prompt.content}, seconds=None)
        except AgentError as error:
            is_login = self.link.dialect.is_login_error(error.rpc_code, error.message)
            reason = error_reason("auth_required" if is_login else "agent_error", error.message)
            self._end(ABORTED if self.cancelling else reason)
        else:
            reason = reason_for_result(result, self._timeline.last_reply, self._failed, self.link.dialect)
            self._end(reason, usage_of(result))
        if self._own_turn_follows:
            self._own_turn_follows = False
            self.agent_is_active()

    def _log_sent(self, message: Json, prompt: prompts.Prompt) -> int:
        """Returns the message's seq."""
        seq: int = self._timeline.user_message(message)["seq"]
        for name in prompt.by_path:
            text = f"{name} was sent as a path, because the agent would not take its content."
            add_notice(self._session, "attachment-by-path", text, name=name)
        return seq

    def _end(self, reason: Json, usage: Json | None = None) -> None:
        self._silence.cancel()
        self._cancel_deadline.cancel()
        kind: str = reason["kind"]
        # An agent may ask a question and finish its turn without waiting for the answer.
        self._requests.cancel_all(keep_forms=kind == "completed")
        # A cancel has paused the queue already, or meant not to.
        if kind not in ("completed", "max-tokens") and not self.cancelling:
            self._queue.pause({"aborted": "cancelled", "blocked": "refusal"}.get(kind, kind))
        self._timeline.end_turn(reason, usage)
        if kind in ("error", "blocked", "interrupted"):
            raise_attention(self._session, "error", "agent")
        elif kind != "aborted" and not self._queue.due and not self._queue.steering:
            raise_attention(self._session, "done", "agent")
        self._prompt_is_open = self._announced = self._failed = self.cancelling = False
        if self._queue.in_flight:
            self._steering_deadline.restart(CANCEL_SECONDS)

    async def _steer(self, message: Json) -> None:
        try:
            prompt = await prompts.to_prompt(message, self._media, self.link)
            if self.can_steer and self._queue.steering[:1] == [message]:
                await self._send_steering(self._queue.steering[0], prompt)
        finally:
            self._steering = None
            self.advance()

    async def _send_steering(self, message: Json, prompt: prompts.Prompt) -> None:
        params = {"prompt": prompt.content, "_meta": {"steering": {"idleBehavior": "promptRequired"}}}
        try:
            self._session.set_state(_steered=message["id"], must_write=True)
            self._queue.in_flight = message
            outcome = (await self.link.request("_session/steering", params, seconds=None)).get("outcome")
        except Refusal as refusal:
            outcome = refusal.message
        self._steering_deadline.cancel()
        self._queue.in_flight = None
        # An agent that ignores `idleBehavior` has made a turn of it; queueing it too would send it twice.
        if outcome in ("injected", "startedNewTurn"):
            self._own_turn_follows = outcome == "startedNewTurn" and self._prompt_is_open
            self.agent_is_active()
            self._log_sent(message, prompt)
            self._queue.pop(NEXT_STEP)
            return
        self._session.set_state(_steered=None)
        self._queue.unsteer()
        if outcome != "promptRequired":
            text = f"Steering failed, so the message is next in the queue ({outcome!s:.200})."
            add_notice(self._session, "steering-failed", text, "warning")

    def _give_up_steering(self) -> None:
        self._steering_deadline.cancel()
        if message := self._queue.in_flight:
            self._queue.in_flight = None
            self.agent_is_active()
            self._timeline.user_message(message)
            self._queue.pop(NEXT_STEP)
            note_unconfirmed(self._session)

    def _steering_was_ignored(self) -> None:
        if self._steering:
            self._steering.cancel()
        self._give_up_steering()

    def _cancel_was_ignored(self) -> None:
        self.link.connector.end(f"The agent did not stop its turn within {CANCEL_SECONDS} s, so it was ended")

    def _went_silent(self) -> None:
        # Only a form or permission request, or a tool that has not ended, explains a silence.
        if self._requests or self._timeline.has_open_calls:
            self._silence.restart(SILENCE_SECONDS)
        else:
            self._end(COMPLETED)
            self.advance()
