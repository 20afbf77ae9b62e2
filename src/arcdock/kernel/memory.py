"""Makes glibc give back what large buffers leave behind. With another C library it does nothing."""

import ctypes

_M_ARENA_MAX = -8
_libc = ctypes.CDLL(None)
_IS_GLIBC = hasattr(_libc, "gnu_get_libc_version")


def use_one_heap() -> None:
    """Call it before any thread starts: each would get its own heap, which is never trimmed."""
    if _IS_GLIBC:
        _libc.mallopt(_M_ARENA_MAX, 1)


def release_free_memory() -> None:
    if _IS_GLIBC:
        _libc.malloc_trim(0)
