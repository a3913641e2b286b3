import pytest

from newsift_classifier.model import load_relevance
from newsift_shared.settings import Settings
from tests.classifier.samples import sample_site


@pytest.fixture(scope="session")
def model():
    return load_relevance(Settings())


@pytest.fixture(scope="session")
def site():
    return sample_site()
