"""Collects adjustments: what a conversion changed or cut. Each sync stores them, so their number is
limited."""

import json
from collections import defaultdict

from arcdock.kernel.words import shortened

_EXAMPLES = 5
_MAX_SENTENCES = 150
_QUOTED_LENGTH = 80


def quoted(text: str) -> str:
    return json.dumps(shortened(text, _QUOTED_LENGTH), ensure_ascii=False)


class Adjustments:
    def __init__(self) -> None:
        self._cases: defaultdict[tuple[str, str], dict[tuple[str, ...], None]] = defaultdict(dict)

    def add(self, sentence: str, *subjects: str, kind: str = "") -> None:
        """Notes one case. Each `{}` in the sentence takes a subject, in quotes.

        Only the first few cases of a sentence are shown; each `kind` is counted separately.
        """
        self._cases[sentence, kind][subjects] = None

    def add_verbatim(self, sentence: str) -> None:
        self.add(sentence[: 5 * _QUOTED_LENGTH].replace("{", "{{").replace("}", "}}"))

    def sentences(self) -> tuple[str, ...]:
        told: list[str] = []
        for rank, ((sentence, _), cases) in enumerate(self._cases.items()):
            if len(told) >= _MAX_SENTENCES:
                rest = sum(map(len, list(self._cases.values())[rank:]))
                return *told, f"There are {rest} more adjustments of other kinds."
            told += [sentence.format(*map(quoted, case)) for case in list(cases)[:_EXAMPLES]]
            if len(cases) > _EXAMPLES:
                told[-1] += f" There are {len(cases) - _EXAMPLES} more of this kind."
        return tuple(told)
