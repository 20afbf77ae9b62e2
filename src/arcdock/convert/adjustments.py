"""Collects what was changed or cut, in few enough sentences to keep with a sync."""

import json
from collections import defaultdict

_EXAMPLES = 5
_QUOTED_LENGTH = 80


def quoted(text: str) -> str:
    cut = text if len(text) <= _QUOTED_LENGTH else text[: _QUOTED_LENGTH - 1] + "…"
    return json.dumps(cut, ensure_ascii=False)


class Adjustments:
    def __init__(self) -> None:
        self._cases: defaultdict[str, dict[tuple[str, ...], None]] = defaultdict(dict)

    def add(self, sentence: str, *subjects: str) -> None:
        """Each `{}` in the sentence takes a subject, in quotes."""
        self._cases[sentence][subjects] = None

    def sentences(self) -> tuple[str, ...]:
        told = []
        for sentence, cases in self._cases.items():
            told += [sentence.format(*map(quoted, case)) for case in list(cases)[:_EXAMPLES]]
            if len(cases) > _EXAMPLES:
                told[-1] += f" There are {len(cases) - _EXAMPLES} more of this kind."
        return tuple(told)
