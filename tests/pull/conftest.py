import pytest

from tests.pull.website import serving


@pytest.fixture
def website():
    with serving() as started:
        yield started


@pytest.fixture
def other_website():
    with serving() as started:
        yield started
