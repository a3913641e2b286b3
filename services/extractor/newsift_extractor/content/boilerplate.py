"""Boilerplate lines that sites put between or after the paragraphs, in the same markup."""

import re

from newsift_extractor.metadata.byline import SIGNED
from newsift_shared.dates import read_date

MAX_BOILERPLATE_CHARACTERS = 300
MAX_SIGNATURE_CHARACTERS = 100
# A byline stands within this many lines of the top.
EDGE = 3
RULE = re.compile(r"[-_—–*#=~•· ]+")
BOILERPLATE = re.compile(
    r"\W*(?:(?:related(?: \w+)?|(?:also |must )?read(?: more| next| also| on)?|see (?:also|more)"
    r"|more(?: on this| news)?|don.t miss|watch|recommended|up next|share(?: this)?|tags?"
    r"|(?:lesen sie )?auch(?: interessant| lesen)?|mehr zum thema|lesetipp|lire aussi"
    r"|photos?|fotos?|image|(?:symbol)?(?:bild|foto|grafik)|(?:(?:main )?image |photo )?credits?"
    r"|disclaimer|zobacz \w+) ?[:|]|also read ?-|featured image\b"
    r"|(?:advertisement|anzeige|werbung|sponsored|story continues|article continues|share this"
    r"|related (?:articles|stories|posts)|continue reading|mehr zum thema|lesen sie (?:auch|mehr)"
    r"|auch interessant|read more|you (?:may|might) also like|people are also reading"
    r"|(?:folgen|liken) sie uns|fehler gefunden|riproduzione riservata)"
    r"[\w ]{0,25}\W*$"
    r"|(?:comments|kommentare|loading|caption|close)\W*$"
    r"|(?:follow|like|find) [^.]{1,40} on (?:twitter|snapchat|x\b|facebook|instagram|soc)"
    r"|.{0,80}\bsubscribe to [^.]*newsletter"
    r"|(?:want|get|can.t keep up)\b[^.]{0,100}[?!] (?:sign up|subscribe|create or log in)"
    r"|(?:sign up|subscribe|click here|tap here) (?:for|to|here|now)\b"
    r"|download (?:our|the) \w* ?app"
    r"|(?:©|copyright ©?) ?\d{4}|if you (?:purchase|buy) [^.]*\blinks?\b"
    r"|(?:have|got) a (?:news |story )?tip|(?:write to|contact|email|reach) [^@]{1,80}@"
    r"|.{1,60} (?:can|may) be reached at)|.{0,150}all rights reserved",
    re.IGNORECASE,
)


def without_boilerplate(lines: list[str]) -> list[str]:
    """Leave out boilerplate, a byline at either end, and a last line that introduces nothing."""
    kept = [
        line
        for place, line in enumerate(lines)
        if not _is_boilerplate(line)
        and not (_is_signature(line) and not EDGE <= place < len(lines) - 1)
    ]
    while kept and len(kept[-1]) <= MAX_SIGNATURE_CHARACTERS and kept[-1].endswith(":"):
        kept.pop()
    return kept


def _is_boilerplate(line: str) -> bool:
    if len(line) > MAX_BOILERPLATE_CHARACTERS:
        return False
    return BOILERPLATE.match(line) is not None or RULE.fullmatch(line) is not None


def _is_signature(line: str) -> bool:
    signed = len(line) <= MAX_SIGNATURE_CHARACTERS and SIGNED.match(line)
    if not signed or line.endswith((".", "?", "!", ":")):
        return False
    names = [word for word in line[signed.end() :].split() if word not in ("and", "und", "&")]
    return bool(read_date(line)) or (len(names) > 1 and all(name[0].isupper() for name in names))
