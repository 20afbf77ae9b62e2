import pytest


@pytest.fixture(scope="module")
def client(stack):
    with stack.client() as opened:
        yield opened
