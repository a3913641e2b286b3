"""Putting verdicts and crawled text into a line."""

import unicodedata

from newsift_shared.messages import Rejected, Relevance

MAX_DECIMALS = 6
MAX_WORD_CHARACTERS = 30
SAMPLED_CHARACTERS = 300


def apart(score: float, threshold: float) -> tuple[str, str]:
    """Round both to two decimals, or to as many more as it takes to tell them apart."""
    enough = (n for n in range(2, MAX_DECIMALS + 1) if round(score, n) != round(threshold, n))
    decimals = next(enough, 2)
    return f"{score:.{decimals}f}", f"{threshold:.{decimals}f}"


def scoring(relevance: Relevance) -> str:
    score, threshold = apart(relevance.score, relevance.threshold)
    side = "under" if relevance.score < relevance.threshold else "which reaches"
    # A page can be nearer to news than to any one other kind, and still fall short.
    kind = "" if relevance.kind == "news" else f" It reads as: {relevance.kind}."
    return f"It scores {score}, {side} the threshold of {threshold}.{kind}"


def cause(rejection: Rejected) -> str | None:
    relevance = rejection.article and rejection.article.relevance
    return scoring(relevance) if relevance and rejection.reason == "not_news" else rejection.detail


def shortened(text: str, length: int) -> str:
    """Cut a text after a word or, in a script without spaces, anywhere."""
    if len(text) <= length:
        return text
    space = text.rfind(" ", max(length - MAX_WORD_CHARACTERS, 1), length)
    return f"{text[: space if space > 0 else length]}…"


def direction(text: str | None) -> str:
    """Go by most words. HTML's `auto` goes by the first letter, which may be a Latin name's."""
    words = (text or "")[:SAMPLED_CHARACTERS].split()
    classes = [unicodedata.bidirectional(word[len(word) // 2]) for word in words]
    return "rtl" if classes.count("R") + classes.count("AL") > classes.count("L") else "ltr"
