"""Dates, bylines, titles, charsets and walls as other languages write them."""
# A sample is easier to check on one line.
# ruff: noqa: E501

import re

import pytest

from newsift_extractor.extract import extract
from newsift_extractor.phrases import LANGUAGES, phrases_of
from newsift_extractor.text import count_words
from newsift_shared.messages import Hints, Page
from tests.extractor.pages import STORY, document, paragraphs, read, story

# A headline and a paragraph.
REPORTS = {
    "zh": ("港口大桥发现裂缝后封闭", "市政府周二表示，检查人员在一根钢梁上发现裂缝，港口大桥已经封闭。维修预计需要六周，其间将有免费渡轮接送乘客。"),
    "ja": ("亀裂が見つかり港の橋を閉鎖", "市議会によると、港の橋は火曜日、鉄骨に亀裂が見つかったため閉鎖された。修理には約六週間かかる見込みで、その間は無料のフェリーが運航される。"),
    "ko": ("항구 다리 균열로 통행 금지", "서울시는 화요일 한강 다리에서 균열이 발견되어 통행을 금지했다고 밝혔다. 보수 공사는 약 여섯 주가 걸릴 예정이며 그동안 무료 여객선이 운행된다."),
    "ru": ("Мост в порту закрыли из-за трещины", "Мост в порту закрыли во вторник после того, как инспекторы нашли трещину в одной из стальных балок. Ремонт займет около шести недель, сообщил городской совет."),
    "uk": ("Міст у порту закрили через тріщину", "Міст у порту закрили у вівторок після того, як інспектори знайшли тріщину в одній зі сталевих балок. Ремонт триватиме близько шести тижнів, повідомила міська рада."),
    "ar": ("إغلاق جسر الميناء بعد اكتشاف شرخ", "أغلقت البلدية جسر الميناء يوم الثلاثاء بعد أن عثر المفتشون على شرخ في إحدى الدعامات الفولاذية، ومن المتوقع أن تستغرق أعمال الإصلاح نحو ستة أسابيع."),
    "fa": ("پل بندر به دلیل ترک بسته شد", "شهرداری اعلام کرد که پل بندر روز سه شنبه پس از پیدا شدن یک ترک در یکی از تیرهای فولادی بسته شد و تعمیر آن حدود شش هفته طول خواهد کشید."),
    "hi": ("दरार मिलने के बाद बंदरगाह का पुल बंद", "नगर निगम ने बताया कि मंगलवार को इस्पात के एक गर्डर में दरार मिलने के बाद बंदरगाह का पुल बंद कर दिया गया है और मरम्मत में लगभग छह सप्ताह लगेंगे।"),
    "th": ("ปิดสะพานท่าเรือหลังพบรอยร้าว", "เทศบาลสั่งปิดสะพานท่าเรือเมื่อวันอังคาร หลังเจ้าหน้าที่ตรวจพบรอยร้าวที่คานเหล็ก คาดว่าจะใช้เวลาซ่อมแซมประมาณหกสัปดาห์ โดยจะมีเรือข้ามฟากให้บริการฟรี"),
    "el": ("Κλειστή η γέφυρα του λιμανιού", "Η γέφυρα του λιμανιού έκλεισε την Τρίτη, αφού οι επιθεωρητές εντόπισαν ρωγμή σε μία από τις χαλύβδινες δοκούς. Η επισκευή θα διαρκέσει περίπου έξι εβδομάδες."),
    "pl": ("Most portowy zamknięty po wykryciu pęknięcia", "Most portowy został we wtorek zamknięty, ponieważ inspektorzy znaleźli pęknięcie w jednym ze stalowych dźwigarów. Naprawa potrwa około sześciu tygodni."),
    "hu": ("Repedés miatt lezárták a kikötői hidat", "Kedden lezárták a kikötői hidat, miután az ellenőrök repedést találtak az egyik acélgerendán. A javítás várhatóan hat hétig tart, addig ingyenes komp közlekedik."),
    "tr": ("Liman köprüsü çatlak nedeniyle kapatıldı", "Liman köprüsü, denetçilerin çelik kirişlerden birinde çatlak bulmasının ardından salı günü trafiğe kapatıldı. Onarımın yaklaşık altı hafta sürmesi bekleniyor."),
    "fr": ("Le pont du port fermé après une fissure", "Le pont du port a été fermé mardi après la découverte d'une fissure dans une poutre en acier. Les réparations devraient durer environ six semaines, selon la mairie."),
    "es": ("Cierran el puente del puerto por una grieta", "El puente del puerto quedó cerrado el martes después de que los inspectores hallaran una grieta en una viga de acero. La reparación durará unas seis semanas."),
    "vi": ("Đóng cầu cảng sau khi phát hiện vết nứt", "Cầu cảng đã bị đóng vào thứ Ba sau khi các thanh tra viên phát hiện một vết nứt trên dầm thép. Việc sửa chữa dự kiến kéo dài khoảng sáu tuần."),
}  # fmt: skip


def report(code, **parts):
    title, text = REPORTS[code]
    return story([text], **{"title": title, "language": code, **parts})


@pytest.mark.parametrize(
    ("code", "byline", "authors"),
    [
        ("zh", "<span>2026年3月25日08:30</span><span>来源：青川日报</span><span>作者：林小禾 周岚</span>", ["林小禾", "周岚"]),
        ("zh", "民國115年3月25日 記者林小禾／台北報導", ["林小禾"]),
        ("ja", "文：青木春香 令和８年３月２５日", ["青木春香"]),
        ("ko", "김하늘 기자 입력 2026. 03. 25. 오후 3:10 수정 2026. 03. 26.", ["김하늘"]),
        ("ru", "Автор: Анна Морозова | 25 Марта 2026, 14:05", ["Анна Морозова"]),
        ("uk", "Автор: Олена Мельник, 25 березня 2026", ["Олена Мельник"]),
        ("ar", "كتب: سامي الحداد - الأربعاء ٢٥ آذار/مارس ٢٠٢٦", ["سامي الحداد"]),
        ("ar", "الأربعاء 6 شوال 1447 هـ", []),
        ("fa", "۵ فروردین ۱۴۰۵", []),
        ("fa", "۱۴۰۵/۰۱/۰۵", []),
        ("hi", "लेखक: मीरा जोशी | २५ मार्च २०२६", ["मीरा जोशी"]),
        ("th", "25 มี.ค. 2569", []),
        ("el", "Του Νίκου Λαμπρίδη | 25 Μαρτίου 2026", ["Νίκου Λαμπρίδη"]),
        ("pl", "Autor: Ewa Zielna | 25 marca 2026", ["Ewa Zielna"]),
        ("hu", "Szerző: Varga Réka | 2026. március 25.", ["Varga Réka"]),
        ("tr", "25 MART 2026 Çarşamba", []),
        ("fr", "Par Léa Roux et Marc Petit, publié le 25/03/26", ["Léa Roux", "Marc Petit"]),
        ("es", "Por Ana Vidal 25 de marzo de 2026", ["Ana Vidal"]),
        ("vi", "Thứ Tư, ngày 25 tháng 3 năm 2026", []),
    ],
)  # fmt: skip
def test_a_byline_gives_its_date_and_names(code, byline, authors):
    article = read(report(code, top=f"<div>{byline}</div>"))
    assert (article.published_at, article.authors) == ("2026-03-25", authors)
    assert (article.text, article.language) == (REPORTS[code][1], code)


@pytest.mark.parametrize(
    ("code", "byline"),
    [("ru", "25 марта, 14:05"), ("zh", "3月25日"), ("ko", "수정 2026.03.25"), ("fr", "il y a 2 h")],
)
def test_no_date_is_made_of_part_of_one(code, byline):
    assert read(report(code, top=f"<div>{byline}</div>")).published_at is None


def test_a_reporter_named_in_the_opening_is_the_author():
    title, text = REPORTS["zh"]
    assert read(story([f"本报讯（记者 林小禾）{text}"], title=title)).authors == ["林小禾"]
    assert read(story([f"他在接受记者采访时说，{text}"], title=title)).authors == []


@pytest.mark.parametrize(
    ("code", "ending"),
    [("zh", "_新闻中心_青川网"), ("zh", "-青川网"), ("ja", "｜青葉新聞"), ("ja", "：青葉新聞"), ("ko", " < 사회 < 한빛일보"), ("ru", " :: Вести Заречья"), ("ar", " | صحيفة الميناء")],
)  # fmt: skip
def test_the_sites_name_is_cut_from_the_title(code, ending):
    html = report(code).replace("</title>", f"{ending}</title>")
    assert read(html).title == REPORTS[code][0]


@pytest.mark.parametrize(
    ("code", "trail", "section"),
    [
        ("zh", '<div>当前位置：<a href="/">首页</a> &gt; <a href="/v">视频</a> &gt; 正文</div>', "首页 > 视频"),
        ("ko", '<ul class="breadcrumb"><li><a href="/o">오피니언</a><li>사설</ul>', "오피니언 > 사설"),
        ("ru", "<div>Мнение</div>", "Мнение"),
    ],
)  # fmt: skip
def test_the_section_is_read_in_any_script(code, trail, section):
    assert read(report(code).replace("<h1>", f"{trail}<h1>")).page.section == section


@pytest.mark.parametrize(
    ("code", "charset"),
    [("zh", "gbk"), ("ja", "shift_jis"), ("ja", "euc-jp"), ("ko", "euc-kr"), ("ru", "cp1251"), ("ru", "koi8-r"), ("el", "cp1253"), ("ar", "cp1256"), ("fr", "cp1252"), ("hu", "utf-8"), ("zh", "utf-8")],
)  # fmt: skip
@pytest.mark.parametrize(
    ("header", "tag"), [("utf-8", "utf-8"), ("iso-8859-1", ""), ("", "latin1")]
)
def test_a_wrong_charset_label_gives_no_mojibake(code, charset, header, tag):
    body = report(code, head=f'<meta charset="{tag}">').encode(charset)
    if charset == "utf-8":
        body = body.replace(b"Averly Gazette", b"Gazette \xe9")
    assert read(body, content_type=f"text/html; charset={header}").text == REPORTS[code][1]


@pytest.mark.parametrize(("code", "charset"), [("ko", "utf-8"), ("ja", "shift_jis")])
def test_a_page_that_was_saved_under_a_wrong_label_is_restored(code, charset):
    assert read(report(code).encode(charset).decode("latin-1")).text == REPORTS[code][1]


@pytest.mark.parametrize(("code", "charset"), [("pl", "iso-8859-2"), ("tr", "windows-1254")])
def test_a_label_settles_a_latin_alphabet(code, charset):
    body = report(code).encode(charset)
    assert read(body, content_type=f"text/html; charset={charset}").text == REPORTS[code][1]


@pytest.mark.parametrize("code", REPORTS)
def test_the_language_is_the_texts_whatever_the_page_declares(code):
    assert read(report(code, language="en")).language == code


@pytest.mark.parametrize(
    ("title", "text", "code"),
    [
        ("港口大橋封閉", "市政府說維修需要六週。", "zh"),
        ("琴日港口封橋", "佢哋話要整六個禮拜先搞得掂，啲人好唔開心。", "zh"),
        ("橋を閉鎖", "修理には六週間かかる。", "ja"),
        ("Brücke im Hafen gesperrt", "Reparatur dauert Wochen.", "de"),
        ("Harbour bridge closes", "Repairs will take weeks.", "en"),
    ],
)
def test_the_language_of_a_short_row(title, text, code):
    assert extract(Page(id="a", text=text, hints=Hints(title=title))).language == code


def test_words_are_counted_alike_in_all_scripts():
    assert all(18 <= count_words(text) <= 36 for _, text in REPORTS.values())


@pytest.mark.parametrize(
    ("reason", "notice"),
    [
        ("paywall", "订阅后继续阅读全文"),
        ("paywall", "この記事は有料会員限定です。"),
        ("paywall", "유료 회원 전용 기사입니다"),
        ("paywall", "اشترك الآن لمتابعة القراءة"),
        ("paywall", "Чтобы продолжить чтение, оформите подписку"),
        ("paywall", "Щоб читати далі, оформіть передплату"),
        ("paywall", "Assine para continuar lendo"),
        ("paywall", "Abbonati per continuare a leggere"),
        ("paywall", "Log in om verder te lezen"),
        ("paywall", "Artykuł dostępny tylko dla prenumeratorów"),
        ("paywall", "Devamını okumak için abone olun"),
        ("paywall", "Ez a cikk csak előfizetőknek érhető el"),
        ("paywall", "Γίνετε συνδρομητής για να διαβάσετε τη συνέχεια"),
        ("paywall", "आगे पढ़ने के लिए सब्सक्राइब करें"),
        ("paywall", "Berlangganan untuk membaca artikel ini"),
        ("paywall", "Đăng nhập để đọc tiếp"),
        ("paywall", "Logga in för att läsa vidare"),
        ("bot_check", "Подтвердите, что вы не робот"),
        ("bot_check", "请完成安全验证"),
        ("soft_404", "お探しのページは見つかりませんでした。"),
        ("soft_404", "Aradığınız sayfa bulunamadı"),
    ],
)
def test_a_wall_is_known_by_its_notice(reason, notice):
    assert read(story(STORY[:2], end=f"<div>{notice}</div>")).reason == reason


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_file_of_phrases_is_sound(language):
    phrases = phrases_of(language)
    tables = [each for each in phrases.values() if isinstance(each, dict)]
    lists = [each for table in (phrases, *tables) for each in table.values() if type(each) is list]
    for entry in (entry for each in lists for entry in each):
        assert re.compile(entry).groups == (entry in phrases.get("signatures", ())), entry
    assert all(table.get("cues") for table in tables if table.keys() & {"phrases", "offers"})


@pytest.mark.parametrize(
    ("code", "charset", "header", "head"),
    [
        ("ja", "iso-2022-jp", "iso-2022-jp", ""),
        ("pl", "iso-8859-2", "iso-8859-1", '<meta charset="iso-8859-2">'),
        ("pl", "windows-1250", "iso-8859-1", ""),
        ("pl", "windows-1250", "gb2312", ""),
    ],
)
def test_a_servers_default_charset_yields_to_the_page(code, charset, header, head):
    body = report(code, head=head).encode(charset)
    assert read(body, content_type=f"text/html; charset={header}").text == REPORTS[code][1]


@pytest.mark.parametrize(
    ("title", "kept"),
    [
        ("Averly Gazette: Bridge closes", "Bridge closes"),
        ("Bridge closes (Averly Gazette)", "Bridge closes"),
        ("【Averly Gazette】Bridge closes", "Bridge closes"),
        ("Averly: bridge closes (video)", "Averly: bridge closes (video)"),
    ],
)
def test_the_sites_whole_name_is_cut_before_a_colon_or_in_brackets(title, kept):
    head = '<meta property="og:site_name" content="Averly Gazette">'
    assert read(document(paragraphs(STORY), head, title)).title == kept
