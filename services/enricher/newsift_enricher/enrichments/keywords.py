"""The `keywords` field: runs of content words, ranked by TF-IDF against English news."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from math import log1p
from statistics import fmean

from newsift_enricher.nlp.sentences import TITLES
from newsift_enricher.nlp.words import STOP_WORDS, has_words, idf, stem, stems_of
from newsift_enricher.reading import Reading
from newsift_enricher.step import Step
from newsift_enricher.weights import shipped_model
from newsift_shared.settings import Settings

MAX_KEYWORDS = 8
MAX_WORDS = 3
SENTENCES_READ = 40
SAME_START = 6
MIN_IDF = 1.5

# A word with its inner hyphens and dots, or a mark that ends a phrase.
TOKEN = re.compile(r"(?:[A-Z]\.){2,}|\w+(?:[-&.]\w+|['’](?!s\b|t\b|re\b|ve\b|ll\b|d\b|m\b)\w+)*|\S")
DATES = re.compile(
    r"(?:mon|tues|wednes|thurs|fri|satur|sun|to|yester)day|(?:jan|febr)uary|april|june|july|august"
    r"|(?:septem|octo|novem|decem)ber|(?:[ap]\.?m\.?|years?|months?|weeks?|days?|percent|cent)"
    r"|[mb]illion|[\d.-]+(?:st|nd|rd|th|s|-year-old)?"
)
RANK = re.compile(
    r"President|Minister|Secretary|Administrator|Superintendent|Professor|Senator|Governor|Mayor"
    rf"|Justice|Defen[cs]e|Former|Longtime|Veteran|Famer|Coach|{TITLES}"
    r"|Judge|Chancellor|Director|Speaker|Leader|Chair(?:man|woman)?|Officer|CEO|\w+-[a-z]+ed"
)
PLURAL_OF_CAPITALS = re.compile(r"(?<=[A-Z]{2})s$")
Phrase = tuple[str, ...]


def load(settings: Settings) -> Step:
    return Step(keywords_of, version=shipped_model("rarity").version)


def keywords_of(reading: Reading) -> list[str] | None:
    sentences = [sentence.text for sentence in reading.prose[:SENTENCES_READ]]
    tokens = [TOKEN.findall(sentence) for sentence in sentences]
    common = {token for each in tokens for token in each if token.islower()}
    counts: Counter[Phrase] = Counter()
    spellings: dict[Phrase, Counter[str]] = {}
    for each in tokens or [TOKEN.findall(reading.title)]:
        if each and each[0].lower() in common:
            each[0] = each[0].lower()
        for words in _phrases(each):
            counts[key := _key(words)] += 1
            spellings.setdefault(key, Counter())[" ".join(words)] += 1
    usual = {key: spelled.most_common(1)[0][0] for key, spelled in spellings.items()}
    _credit_full_names(counts, usual)
    in_title, in_summary = set(stems_of(reading.title)), set(stems_of(reading.summary))

    def score(key: Phrase) -> float:
        # Words that stand together only once are seldom a phrase.
        bound = len(key) ** 0.6 if counts[key] > 1 or usual[key][0].isupper() else 1 / len(key)
        central = fmean(1 + (part in in_title) + (part in in_summary) / 2 for part in key)
        return log1p(counts[key] - 0.6) * fmean(map(idf, key)) * bound * central

    chosen: list[Phrase] = []
    for key in sorted(counts, key=score, reverse=True):
        if len(chosen) == MAX_KEYWORDS:
            break
        if max(map(idf, key)) >= MIN_IDF and not any(_alike(key, each) for each in chosen):
            chosen.append(key)
    return [usual[key] for key in chosen] if has_words(reading.whole) else None


def _credit_full_names(counts: Counter[Phrase], usual: dict[Phrase, str]) -> None:
    """Count a lone "Assange" for "Julian Assange", if that is how the name first came up."""
    first: dict[Phrase, Phrase] = {}
    for key in counts:
        if usual[key][0].isupper():
            first.setdefault(key[-1:], key)
    for surname, key in first.items():
        if key != surname and usual.get(surname, "a")[0].isupper():
            counts[key] += counts[surname]


def _key(words: Phrase) -> Phrase:
    return tuple(stem(PLURAL_OF_CAPITALS.sub("", word).lower()) for word in words)


def _alike(one: Phrase, other: Phrase) -> bool:
    """Count "vaccine" and "vaccination" as one word."""
    return bool({part[:SAME_START] for part in one} & {part[:SAME_START] for part in other})


def _phrases(tokens: list[str]) -> Iterator[Phrase]:
    """Give each name whole, and each stretch of up to three common words."""
    kinds = groupby(tokens, lambda token: token[0].isupper() if _is_content(token) else None)
    for is_name, members in kinds:
        run = tuple(members)
        if is_name:
            ranks = [place + 1 for place, word in enumerate(run[:-1]) if RANK.fullmatch(word)]
            name = run[max(ranks, default=0) :]
            yield name if len(name) <= MAX_WORDS + 1 else name[-2:]
        elif is_name is not None:
            for start in range(len(run)):
                for end in range(start + 1, min(start + MAX_WORDS, len(run)) + 1):
                    if end == len(run) or not run[end - 1].endswith("ing"):
                        yield run[start:end]


def _is_content(token: str) -> bool:
    word = token.lower()
    verb_or_adverb = (
        token.islower() and len(word) > 5 and word.endswith(("ed", "lly", "tly", "ely"))
    )
    return (
        1 < len(word) <= 40
        and word not in STOP_WORDS
        and not verb_or_adverb
        and not DATES.fullmatch(word)
    )
