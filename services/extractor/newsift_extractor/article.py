"""Between the messages on the topics and the plain values that a worker reads and writes."""

from newsift_extractor.draft import Draft, RawPage
from newsift_extractor.metadata.language import detect_language
from newsift_extractor.text import MAX_AUTHOR_CHARACTERS, MAX_AUTHORS, count_words, cut, plain
from newsift_shared.limits import MAX_DESCRIPTION_CHARACTERS, MAX_TITLE_CHARACTERS
from newsift_shared.messages import Article, Page, Rejected, now, rejection
from newsift_shared.messages.page_features import PageFeatures
from newsift_shared.urls import believed_canonical, site_of, url_id


def source_of(page: Page, markdown: bool) -> RawPage:
    return RawPage(
        url=page.url,
        fetched_at=page.fetched_at or now(),
        content_type=page.content_type,
        body=page.body,
        later_pages=tuple(page.later_pages),
        text=page.text,
        title=page.hints.title,
        description=page.hints.description,
        published_at=page.hints.published_at,
        modified_at=page.hints.modified_at,
        content=page.hints.content,
        language=page.hints.language,
        from_file=page.from_file,
        wants_markdown=markdown,
    )


def result_of(page: Page, draft: Draft) -> Article | Rejected:
    title = (draft.title or "")[:MAX_TITLE_CHARACTERS] or None
    if draft.refusal:
        reason, detail = draft.refusal
        return rejection(page, "extractor", reason, detail=detail).replace(title=title)
    text, text_was_cut = cut(draft.text)
    markdown, markdown_was_cut = cut(draft.markdown) if draft.markdown else (None, False)
    authors = draft.authors or list(filter(None, map(plain, page.hints.authors[:MAX_AUTHORS])))
    # A saved page takes its canonical address, unless that is a home page.
    url = page.url or believed_canonical(draft.canonical_url, draft.canonical_url)
    address = believed_canonical(url, draft.canonical_url) or page.url
    canonical_id = url_id(address) if address and page.body is not None else None
    return Article(
        id=page.id,
        canonical_id=None if canonical_id == page.id else canonical_id,
        url=url,
        canonical_url=draft.canonical_url,
        site=site_of(url),
        site_name=draft.site_name,
        image_url=draft.image_url,
        title=title,
        description=(draft.description or "")[:MAX_DESCRIPTION_CHARACTERS] or None,
        text=text,
        markdown=markdown,
        truncated=page.truncated or draft.truncated or text_was_cut or markdown_was_cut,
        word_count=count_words(text),
        language=draft.language or detect_language(text, title),
        authors=[name[:MAX_AUTHOR_CHARACTERS] for name in authors[:MAX_AUTHORS]],
        published_at=draft.published_at,
        modified_at=draft.modified_at,
        fetched_at=page.fetched_at,
        origin=page.origin,
        page=PageFeatures(**draft.features),
    )
