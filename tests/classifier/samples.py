"""Model-written texts, and templates that make many labelled ones."""

import random

from newsift.demo.site import PAGES, render_site
from newsift_extractor.extract import extract
from newsift_shared.messages import Article, Page
from newsift_shared.urls import text_id

TOWNS = ["Alder", "Brimley", "Corvale", "Dunmore", "Eastwick", "Farrow", "Glenholm", "Harlow"]
DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"]
TEMPLATES = {
    "news": (
        "Fire destroys {a} warehouse, injuring {n}",
        "A fire destroyed a warehouse in {a} on {day} and injured {n} people, police said.\n"
        "Crews from {b} were called shortly after midnight and had the blaze under control by "
        "dawn, a spokeswoman for the fire service said in a statement.\n"
        '"The roof had already collapsed when we arrived," she told reporters.\n'
        "The injured were taken to hospital in {b}, where two remained in a serious condition.\n"
        "Officials said the cause was being investigated and that nearby roads would stay "
        "closed until the weekend. The owner declined to comment.",
    ),
    "sport": (
        "{a} beat {b} to reach the cup final",
        "{a} beat {b} 2-1 on {day} to reach the cup final for the first time in {n} years.\n"
        "The visitors took the lead before half-time, but two late goals turned the match in "
        "front of a record crowd, the club said in a statement.\n"
        '"The players never stopped running," the coach told reporters after the game.\n'
        "{b} lost their goalkeeper to a knee injury in the second half, and a spokesman said he "
        "would miss the rest of the season.\nThe league confirmed that the final would be "
        "played next month, and said tickets would go on sale on {day}.",
    ),
    "opinion": (
        "Why {a} must stop pretending",
        "I have lived in {a} for {n} years, and I am tired of being told that we cannot do "
        "better. Surely nobody really believes it.\nWe should be ashamed. Is {b} any richer than "
        "we are? Of course not. It simply cares more, and perhaps that is the whole lesson.\n"
        "If our leaders will not act, then we ought to find some who will. But let us not fool "
        "ourselves: the fault is ours too, because we keep rewarding the same empty promises.\n"
        "That is why I think this is the moment to say no, loudly, and to keep on saying it until "
        "somebody at last listens.",
    ),
    "evergreen": (
        "How to bake {a} buns",
        "You need {n} grams of butter, a little yeast and a warm kitchen for these {a} buns.\n"
        "Rub the butter into your flour, add the milk, and knead until the dough is smooth.\n"
        "Leave it for an hour, then shape it into rounds and brush each one with egg.\n"
        "Bake until golden. You can keep them in a tin for three days, or freeze them.\n"
        "In {b} they add currants, and you can too if you like your buns a little sweeter.",
    ),
}

GERMAN_NEWS = (
    "Brand in Lagerhalle: Vier Verletzte in Altenau",
    "Bei einem Brand in einer Lagerhalle in Altenau sind am Dienstag vier Menschen verletzt "
    "worden. Das Feuer sei am frühen Morgen ausgebrochen, teilte die Polizei mit.\n"
    "Rund 80 Einsatzkräfte waren nach Angaben der Feuerwehr vor Ort. Zwei der Verletzten wurden "
    "in ein Krankenhaus gebracht, sagte ein Sprecher.\nDie Bundesstraße blieb bis zum Mittag "
    "gesperrt. Den Schaden schätzten die Ermittler auf zwei Millionen Euro. Die Ursache sei "
    "noch unklar, hieß es. Ein Gutachter soll die Halle am Mittwoch untersuchen.",
)
GERMAN_OPINION = (
    "Warum wir endlich umdenken müssen",
    "Ich kann es nicht mehr hören. Natürlich ist alles schwierig, aber ist das wirklich ein "
    "Grund, einfach nichts zu tun?\nWir sollten uns ehrlich machen: Die Politik hat sich bequem "
    "eingerichtet, und wir haben es ihr leicht gemacht. Das ist doch das eigentliche Problem.\n"
    "Wer immer nur auf die anderen zeigt, darf sich nicht wundern, wenn sich nichts ändert. "
    "Vielleicht braucht es weniger Gipfel und mehr Mut. Mir jedenfalls wäre das lieber, und ich "
    "glaube nicht, dass ich damit allein bin. Es wäre höchste Zeit.",
)
# A report and a column in each language.
ABROAD = {
    "fr": [
        (
            "Incendie dans un entrepôt à Valbrune : quatre blessés",
            "Quatre personnes ont été blessées mardi matin dans l'incendie d'un entrepôt, "
            "a annoncé la préfecture. Le feu s'est déclaré vers 5 heures, selon les pompiers.\n"
            "Quelque 80 sapeurs-pompiers ont été mobilisés. Deux des blessés ont été transportés à "
            "l'hôpital, a précisé un porte-parole.\nLa route nationale est restée fermée jusqu'à "
            "midi. Le parquet a ouvert une enquête pour déterminer l'origine du sinistre, et un "
            "expert doit se rendre sur place mercredi, a indiqué le procureur dans un communiqué.",
        ),
        (
            "Pourquoi il faut enfin changer de cap",
            "Je n'en peux plus de l'entendre. Tout est difficile, bien sûr, mais est-ce une raison "
            "pour ne rien faire ?\nSoyons honnêtes : nos dirigeants se sont installés dans le "
            "confort, et nous les avons laissés faire. Voilà le vrai problème.\nQui montre "
            "les autres du doigt ne doit pas s'étonner que rien ne change. Il faut moins de "
            "sommets et plus de courage. C'est du moins ce que je crois, et je ne pense pas être "
            "le seul. Il serait grand temps de s'y mettre, pour nous et pour nos enfants.",
        ),
    ],
    "zh": [
        (
            "青川市一仓库发生火灾 造成4人受伤",
            "记者从青川市应急管理局获悉，12日凌晨5时许，该市一仓库发生火灾，造成4人受伤。\n"
            "接警后，当地消防部门出动80名消防员赶赴现场。截至上午9时，明火已被扑灭，"
            "伤者已送医救治，均无生命危险。\n据介绍，起火原因正在进一步调查中。",
        ),
        (
            "我们为什么必须改变",
            "我实在听不下去了。事情当然都很难，可这难道就是什么都不做的理由吗？\n"
            "说到底，我们应当对自己诚实一些。总是指责别人的人，又凭什么抱怨一切照旧？\n"
            "在我看来，少一点空话，多一点勇气，才是这个时代最需要的东西。",
        ),
    ],
}


def article(title, text, **more):
    return Article(id=text_id(text), title=title, text=text, **{"language": "en", **more})


def written(template, count=1, seed=0):
    chance = random.Random(seed)
    made = []
    for number in range(count):
        a, b = chance.sample(TOWNS, 2)
        blanks = {"a": a, "b": b, "day": chance.choice(DAYS), "n": 3 + number + seed}
        made.append(article(*(part.format(**blanks) for part in TEMPLATES[template])))
    return made


def sample_site():
    """Give the demo's pages that hold an article, each with what its writer meant it to be."""
    site, found = render_site("https://news.example"), []
    for each in PAGES:
        url, body = f"https://news.example{each.path}", site[each.path][1].encode()
        result = extract(Page(id=each.path, url=url, body=body))
        if isinstance(result, Article) and "robots" not in each.kind:
            found.append((each.kind, result))
    return found
