"""The wording of paywalls, consent walls, bot checks and error pages.

A notice speaks to the reader, where a report about such things speaks of them or quotes them. So
the patterns are phrases of address, and quoted or attributed sentences are passed over.
"""

# ruff: noqa: E501

import re
from typing import NamedTuple


class Notice(NamedTuple):
    reason: str
    detail: str
    cues: tuple[str, ...]
    """Every phrase holds one of these, which are far quicker to look for."""
    phrases: re.Pattern[str]
    titles: re.Pattern[str]
    """Matches a whole title, or a whole part of one."""


def _notice(reason: str, detail: str, cues: str, phrases: str, titles: str) -> Notice:
    """Each line of a pattern is one more alternative."""

    def any_of(lines: str) -> re.Pattern[str]:
        alternatives = "|".join(line.strip() for line in lines.strip().splitlines())
        return re.compile(rf"\b(?:{alternatives})")

    return Notice(reason, detail, tuple(cues.split()), any_of(phrases), any_of(titles))


PAYWALL = _notice(
    "paywall",
    "Only the opening is shown; the rest is for subscribers.",
    "subscri member read unlo unlim article story content weiter artikel abo lesen suscr assin abbon",
    r"""
    (?:subscribe|sign (?:in|up)|log ?in|register|join|upgrade|create an?|become an?|start your)\b[^.]{0,60} to (?:continue|keep reading|unlock|(?:read|access|view|get|see|finish) (?:on|the (?:full|rest|whole|complete)|this (?:article|story|post|content)))
    to (?:continue reading|keep reading|unlock this|read (?:the (?:full|rest|whole)|this (?:article|story|post)))[^.]{0,60}\b(?:subscri|sign (?:in|up)|log ?in|register|member|account)
    (?:continue|keep) reading (?:with|for (?:just|only|[$£€]))|unlock (?:this|the full|the rest of (?:this|the)) (?:article|story|post)
    (?:this|the full|the rest of (?:this|the)) (?:premium )?(?:article|story|post|content) is (?:\w+ ){0,3}(?:for|to) (?:\w+ ){0,2}(?:subscribers|members|registered)
    you(?:'ve| have) (?:reached|read|used|hit) [^.]{0,40}(?:free (?:\w+ )?(?:articles?|stories)|article limit)
    want to (?:keep reading|read the (?:full|rest))|you (?:must|need to) be a (?:\w+ )?(?:subscriber|member) to (?:read|view|access)
    ^subscribers?[- ]only (?:content|article|story)|^get unlimited (?:digital )?access (?:for|from|to (?:all|our|every))|^already an? (?:\w+ )?subscriber\?
    (?:jetzt|kostenlos|gratis) weiterlesen|weiterlesen mit|um (?:\w+ ){0,4}weiter ?(?:zu ?)lesen|lesen sie (?:jetzt )?weiter mit
    um (?:den|diesen) (?:\w+ )?artikel (?:\w+ )?(?:zu lesen|lesen zu)|sie (?:möchten|wollen) (?:\w+ )?weiterlesen
    (?:dieser|diesen) (?:artikel|inhalt|beitrag) [^.]{0,50}\babo|^(?:sie (?:sind|haben) )?(?:bereits|schon) (?:ein )?(?:\w+-)?abo\w*\?
    réservée? (?:aux|à nos) abonnés|abonnez-vous pour|il vous reste [\d,.]+ ?% de cet article
    suscríbete para|exclusiv[oa] para (?:suscriptores|assinantes)|assine para|abbonati per|riservato agli abbonati|alleen voor abonnees
    """,
    r"subscribe to (?:read|continue)(?: reading)?|subscription required|subscribers? only",
)
CONSENT = _notice(
    "consent_wall",
    "The page asks for consent instead of showing the story.",
    "cookie partner consent privacy tracking zustimm einwillig europe",
    r"""
    (?:we|this (?:web)?site|our (?:web)?site|our partners)(?:, [^.]{0,80},)? (?:\w+ ){0,3}(?:uses?|stores?|places?|sets?|using) (?:\w+,? ){0,3}cookies
    we and our (?:\w+ ){0,2}(?:partners|vendors) |we (?:value|care about|respect) your privacy
    (?:by (?:clicking|continuing|using|selecting)|if you (?:choose|click|accept|do not)|you (?:agree|consent|can (?:\w+ ){0,2}(?:change|withdraw|manage)))[^.]{0,160}\b(?:cookie|consent|privacy (?:settings|choices))
    ^(?:please )?(?:accept|reject|allow|manage) (?:\w+ ){0,2}cookies|we need your (?:consent|permission)
    (?:these|those) cookies (?:are|allow|enable|help|may)|(?:our|this) (?:\w+ )?(?:site|website|content) is (?:\w+ )?(?:unavailable|not available) [^.]{0,40}europe
    (?:wir|diese (?:web)?seite|diese website|unsere (?:webseite|website)) (?:\w+ ){0,4}(?:verwende[nt]|nutz(?:en|t)|benutzt|setz(?:en|t)) [^.]{0,60}cookies
    (?:verwenden|nutzen|setzen|benötigen|brauchen) wir [^.]{0,60}(?:cookies|ihre (?:zustimmung|einwilligung))
    wir und unsere (?:\w+ ){0,3}partner|mit werbung und tracking|ihre (?:einwilligung|zustimmung) [^.]{0,60}widerrufen
    (?:nous utilisons|ce site utilise|utilizamos|usamos|utilizziamo|questo sito utilizza|wij? gebruiken|we gebruiken) [^.]{0,40}cookies?
    """,
    r"""
    before you continue(?: to .{1,30})?|we value your privacy|your privacy(?: choices| settings)?
    (?:cookies?|privacy) (?:consent|settings|notice|preferences|wall|gate)|consent(?: required)?
    bevor sie (?:fortfahren|zu .{1,30} weitergehen)|(?:cookie|datenschutz|privatsphäre)-?einstellungen
    """,
)
BOT_CHECK = _notice(
    "bot_check",
    "The site sent a check for robots instead of the story.",
    "human bot browser unusual block security captcha permission hold mensch zugriff humain",
    r"""
    (?:verify(?:ing)?|confirm|prove|make sure|know|check) (?:that )?you(?:'re| are) (?:a |not a )?(?:human|robot|bot)|are you a (?:robot|human)\?
    checking (?:your browser|if the site connection)|review the security of your connection
    (?:unusual|suspicious|automated) (?:traffic|activity|requests) from your|made us think (?:that )?you (?:were|are) a bot
    (?:you have|your (?:request|ip|ip address|access) (?:has|was)) (?:been )?(?:temporarily )?blocked|this (?:web)?site (?:is using|uses) a security service
    (?:complete|solve) the (?:security check|captcha)|press (?:&|and) hold to confirm|you don't have permission to access
    (?:dass|ob) sie (?:ein mensch|kein (?:ro)?bot(?:er)?) sind|ihr browser wird (?:über|ge)prüft|ihr zugriff wurde (?:blockiert|gesperrt)
    que vous (?:êtes (?:un )?humain|n'êtes pas un robot)|que (?:eres|es) (?:un )?(?:ser )?humano
    """,
    r"""
    just a moment|one moment,? please|one more step|attention required|pardon our interruption
    access (?:to this page has been )?denied|are you a (?:robot|human)|(?:human|security|bot) (?:verification|check)
    (?:403 )?forbidden|(?:429 )?too many requests|request (?:blocked|rejected)|captcha|verifying .{0,20}human
    nur einen moment|einen moment bitte|zugriff verweigert|sicherheitsüberprüfung|un instant|un momento
    """,
)
NOT_FOUND = _notice(
    "soft_404",
    "The page says that the story is not there, though its status says that it is.",
    "page article story content url seite artikel beitrag página pagina",
    r"""
    (?:page|article|story|content|url) (?:that )?you(?:'re| are| were|'ve| have)? (?:looking for|requested|tried to|trying to)[^.]{0,60}(?:not|n't|no longer|moved|removed|unavailable|expired)
    (?:this|that|the requested) (?:page|article|story|content|url) (?:\w+ ){0,2}(?:no longer (?:available|exists)|not (?:be )?(?:found|exist)|doesn't exist|can't be found|cannot be found|expired)
    we (?:\w+ )?(?:can't|cannot|couldn't|could not|unable to) (?:seem to )?(?:find|locate) (?:the|that|this) (?:page|article|story)
    ^(?:sorry|oops)\b[^.]{0,30}page (?:\w+ )?not found
    (?:diese|dieser|die (?:von ihnen )?(?:gesuchte|angeforderte|gewünschte|aufgerufene)|der (?:gesuchte|gewünschte)) (?:seite|artikel|beitrag) [^.]{0,50}nicht (?:mehr )?(?:gefunden|verfügbar|vorhanden)
    (?:diese|gesuchte) seite (?:existiert|gibt es) (?:leider )?nicht|page (?:que vous (?:re)?cherchez|demandée)|página que (?:buscas?|você procura)|pagina che (?:stai cercando|cerchi)
    """,
    r"""
    (?:(?:error|fehler|erreur) ?)?(?:404|410|50[0234])(?: error)?|internal server error|service (?:temporarily )?unavailable|bad gateway
    (?:(?:oops|sorry|error|fehler|404|410)\W+){0,2}(?:(?:the |that |this )?(?:page|article|story|content|file) )?(?:was |is )?(?:not found|(?:can't|cannot|could not) be found|no longer available|does(?:n't| not) exist)(?:\W+404)?
    nothing (?:was )?found(?: for .*)?|(?:(?:fehler|404)\W+){0,2}(?:seite|artikel) (?:wurde )?(?:leider )?nicht gefunden
    page (?:introuvable|non trouvée)|p[aá]gina (?:no encontrada|não encontrada|non trovata|niet gevonden)
    """,
)
SHELL = _notice(
    "empty",
    "The page needs a browser to show its text.",
    "javascript browser blocker",
    r"""
    (?:please|you (?:need to|must)|^) ?(?:enable|turn on|activate) javascript|javascript (?:is|must be|seems to be) (?:\w+ )?(?:disabled|required|enabled|not available)
    this (?:\w+ )?(?:site|page|app|website) (?:requires|needs) javascript|your (?:web )?browser is (?:not supported|out of date|unsupported|no longer supported)
    (?:disable|turn off) your ad ?-?blocker|aktivieren sie (?:bitte )?javascript|javascript (?:ist )?deaktiviert
    """,
    r"javascript is (?:disabled|required|not available)|unsupported browser|loading|redirecting",
)
NOTICES = (BOT_CHECK, NOT_FOUND, PAYWALL, CONSENT, SHELL)

QUOTED = re.compile(r'"[^"]*"|“[^”]*(?:”|$)|„[^“”]*[“”]|«[^»]*»|»[^«]*«|‘[^’]*’(?!\w)')
ATTRIBUTED = re.compile(r"\b(?:said|says|told|wrote|according to|sagte?|erklärte?|heißt es)\b")
TITLE_PARTS = re.compile(r" [-|–—•·»] |\|")


def notice_in(line: str) -> Notice | None:
    lower = line.lower().replace("’", "'")
    for notice in NOTICES:
        if any(map(lower.__contains__, notice.cues)) and notice.phrases.search(lower):
            own_words = QUOTED.sub(" ", line.lower()).replace("’", "'")
            if notice.phrases.search(own_words) and not ATTRIBUTED.search(own_words):
                return notice
    return None


def notice_in_title(title: str) -> Notice | None:
    """Judge the first part, the longest and a bare status, as a site may be named like an error."""
    parts = [part.strip(" .…!?") for part in TITLE_PARTS.split(title.lower().replace("’", "'"))]
    if max(len(part.split()) for part in parts) > 9:
        return None
    chosen = (parts[0], max(parts, key=len), *filter(str.isdigit, parts))
    return next((each for each in NOTICES if any(map(each.titles.fullmatch, chosen))), None)
