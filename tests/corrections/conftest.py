from tests.cli.conftest import cli, offline  # noqa: F401
from tests.e2e.conftest import client  # noqa: F401
from tests.sources.website import website  # noqa: F401
