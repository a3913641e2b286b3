from html import escape

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from newsift_extractor.extract import extract
from newsift_shared.messages import Page
from tests.extractor.pages import STORY, page, paragraphs, story

BLOCKS = (
    "<h2>Detours</h2><ol><li>Tunnel<ul><li>Cars<li>Vans</ul><li>Ferry</ol>"
    "<blockquote><p>We are sorry.</p></blockquote>"
    "<table><tr><th>Route<th>Fare<tr><td>A|B<td>*free*</table>"
)
WRITTEN = (
    "## Detours\n\n1. Tunnel\n   - Cars\n   - Vans\n2. Ferry\n\n> We are sorry.\n\n"
    "| Route | Fare |\n| --- | --- |\n| A\\|B | \\*free\\* |"
)
SIGNS = [*"#*_`[]()<>!&;|~\\-+=:.1 a", "amp", "http://a.example", "1. ", "---", "<b>"]


def test_headings_lists_quotations_and_tables_are_kept():
    subject = page(story(STORY[:2], end=BLOCKS + paragraphs(STORY[2:])))
    article = extract(subject, markdown=True)
    assert article.markdown == "\n\n".join([*STORY[:2], WRITTEN, *STORY[2:]])
    assert article.replace(markdown=None) == extract(subject)


def test_a_list_that_lays_the_page_out_is_none():
    html = story().replace("<main>", "<ul><li><div>").replace("article>", "div>")
    assert extract(page(html), markdown=True).markdown == "\n\n".join(STORY)


def test_a_row_of_plain_text_is_escaped():
    article = extract(Page(id="a", text="# 1 bridge [shut]\n  - see *this* one"), markdown=True)
    assert article.markdown == "\\# 1 bridge \\[shut\\]\n\n\\- see \\*this\\* one"


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.sampled_from(SIGNS), max_size=8), st.lists(st.sampled_from(SIGNS), max_size=4))
def test_crawled_text_never_becomes_markup(start, end):
    text = f"{''.join(start)} {STORY[1]} {''.join(end)}"
    article = extract(page(story([STORY[0], escape(text), STORY[2]])), markdown=True)
    tokens = MarkdownIt("gfm-like", {"linkify": False}).parse(article.markdown)
    assert {token.tag for token in tokens} == {"p", ""}
    inner = [token.children for token in tokens if token.children]
    assert {each.type for children in inner for each in children} == {"text"}
    assert ["".join(each.content for each in line) for line in inner] == article.text.split("\n\n")
