"""Verdicts as a table, with a row for each property and for each row of false cells."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from benchmarks.fidelity.judge import CUT, FALSE, LOST, WHOLE, Verdict

_ROW = "{:<52} {:>7} {:>7} {:>6} {:>6} {:>6} {:>9}"
_EXAMPLES = 2


def table(verdicts: Iterable[Verdict]) -> str:
    """The worst first."""
    by_subject = defaultdict(list)
    for verdict in verdicts:
        by_subject[verdict.subject].append(verdict)
    lines = [_ROW.format("property", "fields", WHOLE, CUT, LOST, FALSE, "reported")]
    for subject in sorted(by_subject, key=lambda one: (-len(_wrong(by_subject[one])), one)):
        wrong = _wrong(by_subject[subject])
        counts = Counter(verdict.outcome for verdict in by_subject[subject])
        fields = counts.total() - counts[FALSE]
        shares = (f"{counts[one] / fields:.1%}" if fields else "" for one in (WHOLE, CUT, LOST))
        reported = f"{sum(one.reported for one in wrong)}/{len(wrong)}" if wrong else ""
        false = counts[FALSE] or ""
        lines.append(_ROW.format(subject[-52:], fields or "", *shares, false, reported))
        for verdict in wrong[:_EXAMPLES]:
            lines.append(f"    {verdict.outcome}: {' '.join(verdict.example.split())[:160]}")
    return "\n".join(lines)


def _wrong(verdicts: list[Verdict]) -> list[Verdict]:
    return [verdict for verdict in verdicts if verdict.outcome != WHOLE]
