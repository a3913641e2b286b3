import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from newsift_shared.urls import believed_canonical, host_of, is_home_page, is_web_url, url_id

STORY = "https://news.example/world/storm?id=5&page=2"


@pytest.mark.parametrize(
    "spelling",
    [
        "HTTP://WWW.News.Example:80/world/storm/?page=2&id=5#top",
        "https://news.example./x/../world/./%73torm?id=5&utm_source=a&page=2&fbclid=b",
        " https://news.example/world/storm;jsessionid=12?id=5&page=2& ",
    ],
)
def test_spellings_share_an_id(spelling):
    assert url_id(spelling) == url_id(STORY)


def test_what_may_choose_an_article_stays():
    ends = ["", "?id=5", "?id=6", "?storyid=5", "?12345", "?p=5", "?cid=5", "#!/5", "/A", "/a"]
    assert len({url_id(f"https://news.example/story{end}") for end in ends}) == len(ends)


@pytest.mark.parametrize(
    ("link", "believed"),
    [
        ("/world/storm-closes-harbour", True),
        ("https://m.news.example/world/storm-closes-harbour", True),
        ("https://other.example/world/storm", False),
        ("https://news.example/", False),
        ("/en/index.html", False),
        ("/world", False),
        ("/world/storm", False),
        ("file:///world/storm", False),
    ],
)
def test_canonical_links(link, believed):
    assert bool(believed_canonical(STORY, link)) == believed


def test_home_pages():
    homes = ["", "/", "/de/", "/en-GB", "/index.php", "/?utm_source=x", "/#top"]
    others = ["/ok", "/world", "/?p=12", "/#/story/12"]
    assert [end for end in homes + others if is_home_page(f"https://news.example{end}")] == homes


def test_both_schemes_of_a_host_share_its_pace():
    assert host_of("http://Bücher.example.:80/a") == host_of("https://xn--bcher-kva.example/b")


@given(st.sampled_from(["", "http://", "https://news.example/", "http://[::"]), st.text())
def test_any_text_has_an_id_and_any_web_url_a_host(start, rest):
    assert len(url_id(start + rest)) == 32
    assert not is_web_url(start + rest) or host_of((start + rest).strip())


@given(st.from_regex(r"[a-z0-9/._%-]*", fullmatch=True), st.sampled_from(["utm_medium", "gclid"]))
def test_a_tracker_never_changes_the_id(path, tracker):
    assert url_id(f"https://a.example/{path}?{tracker}=1") == url_id(f"https://a.example/{path}")


@pytest.mark.parametrize(
    "name", ["pk_id", "at_id", "ns_story", "wt_nr", "itm_id", "pk_cid", "ncid"]
)
def test_a_parameter_that_only_looks_like_a_tracker_counts(name):
    assert len({url_id(f"https://news.example/news.php?{name}={n}") for n in range(5)}) == 5


@pytest.mark.parametrize(
    "pair", ["pk_campaign=5", "at_medium=RSS", "WT.mc_id=7", "ncid=rss", "ito"]
)
def test_known_trackers_do_not_count(pair):
    assert url_id(f"{STORY}&{pair}") == url_id(STORY)


@pytest.mark.parametrize(("name", "other"), [("straße", "strasse"), ("νέος", "νέοσ")])
def test_hosts_are_those_that_the_client_dials(name, other):
    url, other_url = (f"https://{each}.example/a" for each in (name, other))
    assert host_of(url) == httpx2.URL(url).raw_host.decode() != host_of(other_url)
    assert url_id(url) == url_id(f"https://{host_of(url)}/a") != url_id(other_url)
