"""Encrypting, signing and posting one Web Push message. Everything here blocks.

Importing this module needs the `push` extra.
"""

import base64
import re
import time
import urllib.request
from urllib.parse import urlsplit

import http_ece
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from py_vapid import Vapid

from webmux_agents.jsontext import Json

TTL_SECONDS = 24 * 3600
# Push services want a contact, and Apple's refuses one whose domain cannot be on the internet.
FALLBACK_CONTACT = "mailto:webmux@example.com"
_PRIVATE_DOMAINS = (
    "arpa corp example home internal intranet invalid lan local localdomain localhost private test"
)


def _decode(text: str) -> bytes:
    return base64.urlsafe_b64decode(text + "==")


def new_private_key() -> str:
    vapid = Vapid()
    vapid.generate_keys()
    return str(vapid.private_pem().decode())


def public_key(private_key: str) -> str:
    """Raises ValueError."""
    key = Vapid.from_pem(private_key.encode()).public_key
    point = key.public_bytes(serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint)
    return base64.urlsafe_b64encode(point).rstrip(b"=").decode()


def check_keys(keys: Json) -> None:
    """Raises ValueError."""
    ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), _decode(keys["p256dh"]))
    if len(_decode(keys["auth"])) != 16:
        raise ValueError("auth must hold 16 bytes")


def contact(origin: str) -> str:
    """The site that the device subscribed at, if it has a public name."""
    site = re.fullmatch(r"(https://(?:[a-z0-9-]+\.)+([a-z][a-z0-9-]+))(?::\d+)?", origin)
    return site[1] if site and site[2] not in _PRIVATE_DOMAINS.split() else FALLBACK_CONTACT


def post(private_key: str, device: Json, payload: bytes, urgency: str, seconds: float) -> int:
    """Returns the push service's status."""
    address = urlsplit(device["endpoint"])
    claims = {
        "aud": f"{address.scheme}://{address.netloc}",
        "sub": contact(device.get("origin", "")),
        "exp": int(time.time()) + 3600,
    }
    headers = {"TTL": str(TTL_SECONDS), "Urgency": urgency, "Content-Encoding": "aes128gcm"}
    headers |= {
        "Content-Type": "application/octet-stream",
        **Vapid.from_pem(private_key.encode()).sign(claims),
    }
    body = http_ece.encrypt(
        payload,
        private_key=ec.generate_private_key(ec.SECP256R1()),
        dh=_decode(device["keys"]["p256dh"]),
        auth_secret=_decode(device["keys"]["auth"]),
    )
    # With these handlers alone, no redirect is followed and no status raises. Plain HTTP is for loopback.
    opener = urllib.request.OpenerDirector()
    if address.scheme == "https":
        opener.add_handler(urllib.request.ProxyHandler())
        opener.add_handler(urllib.request.HTTPSHandler())
    else:
        opener.add_handler(urllib.request.HTTPHandler())
    with opener.open(urllib.request.Request(device["endpoint"], body, headers), timeout=seconds) as response:
        return int(response.status)
