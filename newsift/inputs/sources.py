"""The sources that URLs, OPML files and lists name."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from newsift.inputs.detect import check_inputs, read_input
from newsift_shared import limits
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Origin, Rejected, UrlRequest


def read_sources(
    names: Sequence[str],
    tags: Sequence[str] = (),
    encoding: str | None = None,
    limit: int | None = None,
) -> tuple[list[tuple[str, Origin]], list[str]]:
    """Give each source's URL and origin, and what is wrong with each line that names none."""
    options = {"encoding": encoding} if encoding else {}
    check_inputs(names, options)
    found, faults = [], []
    for name in names:
        for item in read_input(name, options):
            if isinstance(item, Rejected):
                faults.append(item.detail or item.reason)
            elif isinstance(item, UrlRequest) and not item.hints.published_at:
                found.append((item.url, _with_tags(item.origin, tags)))
            else:
                raise NewsiftError(
                    f"{Path(name).name} holds articles, not sources. Give the URL that it came "
                    "from, or read it once with `newsift run`."
                )
            if limit and len(found) + len(faults) > limit:
                raise NewsiftError(f"That is more than {limit:,}. Use `newsift sources add`.")
    if not found:
        raise NewsiftError(" ".join(["No URL of a source was found.", *faults[:1]]))
    return found, faults


def _with_tags(origin: Origin, tags: Sequence[str]) -> Origin:
    try:
        return Origin(tags=list(dict.fromkeys([*origin.tags, *tags])), metadata=origin.metadata)
    except ValidationError:
        raise NewsiftError(
            f"A source may have {limits.MAX_TAGS} tags of {limits.MAX_TAG_CHARACTERS} characters."
        ) from None
