"""Whether the work at hand belongs to a recorded trace."""

from contextvars import ContextVar

is_traced: ContextVar[bool] = ContextVar("is_traced", default=False)
