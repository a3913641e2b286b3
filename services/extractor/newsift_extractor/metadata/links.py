"""The addresses that a page declares: its own, and its picture's."""

from collections.abc import Iterable
from urllib.parse import urljoin

from newsift_extractor.metadata.structured_data import Metadata, listed
from newsift_extractor.text import visible
from newsift_shared.urls import is_web_url, without_login


def canonical_url(metadata: Metadata, url: str | None) -> str | None:
    return _first_web_url([metadata.canonical, *metadata.metas.get("og:url", ())], url)


def image_url(metadata: Metadata, url: str | None) -> str | None:
    names = ("og:image", "og:image:url", "og:image:secure_url", "twitter:image")
    links: list[object] = [link for name in names for link in metadata.metas.get(name, ())]
    for item in metadata.own_items:
        for image in metadata.linked(item.get("image") or item.get("thumbnailUrl")):
            links += listed(image.get("url") or image.get("contentUrl") or image.get("name"))
    return _first_web_url(links, url)


def _first_web_url(links: Iterable[object], base: str | None) -> str | None:
    for link in links:
        if isinstance(link, str) and (written := visible(link).strip()):
            try:
                url = without_login(urljoin(base or "", written)).replace(" ", "%20")
            except ValueError:
                continue
            if is_web_url(url) and url.isprintable():
                return url
    return None
