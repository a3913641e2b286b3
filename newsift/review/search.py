"""Search in any script, on FTS5's own tokenizer. Texts and queries are folded alike.

In scripts without spaces each character is a token, and a word is searched as a phrase of them.
"""

import re
import unicodedata

MAX_SEARCH_WORDS = 12
# By default a vowel sign ends a token, which would tear Hindi and Thai words apart.
TOKENIZER = "unicode61 categories 'L* N* Co M*'"
# Thai, Lao, Burmese, Khmer, kana and Han; and Hangul, whose words are joined to their particles.
UNSPACED = re.compile(
    "([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0003ffff])"
)
# Accents, the soft hyphen, Hebrew points, Arabic vowel signs and tatweel, and variation selectors.
OPTIONAL = re.compile(
    "[\u0300-\u036f\u00ad\u0591-\u05bd\u05bf-\u05c2\u05c7\u064b-\u065f\u0670\u0640\ufe00-\ufe0f]"
)
# Arabic and Persian keyboards give other code points for letters that look the same.
SAME_LETTERS = {"ی": "ي", "ى": "ي", "ک": "ك"}
# Arabic and Hebrew join the article, "and" and some prepositions to the next word.
ARABIC_ARTICLE = re.compile(r"^ال(?=\w{3})")
PROCLITICS = {
    "ARABIC": ("و", "ب", "ل", "ف", "ال", "وال", "بال", "لل", "فال", "كال", "ولل"),
    "HEBREW": ("ה", "ו", "ב", "ל", "מ", "ש", "כ", "וה", "וב", "ול", "מה", "שה"),
}


def folded(text: str) -> str:
    """Give a text as the word index takes it."""
    if text.isascii():
        return text
    text = OPTIONAL.sub("", unicodedata.normalize("NFKD", text).casefold())
    for letter, same in SAME_LETTERS.items():
        text = text.replace(letter, same)
    return " ".join(UNSPACED.split(unicodedata.normalize("NFC", text)))


def match_query(typed: str) -> str:
    """Give the FTS5 query for all of these words. Nothing typed acts as an operator."""
    words = (re.sub('["\0]', " ", folded(word)).strip() for word in typed.split())
    wanted = [word for word in words if any(map(str.isalnum, word))]
    return " AND ".join(map(_any_form, wanted[:MAX_SEARCH_WORDS]))


def _any_form(word: str) -> str:
    script = unicodedata.name(word[0], "").partition(" ")[0]
    stem = ARABIC_ARTICLE.sub("", word)
    forms = [proclitic + stem for proclitic in ("", *PROCLITICS.get(script, ()))]
    as_prefix = "*" * (len(stem) > 2)
    return "(" + " OR ".join(f'"{form}"{as_prefix}' for form in forms) + ")"
