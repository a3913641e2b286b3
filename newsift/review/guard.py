"""Request checks against DNS rebinding and CSRF (Host, Origin), the token, and a size limit."""

import hmac
import re
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import parse_qs, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from newsift.review.rendering import MAX_FORM_BYTES, TOO_LARGE, render
from newsift_shared.errors import NewsiftError
from newsift_shared.settings import Settings

COOKIE = "newsift_review"
HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::\d{1,5})?")
# Browsers read a second slash, or a backslash, as the start of another host's name.
OWN_PATH = re.compile(r"/(?![/\\])[^\x00-\x1f]*")
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    # With no-referrer, browsers would send our own forms with the Origin "null".
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}


def require_token(address: str, settings: Settings) -> None:
    reachable = settings.review_names or not ip_address(address).is_loopback
    if reachable and settings.review_token is None:
        raise NewsiftError(
            "Other machines could reach the review page, so it needs a token. "
            "Set NEWSIFT_REVIEW_TOKEN, for example to the output of `openssl rand -hex 32`."
        )


def is_own_host(header: str, settings: Settings) -> bool:
    """Tell whether the Host header names this server, and not a name rebound to it."""
    if not (found := HOST.fullmatch(header.lower())):
        return False
    name = found[1] or found[2]
    try:
        return ip_address(name).is_loopback or settings.review_token is not None
    except ValueError:
        return name in map(str.lower, ["localhost", settings.review_host, *settings.review_names])


def is_own_page(request: Request) -> bool:
    """Tell whether a request is same-origin, or only a link followed from another site."""
    origin, host = request.headers.get("origin"), request.headers["host"]
    if origin is not None and origin not in (f"http://{host}", f"https://{host}"):
        return False
    if request.headers.get("sec-fetch-site") in (None, "same-origin", "none"):
        return True
    return request.method == "GET" and request.headers.get("sec-fetch-dest") == "document"


def own_path(path: str) -> str:
    return path if OWN_PATH.fullmatch(path) else "/"


def referring_path(request: Request) -> str:
    """Give the view from which a form was sent."""
    try:
        referrer = urlsplit(request.headers.get("referer", ""))
    except ValueError:
        return "/"
    return own_path(referrer._replace(scheme="", netloc="").geturl())


@dataclass(frozen=True)
class Guard:
    app: ASGIApp
    settings: Settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        answer = await self._intercept(Request(scope, receive)) or self.app
        await answer(scope, receive, send_with_headers)

    async def _intercept(self, request: Request) -> Response | None:
        # Probes come by the pod's address and without a token, and learn nothing.
        if request.scope["path"] == "/healthz":
            return PlainTextResponse("OK\n")
        if not is_own_host(request.headers.get("host", ""), self.settings):
            return PlainTextResponse("Unknown host name. Name it with --review-names.\n", 403)
        if not is_own_page(request):
            return PlainTextResponse("Requests from another site are refused.\n", 403)
        if "transfer-encoding" in request.headers:
            return PlainTextResponse("A Content-Length is required.\n", 411)
        if int(request.headers.get("content-length", 0)) > MAX_FORM_BYTES:
            return render("trouble.html", 413, message=TOO_LARGE)
        token = self.settings.review_token
        if token is None or request.scope["path"].startswith("/static/"):
            return None
        return await _authenticate(request, token.get_secret_value())


async def _authenticate(request: Request, token: str) -> Response | None:
    # Cookies go to every port of a host, so the cookie is not the token itself.
    ticket = hmac.new(token.encode(), b"newsift review", "sha256").hexdigest()
    action = request.scope["path"] if request.method == "POST" else None
    # A plus in the URL is a space by the rules, but a plus to whoever pasted the token there.
    as_pasted = parse_qs(request.url.query.replace("+", "%2B")).get("token", [])
    offered = [*request.query_params.getlist("token"), *as_pasted]
    wanted = request.url.remove_query_params("token")
    going_to = referring_path(request) if action else f"{wanted.path}?{wanted.query}".rstrip("?")
    if action == "/sign-in":
        async with request.form(max_files=0) as form:
            offered, going_to = [str(form.get("token", "")).strip()], str(form.get("next", "/"))
    if any(_same(each, token) for each in offered):
        response = RedirectResponse(own_path(going_to), 303)
        secure = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
        response.set_cookie(COOKIE, ticket, httponly=True, samesite="lax", secure=secure)
        return response
    if action == "/sign-out":
        response = RedirectResponse("/", 303)
        response.delete_cookie(COOKIE)
        return response
    bearer = _same(request.headers.get("authorization", ""), f"Bearer {token}")
    if bearer or _same(request.cookies.get(COOKIE, ""), ticket):
        return None
    refusal = render("sign_in.html", 401, wrong=bool(offered), next=going_to)
    refusal.headers["WWW-Authenticate"] = "Bearer"
    return refusal


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())
