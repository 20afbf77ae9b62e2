"""What each record's source says of seven fields, read from a file of labels.

A line is `record | title | creators | date | doi | licence | place | period`, or `record | no
dataset`. docs/performance.md has the rules.
"""

from dataclasses import dataclass
from pathlib import Path

FIELDS = ("title", "creators", "date", "doi", "licence", "place", "period")
# The source has no such value; or it has one that is wrong or unclear, and is not judged.
NONE, UNCLEAR = "-", "?"


@dataclass(frozen=True)
class Label:
    # What the name of the record's file starts with.
    record: str
    # By field. Empty for a record that is no dataset.
    values: dict[str, str]


def labels_in(path: Path) -> list[Label]:
    labels = []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        record, *values = (part.strip() for part in line.split(" | "))
        if not record or record.startswith("#"):
            continue
        if values != ["no dataset"] and (len(values) != len(FIELDS) or not all(values)):
            raise ValueError(f"{path}:{number} needs a value for each of {', '.join(FIELDS)}")
        labels.append(Label(record, dict(zip(FIELDS, values, strict=False)) if values[1:] else {}))
    return labels
