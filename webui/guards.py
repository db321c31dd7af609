"""Defences against other sites that the user's browser has open."""

from ipaddress import ip_address

from flask import Response, request

from indexer.errors import Forbidden, Refused
from webui.context import site

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    # Without it, any site could embed a local library's photos and learn their sizes.
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-store",
}


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def is_local() -> bool:
    """A proxy on this machine connects from loopback too, but on behalf of anyone."""
    forwarded = any(name in request.headers for name in ("Forwarded", "X-Forwarded-For"))
    return is_loopback(request.remote_addr or "") and not forwarded


def is_write() -> bool:
    return request.method not in ("GET", "HEAD", "OPTIONS")


def check_host() -> None:
    """A site that points its own name at this machine would otherwise be the same origin."""
    allowed = site().settings.allowed_hosts
    name, colon, port = request.host.lower().rpartition(":")
    if not (colon and port.isdecimal()):
        name = request.host.lower()
    if is_loopback(name) or name in allowed or (site().exposed and not allowed):
        return
    # An orchestrator probes by whatever address it gave the process.
    if request.endpoint not in ("operations.health", "operations.readiness"):
        raise Refused(f"This server does not answer to {name!r}. See TAGRANK_ALLOWED_HOSTS.")


def check_origin() -> None:
    """Browsers say where a request comes from. A script sends neither header, and passes."""
    if not is_write():
        return
    if relation := request.headers.get("Sec-Fetch-Site"):
        foreign = relation not in ("same-origin", "none")
    else:
        foreign = request.origin not in (None, f"{request.scheme}://{request.host}")
    if foreign:
        raise Forbidden("Another site may not change this library.")


def add_headers(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response
