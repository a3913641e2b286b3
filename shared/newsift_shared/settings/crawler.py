"""Settings of the crawler."""

import re
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, SecretStr

from newsift_shared.settings.general import CommaSeparated
from newsift_shared.urls import is_web_url


def _networks(ranges: list[str]) -> list[str]:
    return [str(ip_network(each, strict=False)) for each in ranges]


def _proxy_url(given: SecretStr) -> SecretStr:
    url = given.get_secret_value().strip()
    url = url if "://" in url else f"http://{url}"
    if not re.fullmatch(r"\w+://(?:[^/?#\s]*@)?[\w.:\[\]-]+/?", url) or not is_web_url(url):
        raise ValueError("it is no URL like http://user:password@host:3128 (write / as %2F)")
    return SecretStr(url)


class CrawlerSettings(BaseModel):
    host_delay: float = Field(
        1.0, ge=0, le=3600, description="Seconds between two requests to one host."
    )
    allow_network: Annotated[list[str], CommaSeparated, AfterValidator(_networks)] = Field(
        [], description="A non-public address range (CIDR) that may be fetched. Repeatable."
    )
    proxy: Annotated[SecretStr, AfterValidator(_proxy_url)] | None = Field(
        None,
        description="Fetch through this HTTP proxy. Give one with a login in NEWSIFT_PROXY.",
    )
    contact: str | None = Field(
        None,
        pattern=r"^[ -'*-~]{1,200}$",
        description="Your email address or URL, shown to sites in the user agent.",
    )
    follow: bool = Field(False, description="Keep polling feeds, sitemaps and home pages.")
    min_poll_interval: float = Field(
        120, gt=0, description="Seconds between polls of the busiest sources."
    )
    max_poll_interval: float = Field(
        1800, gt=0, description="Seconds between polls of the quietest sources."
    )
    max_refetches: int = Field(
        12,
        ge=0,
        le=30,
        description="How often one article is fetched again to look for changes; 0 for never.",
    )
    fetch_timeout: float = Field(
        30, gt=0, le=600, description="Seconds for one request, from connecting to the last byte."
    )
    fetch_concurrency: int = Field(
        64, ge=1, le=1000, description="Hosts that one crawler talks to at once, besides slow ones."
    )
    max_backfill: int = Field(
        500_000,
        ge=1,
        description="URLs in Redis past which backfill waits on Kafka; fewer if Redis fills up.",
    )
    retry_delay: float | None = Field(
        None,
        gt=0,
        description="Seconds before a failed fetch is tried again; later waits are longer. "
        "Unset, 1 in a run that ends and 5 in one that goes on.",
    )

    @property
    def allowed_networks(self) -> list[IPv4Network | IPv6Network]:
        return [ip_network(each) for each in self.allow_network]
