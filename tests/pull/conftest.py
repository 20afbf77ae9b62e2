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


@pytest.fixture(scope="session", autouse=True)
def starting_s3(request, tmp_path_factory):
    """SeaweedFS stalls each overwrite for its first 20 s, so it starts ahead of other tests."""
    if not any("s3" in item.fixturenames for item in request.session.items):
        yield None
        return
    with running_s3(tmp_path_factory.mktemp("s3")) as starting:
        yield starting


@pytest.fixture(scope="session")
def s3(starting_s3):
    starting_s3.create_bucket()
    return starting_s3
