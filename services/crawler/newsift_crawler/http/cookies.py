"""The cookies of one chain of redirects. They are stored with its job, as the servers set them."""

import warnings

import httpx2

MAX_COOKIES = 50
MAX_COOKIE_CHARACTERS = 4_096

SetCookies = tuple[tuple[str, str], ...]
"""Each Set-Cookie header, after the URL that sent it."""


def with_cookies(cookies: SetCookies, url: str, headers: httpx2.Headers) -> SetCookies:
    lines = headers.get_list("set-cookie")
    usable = (line for line in lines if len(line) <= MAX_COOKIE_CHARACTERS and line.isascii())
    return (*cookies, *((url.partition("?")[0], line) for line in usable))[-MAX_COOKIES:]


def cookie_header(cookies: SetCookies, url: str) -> str | None:
    """Choose cookies as a browser does, except that another port counts as another site."""
    if not cookies:
        return None
    try:
        jar, request = httpx2.Cookies(), httpx2.Request("GET", url)
    except httpx2.InvalidURL:
        return None
    for sender, line in cookies:
        if (asked := httpx2.Request("GET", sender)).url.port == request.url.port:
            # The standard library warns of a cookie that it cannot parse, and passes over it.
            with warnings.catch_warnings(action="ignore"):
                jar.extract_cookies(
                    httpx2.Response(200, headers={"set-cookie": line}, request=asked)
                )
    jar.set_cookie_header(request)
    header: str | None = request.headers.get("cookie")
    return header
