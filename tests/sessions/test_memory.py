"""What the server gives back once sessions are gone."""

import os

from tests.support.terminals import Program
from tests.support.waiting import wait_for


def test_worker_threads_end_after_sessions_go_and_the_server_works_on(server, client):
    def threads():
        return len(os.listdir(f"/proc/{server.process.pid}/task"))

    def use_a_terminal():
        program = Program.start(client, server.project, ["sh", "-c", r"printf '\033[32mgreen\n'; cat"])
        program.follow().see("green")
        assert threads() > 2
        client.call("session/close", sessionId=program.session_id)

    use_a_terminal()
    wait_for(lambda: threads() == 2, "only the loop and the collector to be left")
    use_a_terminal()
    assert server.stop() == 0
