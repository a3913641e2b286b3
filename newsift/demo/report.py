"""What the demo prints."""

from collections.abc import Mapping, Sequence
from urllib.parse import urlsplit

from rich.console import Group
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from newsift.demo.site import PAGES, SPANISH
from newsift_shared.messages import FeedRecord, Rejected, Update

PATHS = [page.path for page in (*PAGES[:2], SPANISH, *PAGES[2:])]


def report(
    records: Sequence[FeedRecord], rejects: Sequence[Rejected], updates: Sequence[Update] = ()
) -> Group:
    titles = {record.id: record.title for record in records}
    first_of_story: dict[str, str | None] = {}
    forwarded = Table.grid(padding=(0, 2))
    for record in sorted(records, key=_place_on_site):
        entry = Text(record.title or "", "bold")
        entry.append(f"\n{_labels(record)}", "not bold cyan")
        if story := record.enrichment.story:
            first = first_of_story.setdefault(story.id, record.title)
            if first != record.title:
                entry.append(f"\nSame story as “{first}”", "not bold cyan")
        if record.enrichment.summary:
            entry.append(f"\n{record.enrichment.summary}", "not bold")
        forwarded.add_row(Text(f"{record.relevance.score:.2f}", "green"), entry)
    turned_away = Table.grid(padding=(0, 2))
    for reject in sorted(rejects, key=_place_on_site):
        entry = Text(reject.title or reject.url or "", "bold")
        entry.append(f"\n{_why(reject, titles)}", "not bold")
        turned_away.add_row(Text(reject.reason, "yellow"), entry)
    updated = Table.grid(padding=(0, 2))
    for update in sorted(updates, key=lambda each: each.kind, reverse=True):
        entry = Text(titles.get(update.id) or "", "bold")
        entry.append(f"\n{_what_is_new(update)}", "not bold")
        updated.add_row(Text(update.kind, "magenta"), entry)
    return Group(
        Text(f"\nForwarded: {len(records)}", "bold green"),
        Padding(forwarded, (0, 0, 0, 2), expand=False),
        Text(f"\nNot forwarded: {len(rejects)}", "bold yellow"),
        Padding(turned_away, (0, 0, 0, 2), expand=False),
        Text(f"\nUpdates: {len(updates)}", "bold magenta"),
        Padding(updated, (0, 0, 1, 2), expand=False),
    )


def _place_on_site(record: FeedRecord | Rejected) -> int:
    path = urlsplit(record.url or "").path
    return PATHS.index(path) if path in PATHS else -1


def _labels(record: FeedRecord) -> str:
    category = record.enrichment.category
    labels = (category.label if category else None, record.language, f"{record.word_count} words")
    return ", ".join(filter(None, labels))


def _what_is_new(update: Update) -> str:
    if update.article:
        return f"Revision {update.revision}: “{update.article.title}”"
    return f"Also in {urlsplit((update.origin and update.origin.source) or '').path}"


def _why(reject: Rejected, titles: Mapping[str, str | None]) -> str:
    if reject.duplicate_of and reject.duplicate_of in titles:
        return f"A copy of “{titles[reject.duplicate_of]}”."
    if reject.reason == "not_news" and reject.article and (verdict := reject.article.relevance):
        kind = "" if verdict.kind == "news" else f" Reads as: {verdict.kind}."
        return f"Scores {verdict.score:.2f}, where news needs {verdict.threshold:.2f}.{kind}"
    return reject.detail or f"Turned away by the {reject.stage}."
