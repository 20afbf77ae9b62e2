from tests.sources.website import other_website, website  # noqa: F401
