"""Limits the rate of public requests, before any other filter spends time on them."""

from arcdock.gateway.fragments import Config, extension, typed

_KIND = "filters.http.local_ratelimit.v3.LocalRateLimit"
_PUBLIC_PATHS = r"/(public/.*|sitemap\.xml/?|robots\.txt/?)"
# An idle address may save up the requests of this many seconds, and use them at once.
_BURST_SECONDS = 10
# All addresses together are limited to this many times the rate of one.
_ADDRESSES = 2

# The filter limits only routes that configure it, which `route` does for the public paths.
FILTER = extension(_KIND, stat_prefix="public")
REFUSAL = "Too many requests. Slow down."


def route(rate: int) -> Config:
    """The route that carries the limit. It never answers: the transcoder reroutes the request."""
    always = {"default_value": {"numerator": 100}}
    limit = typed(
        _KIND,
        stat_prefix="public",
        filter_enabled=always,
        filter_enforced=always,
        token_bucket=_bucket(_ADDRESSES * rate),
        # With no value, each address gets a bucket of its own.
        descriptors=[{"entries": [{"key": "remote_address"}], "token_bucket": _bucket(rate)}],
        rate_limits=[{"actions": [{"remote_address": {}}]}],
        max_dynamic_descriptors=10_000,
        response_headers_to_add=[{"header": {"key": "retry-after", "value": "1"}}],
    )
    return {
        "match": {"safe_regex": {"regex": _PUBLIC_PATHS}},
        "direct_response": {"status": 404},
        "typed_per_filter_config": {FILTER["name"]: limit},
    }


def _bucket(rate: int) -> Config:
    return {"max_tokens": _BURST_SECONDS * rate, "tokens_per_fill": rate, "fill_interval": "1s"}
