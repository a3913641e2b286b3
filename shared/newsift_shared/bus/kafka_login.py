"""How to reach Kafka: brokers, TLS, client certificates, SASL and OAuth tokens."""

import ssl
import time
from contextlib import suppress
from functools import cache
from math import inf
from typing import Any

from aiokafka.abc import AbstractTokenProvider
from aiokafka.conn import collect_hosts
from pydantic import HttpUrl

from newsift_shared.errors import NewsiftError
from newsift_shared.settings import Settings

LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
TOKEN_TIMEOUT_SECONDS = 10
# For an endpoint that does not say how long its tokens last.
TOKEN_SECONDS = 120


def connection_options(settings: Settings) -> dict[str, Any]:
    _check_brokers(settings.kafka or "")
    tls, sasl = _tls(settings), _sasl(settings)
    return {
        "bootstrap_servers": settings.kafka,
        "client_id": "newsift",
        "security_protocol": ("SASL_" if sasl else "") + ("SSL" if tls else "PLAINTEXT"),
        "ssl_context": tls,
        **sasl,
    }


def _check_brokers(brokers: str) -> None:
    with suppress(ValueError):
        if all(
            host and "/" not in host and port < 2**16 for host, port, _ in collect_hosts(brokers)
        ):
            return
    raise NewsiftError("NEWSIFT_KAFKA must be host:port, or several of them with commas.")


def _tls(settings: Settings) -> ssl.SSLContext | None:
    certificate, key = settings.kafka_cert_file, settings.kafka_key_file
    if key and not certificate:
        raise NewsiftError("NEWSIFT_KAFKA_KEY_FILE needs NEWSIFT_KAFKA_CERT_FILE.")
    if not (settings.kafka_tls or settings.kafka_ca_file or certificate):
        return None
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ca_file)
    except OSError as error:
        raise NewsiftError(f"NEWSIFT_KAFKA_CA_FILE cannot be read as PEM: {error}") from None
    if certificate:
        # With no password at all, OpenSSL would ask for one on the terminal.
        password = settings.kafka_key_password
        try:
            context.load_cert_chain(
                certificate, key, password.get_secret_value() if password else ""
            )
        except OSError as error:
            raise NewsiftError(
                "NEWSIFT_KAFKA_CERT_FILE, NEWSIFT_KAFKA_KEY_FILE and NEWSIFT_KAFKA_KEY_PASSWORD "
                f"do not give a PEM certificate with its key: {error}"
            ) from None
    return context


def _sasl(settings: Settings) -> dict[str, Any]:
    mechanism, user, password = (
        settings.kafka_sasl,
        settings.kafka_username,
        settings.kafka_password,
    )
    url, file = settings.kafka_token_url, settings.kafka_token_file
    if mechanism == "OAUTHBEARER" or url or file:
        if mechanism != "OAUTHBEARER" or bool(file) == bool(url and user and password):
            raise NewsiftError(
                "NEWSIFT_KAFKA_SASL=OAUTHBEARER goes with either NEWSIFT_KAFKA_TOKEN_FILE, or "
                "NEWSIFT_KAFKA_TOKEN_URL, NEWSIFT_KAFKA_USERNAME and NEWSIFT_KAFKA_PASSWORD."
            )
        if url and url.scheme != "https" and url.host not in LOOPBACK:
            raise NewsiftError("NEWSIFT_KAFKA_TOKEN_URL gets your secret, so it must be https.")
        return {"sasl_mechanism": mechanism, "sasl_oauth_token_provider": OAuthTokens(settings)}
    if mechanism and user and password:
        login = {"sasl_plain_username": user, "sasl_plain_password": password.get_secret_value()}
        return {"sasl_mechanism": mechanism, **login}
    if mechanism or password:
        raise NewsiftError(
            "Set NEWSIFT_KAFKA_SASL, NEWSIFT_KAFKA_USERNAME and NEWSIFT_KAFKA_PASSWORD together."
        )
    return {}


class OAuthTokens(AbstractTokenProvider):  # type: ignore[misc]
    """Asked for each new connection. Brokers close those whose token has expired."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    async def token(self) -> str:
        given = self.settings
        if given.kafka_token_file:
            return given.kafka_token_file.read_text(encoding="utf-8-sig").strip()
        assert given.kafka_token_url and given.kafka_username and given.kafka_password
        login = (given.kafka_username, given.kafka_password.get_secret_value())
        return await _endpoint(given.kafka_token_url, login, given.kafka_token_scope).token()

    def extensions(self) -> dict[str, str]:
        return dict(each.split("=", 1) for each in self.settings.kafka_token_extensions)


class TokenEndpoint:
    """OAuth's client credentials grant. A token is used for half of its life."""

    def __init__(self, url: HttpUrl, login: tuple[str, str], scope: str | None) -> None:
        self.url, self.login = url, login
        self.form = {"grant_type": "client_credentials", **({"scope": scope} if scope else {})}
        self.current, self.renew_at = "", -inf

    async def token(self) -> str:
        if time.monotonic() > self.renew_at:
            self.current, seconds = await self._fetch()
            self.renew_at = time.monotonic() + seconds / 2
        return self.current

    async def _fetch(self) -> tuple[str, float]:
        import httpx2

        # No proxy is handed a secret in the clear.
        options: dict[str, Any] = {"trust_env": self.url.scheme == "https"}
        try:
            async with httpx2.AsyncClient(timeout=TOKEN_TIMEOUT_SECONDS, **options) as client:
                answer = await client.post(str(self.url), data=self.form, auth=self.login)
            if answer.status_code in (400, 401, 403):
                raise NewsiftError(
                    f"NEWSIFT_KAFKA_TOKEN_URL refused the client id, secret or scope "
                    f"({answer.status_code})."
                )
            if not answer.is_success:
                raise ValueError(f"status {answer.status_code}")
            grant = answer.json()
            return str(grant["access_token"]), float(grant.get("expires_in") or TOKEN_SECONDS)
        except (httpx2.HTTPError, ValueError, LookupError, TypeError) as error:
            raise ConnectionError(f"NEWSIFT_KAFKA_TOKEN_URL gave no token: {error}") from None


# All clients of a process share one, and so its token.
_endpoint = cache(TokenEndpoint)
