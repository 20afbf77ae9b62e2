from tests.sources.website import website  # noqa: F401
