import pytest

from tests.pull.s3 import running_s3
from tests.pull.website import serving


@pytest.fixture
def website():
    with serving() as started:
        yield started


@pytest.fixture
def other_website():
    with serving() as started:
        yield started


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with running_s3(tmp_path_factory.mktemp("s3")) as started:
        yield started
