"""How to reach a cluster, from its URLs and the ``DOLENCIA_ES_*`` variables. No message here quotes a value."""

import os
import re
import ssl
from base64 import b64encode
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import unquote, urlsplit

from dolencia_core.errors import InputError

_SECONDS = r"(?=.*[1-9])\d{1,5}(\.\d+)?"


@dataclass(frozen=True)
class Settings:
    """``urls`` hold no credentials. ``prefix`` starts the name of each of the store's indices."""

    urls: tuple[str, ...]
    authorization: str | None = field(repr=False)
    ca_file: str | None
    prefix: str
    replicas: int
    timeout: float
    lease: float

    @classmethod
    def read(cls, location: str) -> Self:
        """``location`` is one URL, or several with commas between them. Credentials in it outrank the variables."""
        nodes = [_split(url.strip()) for url in re.split(r",(?=\s*https?://)", location, flags=re.I)]
        return cls(
            tuple(dict.fromkeys(url for url, _ in nodes)),
            next((header for _, header in nodes if header), None) or _authorization(),
            _ca_file(),
            read_prefix(),
            int(_variable("REPLICAS", "1", r"\d{1,2}", "a whole number, such as 1")),
            float(_variable("TIMEOUT", "10", _SECONDS, "a number of seconds above 0")),
            float(_variable("LEASE", "30", _SECONDS, "a number of seconds above 0")),
        )

    @property
    def headers(self) -> dict[str, str]:
        return {"authorization": self.authorization} if self.authorization else {}


def read_prefix() -> str:
    return _variable("PREFIX", "dolencia", r"[a-z][a-z0-9_-]{0,63}", "up to 64 lower-case letters, digits and dashes")


def _variable(name: str, default: str, pattern: str, expected: str) -> str:
    value = os.environ.get(f"DOLENCIA_ES_{name}", "").strip() or default
    if not re.fullmatch(pattern, value, re.ASCII):
        raise InputError(f"DOLENCIA_ES_{name} must be {expected}.")
    return value


def _split(url: str) -> tuple[str, str | None]:
    """A URL without its credentials, and the header that carries them."""
    try:
        parts = urlsplit(url)
        port = parts.port or {"http": 80, "https": 443}[parts.scheme]
        host = parts.hostname or ""
        usable = re.fullmatch(r"[\w.:-]+", host) and re.fullmatch(r"[\w./~-]*", parts.path, re.ASCII)
    except (ValueError, KeyError):
        usable = None
    if not usable or parts.query or parts.fragment:
        raise InputError(
            "The URL cannot be read. Write it as https://HOST:PORT, with commas between several nodes' URLs, "
            "and put a password in DOLENCIA_ES_PASSWORD."
        )
    header = _basic(unquote(parts.username), unquote(parts.password)) if parts.username and parts.password else None
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}:{port}{parts.path.rstrip('/')}", header


def _authorization() -> str | None:
    key = _variable("API_KEY", "", r"[\w+/=-]*", "the key's encoded form, in base64")
    password = os.environ.get("DOLENCIA_ES_PASSWORD")
    if key and password:
        raise InputError("Both DOLENCIA_ES_API_KEY and DOLENCIA_ES_PASSWORD are set. Unset one of them.")
    if password:
        return _basic(os.environ.get("DOLENCIA_ES_USER") or "elastic", password)
    return f"ApiKey {key}" if key else None


def _basic(user: str, password: str) -> str:
    return f"Basic {b64encode(os.fsencode(f'{user}:{password}')).decode()}"


def _ca_file() -> str | None:
    if not (path := os.environ.get("DOLENCIA_ES_CA_FILE")):
        return None
    try:
        ssl.create_default_context(cafile=path)
    except OSError:
        raise InputError("DOLENCIA_ES_CA_FILE must name a readable file of certificates in PEM format.") from None
    return path
