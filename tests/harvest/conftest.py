import pytest

from tests.sources.website import other_website, website  # noqa: F401
from tests.support.s3 import running_s3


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
