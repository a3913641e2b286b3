"""Reading one page or row into a draft. This is all that a worker does."""

from dataclasses import replace
from itertools import chain

from newsift_extractor.content.boilerplate import without_biography, without_boilerplate
from newsift_extractor.content.fragments import is_html, read_fragment, visible_text
from newsift_extractor.content.paragraphs import Paragraph, as_markdown, as_text
from newsift_extractor.content.stand_ins import carried_by_feed, carried_by_page, choose_stand_in
from newsift_extractor.draft import Draft, RawPage
from newsift_extractor.markup.parsing import page_source
from newsift_extractor.metadata import links, page_features
from newsift_extractor.metadata.byline import at_end, find_authors, near_headline
from newsift_extractor.metadata.headline import choose_title, heading_of, site_name
from newsift_extractor.metadata.language import guess_language, language_code, plain_language
from newsift_extractor.metadata.published import DateReader, Stated, find_modified, find_published
from newsift_extractor.phrases import wording
from newsift_extractor.refusal import Refusal
from newsift_extractor.survey import Survey, survey
from newsift_extractor.text import MAX_LABEL_CHARACTERS, count_words, refuse_endless, tidy
from newsift_extractor.walls.rules import BRIEF_WORDS, STUB_WORDS, Surroundings, refuse_walls
from newsift_extractor.walls.surroundings import surroundings_of
from newsift_shared.limits import MAX_TITLE_CHARACTERS
from newsift_shared.urls import site_of

MIN_ROW_WORDS = 5
# Behind these the article is still there, so another copy of its text may stand in.
IN_THE_WAY = ("empty", "no_story", "paywall", "consent_wall", "bot_check")


def read(source: RawPage) -> Draft:
    draft = Draft()
    try:
        # A feed's title is text already, and may well be about a tag.
        is_cell = source.from_file or source.body is None
        draft.title = tidy(visible_text(source.title or "") if is_cell else source.title or "")
        draft.description = tidy(visible_text(source.description or ""))
        if source.body is None:
            _read_row(source, draft)
        else:
            _read_page(source, source.body, draft)
    except Refusal as refusal:
        draft.refusal = refusal.reason, refusal.detail
    return draft


def _read_row(source: RawPage, draft: Draft) -> None:
    cell, title = source.text or "", draft.title or ""
    lines = [] if is_html(cell) else visible_text(cell).strip().splitlines()
    paragraphs = [Paragraph(line) for line in lines] or read_fragment(cell)
    refuse_endless("\n".join(each.text for each in paragraphs))
    # A row may be no more than a headline and a line of description.
    around = Surroundings([title], min_words=max(MIN_ROW_WORDS - count_words(title), 1))
    passed = refuse_walls(paragraphs, around)
    draft.text = ("\n" if lines else "\n\n").join(each.text for each in passed.paragraphs).strip()
    if source.wants_markdown:
        tidied = (each._replace(text=tidy(each.text)) for each in passed.paragraphs)
        draft.markdown = as_markdown([each for each in tidied if each.text])
    draft.truncated = passed.breaks_off
    stated = language_code(source.language)
    draft.language = stated or plain_language(guess_language(draft.text), None)
    reader = DateReader(source)
    _set_dates(draft, reader.first("input", [source.published_at]), find_modified(reader, None))


def _read_page(source: RawPage, body: bytes, draft: Draft) -> None:
    try:
        html = page_source(body, source.content_type)
    except Refusal as refusal:
        if refusal.reason != "empty" or not source.content:
            raise
        html = ""
    page = survey(html)
    metadata, layout, content = page.metadata, page.layout, page.content
    draft.canonical_url = links.canonical_url(metadata, source.url)
    source = source._replace(url=source.url or draft.canonical_url)
    site, listed_title = site_of(source.url), draft.title
    heading = heading_of(content.headline, layout)
    draft.title = choose_title(metadata, heading, site) or listed_title
    draft.description = metadata.description or draft.description

    paragraphs, origin = _find_text(source, page, draft)
    if origin == "feed":
        # The page may be a wall, with a title of its own.
        draft.title = listed_title or draft.title
    else:
        paragraphs = _with_later_pages(paragraphs, source, draft)
    near, closing = near_headline(layout, content), at_end(layout, content, page.paragraphs)
    draft.authors = find_authors(metadata, near + closing, page.paragraphs, site, page.languages)
    paragraphs = without_biography(paragraphs, draft.authors, page.languages)
    draft.text = as_text(paragraphs)
    draft.markdown = as_markdown(paragraphs) if source.wants_markdown else None
    guess = page.guessed_language if origin == "page" else guess_language(draft.text)
    draft.language = plain_language(guess, language_code(metadata.language))
    draft.site_name = (site_name(metadata) or "")[:MAX_LABEL_CHARACTERS] or None
    draft.image_url = links.image_url(metadata, source.url)

    # In English only the region tells whether the day comes first.
    locale = metadata.language if page.languages[0] == "en" else page.languages[0]
    reader = DateReader(source, page.languages, locale)
    published = find_published(reader, metadata, layout, content, near, closing)
    _set_dates(draft, published, find_modified(reader, metadata))
    draft.features |= {
        **page_features.declared(metadata),
        **page_features.counted(page.document, layout, content),
        **page_features.media(layout, content, page.paragraphs),
        "section": page_features.section(metadata, layout, content, draft.title),
        "meta_title": metadata.title and metadata.title[:MAX_TITLE_CHARACTERS],
        "h1": heading and heading[:MAX_TITLE_CHARACTERS],
        "paragraphs": len(paragraphs),
        "text_source": origin,
        "text_html_ratio": round(min(len(draft.text) / (len(body) or 1), 1), 4),
        "text_share": round(min(len(draft.text) / (page_features.shown_length(layout) or 1), 1), 3),
    }


def _own_text(page: Survey, is_later: bool = False) -> tuple[list[Paragraph], bool]:
    """Give the page's own paragraphs and whether some are missing, or refuse it as a wall."""
    around = surroundings_of(
        page.layout, page.content, page.paragraphs, page.metadata, page.languages
    )
    # A last page may have one sentence left.
    around = replace(around, min_words=1, is_filled=False) if is_later else around
    passed = refuse_walls(page.paragraphs, around)
    paragraphs = without_boilerplate(passed.paragraphs, page.languages)
    # What is left once the boilerplate is gone may be too little.
    if len(paragraphs) < len(passed.paragraphs) and count_words(as_text(paragraphs)) < BRIEF_WORDS:
        refuse_walls(paragraphs, around)
    return paragraphs, passed.breaks_off or page.is_cut_off


def _find_text(source: RawPage, page: Survey, draft: Draft) -> tuple[list[Paragraph], str]:
    """Give the article's paragraphs and where they are from."""
    refusal = None
    try:
        shown, draft.truncated = _own_text(page)
    except Refusal as error:
        if error.reason not in IN_THE_WAY:
            raise
        refusal, shown = error, []
    is_paywall = refusal is not None and refusal.reason == "paywall"
    words = count_words(as_text(shown))
    candidates = carried_by_feed(source)
    if not (page.metadata.is_locked or is_paywall or draft.truncated):
        candidates = chain(candidates, carried_by_page(source, page.document, page.metadata, words))
    # A feed may carry the same opening as the stub.
    stub_words = count_words(as_text(page.paragraphs)) if is_paywall else 0
    if stand_in := choose_stand_in(candidates, shown, page.languages, stub_words):
        draft.truncated = False
        return stand_in
    if refusal:
        raise refusal
    draft.truncated |= words < STUB_WORDS and _links_to_rest(shown, page)
    return shown, "page"


def _links_to_rest(paragraphs: list[Paragraph], page: Survey) -> bool:
    last = paragraphs[-1].line if paragraphs else None
    following = page.layout.lines[last.number + 1 : last.number + 2] if last else []
    label = wording(r"\W*<continuations>\W*", page.languages)
    return any(line.linked > 0.5 and label.fullmatch(line.text) for line in following)


def _with_later_pages(
    paragraphs: list[Paragraph], source: RawPage, draft: Draft
) -> list[Paragraph]:
    """Add what pages two and on have that is new. Sites repeat the lead and the credits on each."""
    for body in source.later_pages:
        try:
            more, is_cut = _own_text(survey(page_source(body, source.content_type)), is_later=True)
        except Refusal:
            more, is_cut = [], True
        known = {each.text for each in paragraphs}
        paragraphs = paragraphs + [each for each in more if each.text not in known]
        draft.truncated |= is_cut
    return paragraphs


def _set_dates(draft: Draft, published: Stated | None, modified: Stated | None) -> None:
    if published:
        draft.published_at = published.at
        draft.features |= {"weekday": published.day.weekday(), "date_source": published.source}
    draft.modified_at = modified.at if modified else None
