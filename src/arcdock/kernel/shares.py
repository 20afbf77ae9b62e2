"""When a loss is too large to be taken at face value."""

_FEW = 3
_LARGE_SHARE = 0.2


def are_many(count: int, among: int) -> bool:
    return count > _FEW and count > _LARGE_SHARE * among
