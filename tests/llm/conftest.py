import pytest

from newsift.demo.site import serve_site


@pytest.fixture(scope="module")
def site():
    with serve_site() as base:
        yield base
