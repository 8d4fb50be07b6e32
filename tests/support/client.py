"""A client of the wire, built on third-party HTTP and WebSocket libraries and none of webmux's code."""

import itertools
import json
import queue
import ssl
import threading
import uuid
from contextlib import ExitStack, suppress

import httpx
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.support.waiting import PATIENCE, wait_for

# Shared, as httpx would otherwise load the system's certificates for every client.
NO_CERTIFICATES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


class WireError(Exception):
    def __init__(self, error):
        super().__init__(f"{error['code']}: {error['message']} {error['details']}")
        self.code, self.message, self.details = error["code"], error["message"], error["details"]


class StreamEnded(Exception):
    pass


class Stream:
    def __init__(self, mux, stream_id):
        self.id = stream_id
        self.frames = queue.Queue()
        self.seen = []
        self._mux = mux

    def frame(self, seconds=PATIENCE):
        try:
            return self.frames.get(timeout=seconds)
        except queue.Empty:
            raise AssertionError(f"no frame came; the last items were {self.seen[-3:]!r:.3000}") from None

    def next(self, seconds=PATIENCE):
        """The next item. Raises WireError or StreamEnded when the stream is over."""
        frame = self.frame(seconds)
        if frame["type"] == "error":
            raise WireError(frame["error"])
        if frame["type"] != "item":
            raise StreamEnded(frame["type"])
        self.seen.append(frame.get("value"))
        return self.seen[-1]

    def until(self, predicate):
        while not predicate(item := self.next()):
            pass
        return item

    def rest(self):
        """Every item up to the stream's end."""
        items = []
        with suppress(StreamEnded):
            while True:
                items.append(self.next())
        return items

    def error(self):
        try:
            self.rest()
        except WireError as error:
            return error
        raise AssertionError("the stream ended without an error")

    def send(self, value):
        self._mux.send({"type": "item", "streamId": self.id, "value": value})

    def cancel(self):
        self._mux.send({"type": "cancel", "streamId": self.id})


def _binary_frame(message):
    head, _, data = message.partition(b"\n")
    stream_id, sequence = json.loads(head)
    output = {"type": "output", "sequence": sequence, "data": data.decode(errors="replace"), "bytes": data}
    return {"type": "item", "streamId": stream_id, "value": output}


class Mux:
    def __init__(self, socket):
        self.socket = socket
        self._streams = {}
        self._ids = itertools.count(1)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def open(self, endpoint, /, **args):
        stream = Stream(self, f"s{next(self._ids)}")
        self._streams[stream.id] = stream
        self.send({"type": "open", "streamId": stream.id, "endpoint": endpoint, "payload": {"args": args}})
        return stream

    def send(self, frame):
        self.socket.send(json.dumps(frame))

    def close(self):
        self.socket.close()
        self._reader.join()

    def _read(self):
        with suppress(ConnectionClosed):
            for message in self.socket:
                frame = json.loads(message) if isinstance(message, str) else _binary_frame(message)
                self._streams[frame["streamId"]].frames.put(frame)
        for stream in list(self._streams.values()):
            stream.frames.put({"type": "disconnected"})


class Client:
    """One device."""

    def __init__(self, url, token, tls=None):
        self.url = url
        self._tls = tls
        self.headers = {"authorization": f"Bearer {token}"} if token else {}
        self._open = ExitStack()
        self.http = self._open.enter_context(
            httpx.Client(
                base_url=url,
                headers=self.headers,
                timeout=2 * PATIENCE,
                trust_env=False,
                verify=tls or NO_CERTIFICATES,
            )
        )
        self._mux = None

    def post(self, endpoint, /, **args):
        envelope = {"type": "client-request", "rpcId": str(uuid.uuid4()), "method": endpoint}
        body = json.dumps({**envelope, "payload": {"args": args}})
        return self.http.post(f"api/{endpoint}", content=body, headers={"content-type": "application/json"})

    def call(self, endpoint, /, **args):
        response = self.post(endpoint, **args)
        assert response.status_code == 200, f"{endpoint}: {response.status_code} {response.text}"
        result = response.json()["result"]
        if not result["ok"]:
            raise WireError(result["error"])
        return result.get("value")

    def refusal(self, endpoint, /, **args):
        """The error of a call that must fail."""
        try:
            value = self.call(endpoint, **args)
        except WireError as error:
            return error
        raise AssertionError(f"{endpoint} succeeded with {value!r}")

    def socket(self, **options):
        """A bare WebSocket to the mux."""
        defaults = {"additional_headers": self.headers, "max_size": None, "max_queue": None, "proxy": None}
        defaults |= {"open_timeout": PATIENCE, "close_timeout": 1, "ping_interval": None, "ssl": self._tls}
        return self._open.enter_context(connect(f"ws{self.url[4:]}api/remote.mux", **defaults | options))

    def mux(self):
        return Mux(self.socket())

    def open(self, endpoint, /, **args):
        self._mux = self._mux or self.mux()
        return self._mux.open(endpoint, **args)

    def values(self, session_id):
        return self.call("session/projections", sessionId=session_id)["values"]

    def wait_for_values(self, session_id, predicate):
        """Wait until the session's projections satisfy `predicate`, and return them."""
        return wait_for(
            lambda: predicate(values := self.values(session_id)) and values,
            lambda: f"projections other than {self.values(session_id)}",
        )

    def events(self, session_id):
        """The session's whole log."""
        address, events = {"kind": "session", "sessionId": session_id}, []
        through = self.call("session/projections", sessionId=session_id)["asOfSeq"]
        while through >= 0:
            page = self.call("session/page", address=address, throughSeq=through, maxMessages=1000)
            events = [record["event"] for record in page["records"]] + events
            through = events[0]["seq"] - 1
        return events

    def follow(self, session_id, **args):
        return self.open("session/follow", address={"kind": "session", "sessionId": session_id}, **args)

    def prompt(self, session_id, text, **args):
        defaults = {
            "requestId": str(uuid.uuid4()),
            "mode": "queue",
            "content": [{"type": "text", "text": text}],
        }
        return self.call("session/prompt", sessionId=session_id, **defaults | args)

    def close(self):
        self._open.close()
