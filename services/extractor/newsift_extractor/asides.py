"""Lines that sites put between or after the paragraphs, in the same markup."""

import re

MAX_ASIDE_CHARACTERS = 300
ASIDE = re.compile(
    r"\W*(?:(?:related(?: \w+)?|(?:also |must )?read(?: more| next| also| on)?|see (?:also|more)"
    r"|more(?: on this| news)?|don.t miss|watch|recommended|up next|share(?: this)?|tags?"
    r"|(?:lesen sie )?auch(?: interessant| lesen)?|mehr zum thema|lesetipp|lire aussi"
    r"|photos?|fotos?|image|bild|(?:image |photo )?credit) ?[:|]"
    r"|(?:advertisement|anzeige|werbung|sponsored|story continues|article continues|share this"
    r"|related (?:articles|stories|posts)|continue reading|mehr zum thema|lesen sie auch)"
    r"[\w ]{0,25}\W*$"
    r"|(?:follow|like|find) (?:us|me|him|her|[^.]{1,40}) on (?:twitter|x\b|facebook|instagram|soc)"
    r"|.{0,80}\bsubscribe to [^.]*newsletter"
    r"|(?:sign up|subscribe|click here|tap here) (?:for|to|here|now)\b"
    r"|download (?:our|the) \w* ?app"
    r"|(?:©|copyright ©?) ?\d{4}|if you (?:purchase|buy) [^.]*\blinks?\b"
    r"|(?:have|got) a (?:news |story )?tip|(?:write to|contact|email|reach) [^@]{1,80}@"
    r"|.{1,60} (?:can|may) be reached at)|.{0,150}all rights reserved",
    re.IGNORECASE,
)


def is_aside(line: str) -> bool:
    return len(line) <= MAX_ASIDE_CHARACTERS and ASIDE.match(line) is not None
