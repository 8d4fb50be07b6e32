"""Web Push: which devices hear of which sessions, and when."""

import asyncio
import concurrent.futures
import importlib
import logging
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import ModuleType
from urllib.parse import quote, urlsplit

from webmux_agents import jsontext
from webmux_agents.errors import Refusal, bad_request, limit_reached, storage_unavailable
from webmux_agents.jsontext import Json
from webmux_agents.session import Session, now_ms
from webmux_agents.sessions import Sessions
from webmux_agents.settings import Settings
from webmux_agents.store import JsonStore
from webmux_agents.tasks import Tasks

MAX_DEVICES = 32
MAX_ENDPOINT_CHARACTERS = 2048
SETTLE_SECONDS = 0.5
SEND_SECONDS = 10
URGENT_KINDS = ("question", "permission", "error")

logger = logging.getLogger(__name__)


async def _delivery() -> ModuleType:
    try:
        return await asyncio.to_thread(importlib.import_module, "webmux_agents.push_delivery")
    except ImportError:
        message = "Web Push needs two more libraries on the server: pip install py-vapid http-ece"
        raise Refusal("push/unavailable", message) from None


async def _in_own_thread(work: Callable[[], int]) -> int:
    """A slow push service must neither fill the shared thread pool nor hold up the server's exit."""
    future: concurrent.futures.Future[int] = concurrent.futures.Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


def _device(endpoint: str, keys: Json, language: str | None = None, origin: str | None = None) -> Json:
    """Raises ValueError."""
    address = urlsplit(endpoint)
    is_local = address.scheme == "http" and address.hostname in ("localhost", "127.0.0.1")
    if not (is_local or address.scheme == "https") or not address.hostname or "@" in address.netloc:
        raise ValueError("endpoint must be an HTTPS address")
    if len(endpoint) > MAX_ENDPOINT_CHARACTERS or not all("!" <= character <= "~" for character in endpoint):
        raise ValueError(f"endpoint has at most {MAX_ENDPOINT_CHARACTERS} printable ASCII characters")
    if not all(isinstance(keys.get(name), str) and len(keys[name]) < 200 for name in ("p256dh", "auth")):
        raise ValueError("keys needs p256dh and auth")
    device = {"endpoint": endpoint, "keys": {"p256dh": keys["p256dh"], "auth": keys["auth"]}}
    if language:
        device["language"] = language[:35]
    if origin and len(origin) <= MAX_ENDPOINT_CHARACTERS:
        device["origin"] = origin
    return device


def _parse(document: Json) -> tuple[str, dict[str, Json]]:
    return str(document["privateKey"]), {it["endpoint"]: _device(**it) for it in document["devices"]}


class Push:
    def __init__(self, store: JsonStore, sessions: Sessions, settings: Settings) -> None:
        self._store = store
        self._settings = settings
        self._private_key = ""
        self._devices: dict[str, Json] = {}
        self._looking: Counter[tuple[str, str]] = Counter()
        self._editing = asyncio.Lock()
        self._tasks = Tasks()
        sessions.on_projection.add(self._projection_changed)

    def load(self) -> None:
        """Blocking, for start-up."""
        self._private_key, self._devices = self._store.load(_parse) or ("", {})

    async def close(self) -> None:
        await self._tasks.close()

    async def status(self, endpoint: str | None) -> Json:
        try:
            key = await self._public_key()
        except Refusal as refusal:
            reason = "extra-missing" if refusal.code == "push/unavailable" else "storage"
            return {"available": False, "reason": reason, "message": refusal.message}
        known = endpoint in self._devices
        return {"available": True, "publicKey": key, "devices": len(self._devices), "subscribed": known}

    async def subscribe(self, endpoint: str, keys: Json, language: str | None, origin: str | None) -> None:
        await self._public_key()
        try:
            device = _device(endpoint, keys, language, origin)
            (await _delivery()).check_keys(keys)
        except ValueError as error:
            raise bad_request(f"This is no push subscription: {error}") from None
        async with self._editing:
            if endpoint not in self._devices and len(self._devices) >= MAX_DEVICES:
                raise limit_reached("devices with push notifications", MAX_DEVICES)
            await self._save(self._private_key, {**self._devices, endpoint: device})

    async def unsubscribe(self, endpoint: str) -> None:
        async with self._editing:
            if endpoint in self._devices:
                await self._save(self._private_key, {k: v for k, v in self._devices.items() if k != endpoint})

    async def send_test(self, endpoint: str) -> None:
        await self._public_key()
        if endpoint not in self._devices:
            raise bad_request("This device has no subscription")
        await self._send(self._devices[endpoint], {"kind": "test", "since": now_ms(), "url": "./"})

    @contextmanager
    def looking(self, endpoint: str, session_id: str) -> Iterator[None]:
        pages = Counter([(endpoint, session_id)])
        self._looking += pages
        try:
            yield
        finally:
            self._looking -= pages

    async def _public_key(self) -> str:
        delivery = await _delivery()
        async with self._editing:
            if not self._private_key:
                await self._save(delivery.new_private_key(), {})
        try:
            return str(delivery.public_key(self._private_key))
        except ValueError:
            raise storage_unavailable("push.json cannot be used: its privateKey is damaged") from None

    async def _save(self, private_key: str, devices: dict[str, Json]) -> None:
        await self._store.save({"privateKey": private_key, "devices": list(devices.values())})
        self._private_key, self._devices = private_key, devices

    def _projection_changed(self, session: Session, key: str, value: object, seq: int) -> None:
        if key == "attention" and isinstance(value, dict) and self._devices:
            self._tasks.spawn(self._announce(session, value))

    async def _announce(self, session: Session, attention: Json) -> None:
        await asyncio.sleep(SETTLE_SECONDS)
        settings = self._settings.values
        if session.values["attention"] is not attention or attention["kind"] not in settings["pushKinds"]:
            return
        message = {"sessionId": session.id, "kind": attention["kind"], "since": attention["since"]}
        message["url"] = f"./#/s/{quote(session.id, safe='', errors='replace')}"
        if settings["pushShowTitle"] and session.values["title"]:
            message["title"] = session.values["title"]
        for endpoint, device in self._devices.items():
            if not self._looking[endpoint, session.id]:
                self._tasks.spawn(self._send_or_log(device, message))

    async def _send_or_log(self, device: Json, message: Json) -> None:
        try:
            await self._send(device, message)
        except Refusal as refusal:
            logger.warning("%s", refusal.message)

    async def _send(self, device: Json, message: Json) -> None:
        delivery = await _delivery()
        payload = jsontext.encode(
            message | ({"language": device["language"]} if "language" in device else {})
        )
        urgency = "high" if message["kind"] in URGENT_KINDS else "normal"
        # The rest of the address is the device's secret, and stays out of messages.
        service = urlsplit(device["endpoint"]).hostname
        try:
            async with asyncio.timeout(SEND_SECONDS):
                status = await _in_own_thread(
                    lambda: delivery.post(self._private_key, device, payload, urgency, SEND_SECONDS)
                )
        except Exception as error:  # The libraries share no base class for their errors.
            cause = getattr(error, "reason", None) or type(error).__name__
            raise Refusal("push/failed", f"The push did not reach {service}: {cause}") from None
        if status in (404, 410):
            await self.unsubscribe(device["endpoint"])
        if not 200 <= status < 300:
            raise Refusal("push/failed", f"{service} refused the push with status {status}")
