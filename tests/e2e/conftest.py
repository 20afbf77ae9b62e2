import pytest


@pytest.fixture
def client(stack):
    with stack.client() as opened:
        yield opened
