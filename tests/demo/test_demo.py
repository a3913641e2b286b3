from newsift.demo.site import CORRECTED, PAGES, SPANISH
from tests.support import newsift


def test_the_demo_forwards_the_news_once_and_explains_the_rest(tmp_path):
    # Settings meant for a real run must not keep the demo running or fill the data folder.
    env = {"COLUMNS": "400", "NEWSIFT_FOLLOW": "true", "NEWSIFT_DATA_DIR": str(tmp_path / "data")}
    done = newsift("demo", cwd=tmp_path, env=env)
    forwarded, rest = done.stdout.split("Not forwarded: ")
    rest, updates = rest.split("Updates: 2")
    assert f"Revision 2: “{CORRECTED.title}”" in updates and "Also in /es/feed.xml" in updates
    labels, story = forwarded.partition(SPANISH.title)[2].splitlines()[1:3]
    assert "disaster, es" in labels and "Same story as “Storm closes" in story
    assert "5 forwarded, 6 rejected" in done.stderr

    reasons = {line.split()[0] for line in rest.splitlines() if line[2:3].isalpha()}
    assert {"not_news", "duplicate", "robots"} <= reasons
    assert "A copy of" in rest
    for page in PAGES:
        # Either of the two tram reports may arrive first.
        if not page.template.startswith("tram"):
            assert (page.title in forwarded) == (page.kind == "news"), page.title
    assert [path.name for path in tmp_path.iterdir()] == [".newsift-demo"]
