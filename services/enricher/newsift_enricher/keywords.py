"""Key phrases: runs of content words that the article repeats and other news seldom uses."""

import re
from collections import Counter
from collections.abc import Iterator
from math import log1p

from newsift_enricher.reading import Reading
from newsift_enricher.shipped import shipped_model
from newsift_enricher.step import Step
from newsift_enricher.words import STOP_WORDS, rarity, stem
from newsift_shared.settings import Settings

MAX_KEYWORDS = 8
MAX_WORDS = 3
SENTENCES_READ = 40
TITLE_WEIGHT = 2
MIN_RARITY = 1.5

# A word with its inner hyphens and dots, or a mark that ends a phrase.
TOKEN = re.compile(r"(?:[A-Z]\.){2,}|\w+(?:[-&.]\w+|['’](?!s\b|t\b|re\b|ve\b|ll\b|d\b|m\b)\w+)*|\S")
DATES = re.compile(
    r"(?:mon|tues|wednes|thurs|fri|satur|sun|to|yester)day|(?:jan|febr)uary|april|june|july|august"
    r"|(?:septem|octo|novem|decem)ber|(?:[ap]\.?m\.?|years?|months?|weeks?|days?|percent|cent)"
    r"|[mb]illion|[\d.]+(?:st|nd|rd|th|s|-year-old)?"
)
Phrase = tuple[str, ...]


def load(settings: Settings) -> Step:
    return Step(keywords_of, version=shipped_model("rarity").version)


def keywords_of(reading: Reading) -> list[str]:
    counts: Counter[Phrase] = Counter()
    spellings: dict[Phrase, Counter[str]] = {}
    sentences = [sentence.text for sentence in reading.prose[:SENTENCES_READ]]
    for sentence in sentences:
        for words in _phrases(sentence):
            counts[key := _key(words)] += 1
            spellings.setdefault(key, Counter())[" ".join(words)] += 1
    in_title = {_key(words) for words in _phrases(reading.title)}
    in_lead = {_key(words) for words in _phrases(reading.lead)}

    def score(key: Phrase) -> float:
        mentions = counts[key] + TITLE_WEIGHT * (key in in_title) + (key in in_lead) / 2
        # Words that stand together only once are seldom a phrase.
        bound = len(key) ** 0.7 if mentions >= 2 else 0.9
        return log1p(mentions - 0.7) * sum(map(rarity, key)) / len(key) * bound

    chosen: list[Phrase] = []
    for key in sorted(counts, key=score, reverse=True):
        if len(chosen) == MAX_KEYWORDS:
            break
        if max(map(rarity, key)) >= MIN_RARITY and not any(set(key) & set(c) for c in chosen):
            chosen.append(key)
    return [spellings[key].most_common(1)[0][0] for key in chosen]


def _key(words: Phrase) -> Phrase:
    return tuple(stem(word.lower()) for word in words)


def _phrases(sentence: str) -> Iterator[Phrase]:
    run: list[str] = []
    for token in [*TOKEN.findall(sentence), "."]:
        if _is_content(token):
            run.append(token)
            continue
        for start in range(len(run)):
            for end in range(start + 1, min(start + MAX_WORDS, len(run)) + 1):
                if not run[end - 1].endswith("ing") or end == len(run):
                    yield tuple(run[start:end])
        run = []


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
