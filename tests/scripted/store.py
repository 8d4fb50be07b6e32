"""Conversations on disk, kept as the ACP updates that replay them, and the registration file."""

import fcntl
import json
import os
import time
from contextlib import suppress

from tests.scripted.rig import CONFIG, RIG, note

VERSION = "2.1.316"
CONVERSATIONS = f"{RIG}/conversations"


def new_id():
    digits = os.urandom(16).hex()
    return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-8{digits[17:20]}-{digits[20:]}"


def read(conversation_id):
    """The entries of a conversation; none for one that was never prompted."""
    try:
        with open(f"{CONVERSATIONS}/{conversation_id}.jsonl") as file:
            return [json.loads(line) for line in file if line.endswith("\n")]
    except FileNotFoundError:
        return []


def listing(cwd):
    rows = []
    files = os.scandir(CONVERSATIONS) if os.path.isdir(CONVERSATIONS) else []
    for file in sorted(files, key=lambda file: -file.stat().st_mtime_ns):
        conversation_id = file.name.removesuffix(".jsonl")
        entries = read(conversation_id)
        if entries and (cwd is None or entries[0]["cwd"] == os.path.realpath(cwd)):
            changed = file.stat().st_mtime
            stamp = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(changed))
            row = {"sessionId": conversation_id, "cwd": entries[0]["cwd"], "title": entries[0]["title"]}
            rows.append({**row, "updatedAt": f"{stamp}.{int(changed % 1 * 1000):03}Z"})
    return rows


class Conversation:
    """An open conversation. Like the real agent it allows a second writer, but it tells the journal."""

    def __init__(self, side, cwd, conversation_id=None):
        self.id = conversation_id or new_id()
        self.cwd = os.path.realpath(cwd)
        self.side = side
        self.entries = read(self.id)
        self.options = {"mode": "default", "model": "default", "effort": "default", "fast": False}
        for entry in self.entries:
            self.options.update(entry.get("restores", {}))
        os.makedirs(f"{RIG}/locks", exist_ok=True)
        self._lock = os.open(f"{RIG}/locks/{self.id}", os.O_CREAT | os.O_RDWR)
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            note("second-writer", side=side, conversation=self.id)
        note("open", side=side, conversation=self.id)

    @property
    def updates(self):
        return [entry["update"] for entry in self.entries if "update" in entry]

    @property
    def title(self):
        return self.entries[0]["title"] if self.entries else None

    def begin(self, title):
        if not self.entries:
            self.append({"cwd": self.cwd, "title": title[:60]})

    def append(self, entry):
        self.entries.append(entry)
        os.makedirs(CONVERSATIONS, exist_ok=True)
        with open(f"{CONVERSATIONS}/{self.id}.jsonl", "ab", buffering=0) as file:
            file.write(json.dumps(entry).encode() + b"\n")

    def rewrite(self, entries):
        os.unlink(f"{CONVERSATIONS}/{self.id}.jsonl")
        self.entries = []
        for entry in entries:
            self.append(entry)

    def close(self):
        os.close(self._lock)


class Registration:
    def __init__(self, entrypoint, enabled=True):
        self.path = f"{CONFIG}/sessions/{os.getpid()}.json"
        self.enabled = enabled
        with open("/proc/self/stat") as file:
            start_time = file.read().rpartition(") ")[2].split()[19]
        machine = ""
        with suppress(OSError), open("/etc/machine-id") as file:
            machine = file.read().strip()
        self.record = {
            "pid": os.getpid(),
            "startedAt": int(time.time() * 1000),
            "procStart": start_time,
            "version": VERSION,
            "kind": "interactive",
            "entrypoint": entrypoint,
            "pidDomain": f"linux:{machine}:{os.readlink('/proc/self/ns/pid')}",
            "status": "idle",
        }

    def update(self, **fields):
        self.record.update(fields, updatedAt=int(time.time() * 1000))
        if self.enabled:
            os.makedirs(os.path.dirname(self.path), exist_ok=True)
            with open(self.path, "w") as file:  # In place, as the real one: a reader may see half of it.
                json.dump({key: value for key, value in self.record.items() if value is not None}, file)

    def remove(self):
        self.enabled = False
        with suppress(FileNotFoundError):
            os.unlink(self.path)
