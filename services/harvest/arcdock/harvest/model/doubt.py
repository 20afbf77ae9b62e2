"""When a harvest is not trusted to say which ARCs are gone."""

from msgspec import Struct

_FEW = 3
_LARGE_SHARE = 0.2


class Findings(Struct, frozen=True):
    # Accepted ARCs, and rejected ones whose identifier could be read.
    seen: int
    expected: int | None
    nameless_errors: int
    # Active ARCs that the harvest did not bring, and all the RDI's active ones.
    vanishing: int
    active: int

    @property
    def doubt(self) -> str | None:
        if not self.seen:
            return "the harvest saw no ARC"
        if self.nameless_errors:
            return f"{self.nameless_errors} rejected upload(s) had no readable identifier"
        if self.expected is not None and self.seen < self.expected:
            return f"the harvest saw {self.seen} of {self.expected} expected ARCs"
        if self.vanishing > _FEW and self.vanishing > _LARGE_SHARE * self.active:
            return f"{self.vanishing} of {self.active} active ARCs would vanish"
        return None
