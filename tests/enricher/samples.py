"""Model-written articles about made-up places."""

import json
import random

from newsift_enricher.reading import Reading
from newsift_shared.messages import Content

FLOOD = (
    "Flood kills 12 as Kessa River bursts its banks in Portugal",
    "LISBON (Reuters) - At least 12 people died when the Kessa River burst its banks in northern "
    "Portugal on Tuesday, Interior Minister Joana Teles told the Red Cross.\n"
    "Rescuers wade through a street on Tuesday. (AP Photo/Rui Costa)\n"
    "The flood destroyed 300 homes in the town of Valbrenta and cut power to the valley. "
    "Rescue crews searched the flooded streets of Valbrenta by boat through the night.\n"
    "Sign up for our morning newsletter to get the news first.",
)
FLOOD_AGAIN = (
    "Twelve dead in Portugal after Kessa River floods Valbrenta",
    "Flooding on the Kessa River has killed twelve people in Valbrenta, Portugal, the interior "
    "minister, Joana Teles, said. Hundreds of homes were destroyed and rescue crews are searching.",
)
FLOOD_ABROAD = {
    "es": (
        "Doce muertos por la crecida del río Kessa en Portugal",
        "Al menos doce personas murieron el martes al desbordarse el río Kessa en el norte de "
        "Portugal, informó la ministra del Interior, Joana Teles. La riada destruyó 300 viviendas "
        "en Valbrenta.",
    ),
    "ru": (
        "При наводнении в Португалии погибли 12 человек",
        "На севере Португалии река Кесса вышла из берегов, погибли 12 человек, сообщила министр "
        "внутренних дел Жоана Телеш. Наводнение разрушило 300 домов. Спасатели всю ночь "
        "обследовали затопленные улицы.",
    ),
    "zh": (
        "葡萄牙北部河流决堤 洪水造成12人死亡",
        "葡萄牙内政部长特莱斯周二表示，葡萄牙北部一条河流决堤，造成至少12人死亡。"
        "洪水冲毁了300所房屋。救援人员彻夜乘船搜索被淹的街道。",
    ),
}
OTHER_FLOOD = (
    "Monsoon floods force thousands from homes in Nepal",
    "Monsoon rain has flooded villages along the Tamsi in eastern Nepal, and 40,000 farmers have "
    "moved to camps, the army said in Kathmandu. Rice fields are under two metres of water.",
)
FINAL = (
    "Harwick celebrate first cup title after thrilling final win",
    "Harwick won the football cup for the first time on Saturday, beating Dunmere 3-2 with a goal "
    "in the last minute. Delighted fans danced in the streets as the team paraded the trophy.",
)
GERMAN = (
    "Stadtrat beschließt neue Straßenbahn",
    "Der Stadtrat hat am Montag den Bau einer neuen Straßenbahn beschlossen. Die Strecke soll in "
    "vier Jahren fertig sein. Die Kosten trägt zur Hälfte das Land.",
)
SUBJECTS = {
    "football": "striker goal league keeper match coach penalty stadium midfielder trophy",
    "money": "bank shares inflation investors profit bonds interest earnings market lender",
    "medicine": "patients vaccine doctors hospital virus surgery nurses symptoms cancer clinic",
}


def content(sample, language="en", **more):
    return Content(id=sample[0] or "-", title=sample[0], text=sample[1], language=language, **more)


def reading(text, title=None):
    return Reading(content((title, text)))


def subject_rows(count, seed=0):
    choose = random.Random(seed)
    line = "The report was about the {}, the {} and the {}, and also the {}."
    return [
        {"text": line.format(*choose.sample(words.split(), 4)), "label": label}
        for _ in range(count)
        for label, words in SUBJECTS.items()
    ]


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return str(path)
