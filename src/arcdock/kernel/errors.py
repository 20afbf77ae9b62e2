"""Every refusal that arcdock gives. The type says whether trying again can help."""

from collections.abc import Iterable
from typing import ClassVar, Self

from msgspec import Struct


class Problem(Struct, frozen=True):
    """One fault of an input. It never quotes the input."""

    type: str
    loc: tuple[str, ...]
    msg: str

    def __str__(self) -> str:
        return f"{'.'.join(self.loc)}: {self.msg}" if self.loc else self.msg


class Refusal(Struct, frozen=True):
    """An error as a value, for batches and for the wire."""

    reason: str
    message: str
    problems: tuple[Problem, ...] = ()

    def as_error(self) -> "ArcdockError":
        return _BY_REASON.get(self.reason, ArcdockError)(self.message, self.problems)


_BY_REASON: dict[str, type["ArcdockError"]] = {}


class ArcdockError(Exception):
    """Its message is safe to show to the caller."""

    reason: ClassVar[str] = "INTERNAL"

    def __init_subclass__(cls) -> None:
        _BY_REASON.setdefault(cls.reason, cls)

    def __init__(self, message: str, problems: Iterable[Problem] = ()) -> None:
        super().__init__(message)
        self.problems = tuple(problems)

    @property
    def refusal(self) -> Refusal:
        return Refusal(self.reason, str(self), self.problems)


class InvalidError(ArcdockError):
    reason = "INVALID"

    @classmethod
    def of(cls, problems: Iterable[Problem]) -> Self:
        listed = tuple(problems)
        return cls("; ".join(map(str, listed)), listed)

    @classmethod
    def at(cls, *loc: str, type: str, msg: str) -> Self:
        return cls.of([Problem(type, loc, msg)])

    def within(self, *loc: str) -> "InvalidError":
        return InvalidError.of(Problem(p.type, (*loc, *p.loc), p.msg) for p in self.problems)


class UnknownRdiError(ArcdockError):
    reason = "UNKNOWN_RDI"


class UnauthenticatedError(ArcdockError):
    reason = "UNAUTHENTICATED"


class ForbiddenError(ArcdockError):
    reason = "FORBIDDEN"


class NotFoundError(ArcdockError):
    reason = "NOT_FOUND"


class ConflictError(ArcdockError):
    reason = "CONFLICT"


class DuplicateArcError(ConflictError):
    reason = "DUPLICATE_ARC"


class HarvestEndedError(ConflictError):
    reason = "HARVEST_ENDED"


class GoneError(ArcdockError):
    reason = "GONE"


class TooLargeError(ArcdockError):
    reason = "TOO_LARGE"


class UnsupportedMediaError(ArcdockError):
    reason = "UNSUPPORTED_MEDIA"


class UnavailableError(ArcdockError):
    """Overload, or something needed is down. The request may or may not have taken effect."""

    reason = "UNAVAILABLE"
