"""Builds a protocol's requests on the URL that the operator gave."""

from urllib.parse import parse_qsl, quote, urlencode


def parameters_of(url: str) -> dict[str, str]:
    """The URL's query parameters, by their names in lower case."""
    return {name.lower(): value for name, value in parse_qsl(url.partition("?")[2])}


def with_query(url: str, **parameters: object) -> str:
    """Each parameter replaces any of its name, and None removes it. Others stay as written."""
    address, _, query = url.partition("?")
    replaced = {name.lower() for name in parameters}
    kept = [part for part in query.split("&") if part.partition("=")[0].lower() not in replaced]
    added = urlencode({k: v for k, v in parameters.items() if v is not None}, quote_via=quote)
    return f"{address}?{'&'.join(filter(None, [*kept, added]))}"


def with_defaults(url: str, **parameters: object) -> str:
    given = parameters_of(url)
    return with_query(url, **{k: v for k, v in parameters.items() if k.lower() not in given})
