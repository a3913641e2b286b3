"""What the markup says about a page, beside its text."""

from pydantic import BaseModel, ConfigDict


class PageFeatures(BaseModel):
    """For an article that came as a row, only `weekday` and `date_source` can be known."""

    model_config = ConfigDict(frozen=True)

    meta_title: str | None = None
    h1: str | None = None
    og_type: str | None = None
    schema_types: list[str] | None = None
    """Of the page's own items, not of those that they list or mention."""
    text_html_ratio: float | None = None
    paragraphs: int | None = None
    """In `text`."""
    links: int | None = None
    """On the whole page."""
    weekday: int | None = None
    """Of the publication date where it was published; Monday is 0."""
    date_source: str | None = None
    """`json-ld`, `meta`, `microdata`, `byline`, `url`, `embedded-json`, or `input` for a feed
    item or a row."""

    section: str | None = None
    """The section, breadcrumb and kicker that the page files itself under."""
    link_density: float | None = None
    """The share of the main content's text that is in links."""
    text_share: float | None = None
    """The share of the page's visible text that is in `text`."""
    headings: int | None = None
    """This and the next four are counted in the main content."""
    linked_headings: int | None = None
    list_items: int | None = None
    images: int | None = None
    players: int | None = None
    galleries: int | None = None
    """This and the next four are counted on the whole page."""
    forms: int | None = None
    comment_blocks: int | None = None
    article_tags: int | None = None
    time_tags: int | None = None
    og_video: bool | None = None
    paywalled: bool | None = None
    """The page declares that it is not free, though it sent its text."""

    text_source: str | None = None
    """`page`, or for a shell or a stub `feed`, `json-ld` or `embedded-json`."""
    main_type: str | None = None
    """The type of the JSON-LD item that describes the page itself, such as `VideoObject`."""
    twitter_card: str | None = None
    og_audio: bool | None = None
    top_media: str | None = None
    """`video`, `audio` or `gallery`, if one stands by the headline and above the text."""
    media_template: str | None = None
    """The same words, if an element around the headline has a class or an id that says so."""
    caption_share: float | None = None
    """The share of the main content's text that is in captions and galleries."""
