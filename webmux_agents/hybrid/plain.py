"""Sessions in `terminal` mode: one command on one terminal."""

from collections.abc import Mapping, Sequence

from webmux_agents import proc
from webmux_agents.hybrid.services import Services
from webmux_agents.hybrid.terminal_side import Size, new_terminal_id
from webmux_agents.profiles import PROFILES
from webmux_agents.session import Session
from webmux_agents.terminal.signals import Signal
from webmux_agents.terminal.terminal import Terminal


class PlainSession:
    def __init__(self, services: Services, session: Session) -> None:
        self.has_had_input = False
        self._services = services
        self._session = session

    async def start(self, argv: Sequence[str], env: Mapping[str, str], size: Size) -> None:
        session, terminal_id = self._session, new_terminal_id()
        session.set_state(mainTerminal=terminal_id)
        # An agent that calls `webmux run` passes its marker, but this session is not to end with it.
        env = {name: value for name, value in env.items() if name != proc.MARKER_VARIABLE}
        terminal = await self._services.terminals.open(
            session, terminal_id, argv, env, cols=size[0], rows=size[1]
        )
        self._services.records.set_root(session.id, terminal.process)
        terminal.on_input.add(self._typed)
        terminal.on_signal.add(lambda heard: self._hear(terminal, heard))
        terminal.on_exit.add(self._release)

    async def close(self) -> None:
        await self._services.terminals.close_all(self._session)
        self._release()

    def _typed(self) -> None:
        self.has_had_input = True

    def _hear(self, terminal: Terminal, heard: Signal) -> None:
        """An agent that the user runs by hand has its conversation for as long as it runs."""
        for profile in PROFILES:
            if (named := profile.reported_conversation(heard)) and (
                root := proc.status(terminal.process.pid)
            ):
                self._services.claims.ask_for(named, self._session.id)
                self._services.claims.set(self._session.id, named, proc.Process.of(root.foreground))

    def _release(self) -> None:
        self._services.claims.set(self._session.id, None)
        self._services.records.set_root(self._session.id, None)
