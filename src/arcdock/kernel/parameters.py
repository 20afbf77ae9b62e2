"""Checks of the parameters that lists and commands share."""

import base64
from collections.abc import Iterable
from enum import StrEnum

import msgspec

from arcdock.kernel.errors import InvalidError

DEFAULT_PAGE_SIZE = 100
MAX_PAGE_SIZE = 1000


def page_size(asked: int | None, field: str = "page_size") -> int:
    if asked is None:
        return DEFAULT_PAGE_SIZE
    if not 1 <= asked <= MAX_PAGE_SIZE:
        raise InvalidError.at(field, type="out_of_range", msg=f"Use 1 to {MAX_PAGE_SIZE}")
    return asked


def not_negative(number: int, field: str) -> int:
    if number < 0:
        raise InvalidError.at(field, type="out_of_range", msg="Use 0 or more")
    return number


def one_of[E: StrEnum](allowed: Iterable[E], text: str, field: str) -> E:
    choices = {member.value: member for member in allowed}
    if text not in choices:
        raise InvalidError.at(field, type="enum", msg=f"Use one of: {', '.join(choices)}")
    return choices[text]


def filter_by[E: StrEnum](allowed: Iterable[E], text: str, field: str) -> E | None:
    return one_of(allowed, text, field) if text else None


def page_token(position: object) -> str:
    return base64.urlsafe_b64encode(msgspec.json.encode(position)).decode().rstrip("=")


def position_in[T](token: str, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(base64.urlsafe_b64decode(token + "=="), type=shape)
    except (ValueError, RecursionError):
        raise invalid_page_token() from None


def invalid_page_token() -> InvalidError:
    return InvalidError.at(
        "page_token", type="page_token", msg="Use the next_page_token of the page before"
    )
