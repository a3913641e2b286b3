"""The languages in which the shipped multilingual enrichments answer."""

# Each has figures in docs/enrichment.md.
MEASURED = "ar de en es fr hi id it ja ko nl pl pt ru tr zh"
# The encoders were trained on these too, and each is like one above or has training rows.
ALIKE = "bg ca cs da el fa fi gl he hr hu lt lv mk ms nb nn no ro sk sl sr sv th uk ur vi"
OFFERED = sorted(f"{MEASURED} {ALIKE}".split())
