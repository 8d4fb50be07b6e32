"""Terminals as a client of the wire sees them."""

import itertools
import os
import sys
from contextlib import suppress

from tests.support.waiting import wait_for

# Prints what comes through a FIFO, and appends its input to a file.
_PUPPET = """
import os, select, sys, tty
tty.setraw(0)
fifo, log = os.open(sys.argv[1], os.O_RDWR), open(sys.argv[2], "ab", 0)
while True:
    for ready in select.select([0, fifo], [], [])[0]:
        data = os.read(ready, 65536)
        log.write(data) if ready == 0 else (sys.stdout.buffer.write(data), sys.stdout.flush())
"""
_numbers = itertools.count(1)


class Follower:
    """A `terminal/follow` stream. It checks the numbering and, with `ansi`, acks what it takes."""

    def __init__(self, client, address, attachment_id=None, ack=True, **options):
        self.attachment_id = attachment_id or f"a{next(_numbers)}"
        self.stream = client.open("terminal/follow", **address, attachmentId=self.attachment_id, **options)
        self.ack = ack and options.get("ansi")
        self.snapshots, self.output = [], []
        self.snapshot = self.next()
        assert self.snapshot["type"] == "snapshot"

    @property
    def text(self):
        """The last snapshot and the output since."""
        return self.snapshots[-1]["screen"] + "".join(self.output)

    def next(self):
        item = self.stream.next()
        if item["type"] == "output":
            assert item["sequence"] == self.sequence + 1
            self.output.append(item["data"])
        elif item["type"] == "snapshot":
            self.snapshots.append(item)
            self.output = []
        self.info = item.get("info") or self.info
        if "sequence" in item:
            self.sequence = item["sequence"]
            if self.ack:
                self.stream.send({"type": "ack", "sequence": self.sequence})
        return item

    def until(self, fact):
        while not fact():
            self.next()

    def see(self, text):
        if text not in self.text:
            self.until(lambda: text in ("".join(self.output[-50:]) if len(self.output) > 50 else self.text))

    def type(self, data):
        self.stream.send({"type": "write", "data": data})


class Program:
    def __init__(self, client, session_id, terminal_id):
        self.client, self.session_id, self.id = client, session_id, terminal_id
        self.address = {"agentId": session_id, "id": terminal_id}

    @classmethod
    def start(cls, client, cwd, argv, **options):
        session_id = client.call("session/create", cwd=str(cwd), cmd=argv, **options)["sessionId"]
        return cls(client, session_id, client.values(session_id)["mainTerminal"])

    @classmethod
    def puppet(cls, client, cwd):
        """A program in raw mode that prints what the test `emit`s and keeps what it has `received`."""
        fifo, log = (cwd / f"{name}{next(_numbers)}" for name in ("fifo", "input"))
        os.mkfifo(fifo)
        program = cls.start(client, cwd, [sys.executable, "-ISc", _PUPPET, str(fifo), str(log)])
        program._fifo, program._log = fifo, log
        wait_for(log.exists, "the program to start")
        return program

    def emit(self, data):
        self._fifo.write_bytes(data.encode() if isinstance(data, str) else data)

    def received(self, ending=""):
        """All of the program's input, once it ends in `ending`."""
        with suppress(AssertionError):
            wait_for(lambda: self._log.read_bytes().endswith(ending.encode()))
        text = self._log.read_bytes().decode()
        assert text.endswith(ending), repr(text[-500:])
        return text

    def follow(self, client=None, **options):
        return Follower(client or self.client, self.address, **options)

    def call(self, verb, **args):
        return self.client.call(f"terminal/{verb}", **self.address | args)

    def refusal(self, verb, **args):
        return self.client.refusal(f"terminal/{verb}", **self.address | args)

    def info(self):
        listed = self.client.call("terminal/list", sessionId=self.session_id)
        return next(info for info in listed if info["id"] == self.id)

    def shell(self, terminal_id="extra", **options):
        """Open an extra shell in the same session."""
        shell = Program(self.client, self.session_id, terminal_id)
        shell.call("create", **{"cols": 80, "rows": 24} | options)
        return shell
