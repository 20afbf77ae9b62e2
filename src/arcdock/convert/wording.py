"""Fits comments into cells."""

from arcdock.convert.xlsx import MAX_CELL

# Excel counts some characters as two, so only a text of this length is sure to fit in a cell.
_SAFE_LENGTH = MAX_CELL // 2


class Caption(str):
    """A comment name that arcdock made up. Changing it is not reported as an adjustment."""


def in_cells(texts: list[str]) -> list[str]:
    """The texts as one list, in as few cells as will hold it."""
    separator = "\n" if any("; " in text for text in texts) else "; "
    cells: list[list[str]] = []
    room = 0
    for text in texts:
        for start in range(0, len(text), _SAFE_LENGTH):
            piece = text[start : start + _SAFE_LENGTH]
            if len(piece) > room:
                cells.append([])
                room = _SAFE_LENGTH
            cells[-1].append(piece)
            room -= len(piece) + len(separator)
    return [separator.join(cell) for cell in cells]
