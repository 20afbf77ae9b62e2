"""The rules of a robots.txt, as RFC 9309 has them."""

import math
import re

from protego import Protego

AGENT = "arcdock"

_BYTES_READ = 512 << 10
_OUR_GROUP = re.compile(rf"^[ \t]*user.?agent[ \t:]+{AGENT}(?![\w-]).*", re.I | re.MULTILINE)


class Robots:
    def __init__(self, body: bytes = b"") -> None:
        lines = body[:_BYTES_READ].decode("utf-8-sig", "replace").splitlines()
        text = "\n".join(lines if len(body) <= _BYTES_READ else lines[:-1])
        text, ours = _OUR_GROUP.subn(f"User-agent: {AGENT}", text)
        # Protego matches agents by prefix, so for "arcdock" it would apply the rules for "arc".
        # Without a group of our own, it is asked for "*".
        self._agent = AGENT if ours else "*"
        self._rules = Protego.parse(text)

    def allows(self, url: str) -> bool:
        return self._rules.can_fetch(url, self._agent)

    @property
    def interval(self) -> float:
        """The seconds between two requests."""
        delay = self._rules.crawl_delay(self._agent) or 0
        rate = self._rules.request_rate(self._agent)
        spacing = rate.seconds / rate.requests if rate and rate.requests else 0
        return max(delay if math.isfinite(delay) else 0, spacing)
