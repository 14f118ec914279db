"""Who may ask: holders of the key or, with no key, this machine alone."""

import hmac
import ipaddress
import re

from flask import request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Forbidden, Unauthorized

from dolencia_core.errors import InputError

_OPEN = ("page", "health")
_FOR_BROWSERS = "docs"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_key(key: str) -> None:
    if not re.fullmatch(r"[!-~]+", key):
        raise InputError("DOLENCIA_API_KEY cannot be sent in a header. Use ASCII letters, digits and signs, no spaces.")


def require_key(key: str) -> None:
    """A browser cannot open a page with a Bearer token, so the docs also take the key as a Basic password."""
    if set(_OPEN) & set(request.blueprints):
        return
    schemes = ["basic", "bearer"] if _FOR_BROWSERS in request.blueprints else ["bearer"]
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "basic":
        token = (request.authorization and request.authorization.password) or ""
    if scheme.lower() not in schemes or not hmac.compare_digest(token.strip().encode(), key.encode()):
        challenges = [WWWAuthenticate(name, {"realm": "dolencia"}) for name in schemes]
        raise Unauthorized("Send the service's key as Authorization: Bearer KEY.", www_authenticate=challenges)


def require_local_host() -> None:
    """A web page could otherwise reach a keyless service through a name of its own that resolves to loopback."""
    if not is_loopback(re.sub(r":[0-9]*$", "", request.headers.get("Host", "localhost")).strip("[]")):
        raise Forbidden("With no key, the service answers only as localhost. Set DOLENCIA_API_KEY to use other names.")
