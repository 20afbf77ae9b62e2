"""The commands that correct an ARC's values, and list the corrections."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from arcdock.cli.commands import arcs
from arcdock.cli.options import Json, Limit, Rdi, Server, give_up, remote
from arcdock.cli.render.dataset import correction_lines
from arcdock.cli.render.output import answer, listing, when
from arcdock.kernel.words import shortened

if TYPE_CHECKING:
    from arcdock.v1.corrections_pb2 import CorrectedArc

_FIELDS = "title, description, license, keywords, doi, url, place or period"
_VALUE_LENGTH = 60


@remote
def correct(
    server: Server,
    name: arcs.Named,
    reason: Annotated[
        str, typer.Option(metavar="TEXT", help="Why. It is published with the value.")
    ],
    values: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="FIELD=VALUE", help=f"For {_FIELDS}. May be repeated."),
    ] = None,
    unset: Annotated[
        list[str] | None, typer.Option(metavar="FIELD", help="Take this correction back.")
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Take all others back.")] = False,
    rdi: Rdi = "",
    as_json: Json = False,
) -> None:
    """Put a value in place of what an ARC's source says. Its other corrections stay."""
    wanted = _wanted(values or (), unset or ())
    if not (wanted or clear):
        give_up("Say what to correct, such as --set license=CC-BY-4.0, or use --unset or --clear.")
    arc_id = arcs.arc_id_for(server, name, rdi)
    arc = server.client.correct(arc_id, wanted, reason=reason, keep_others=not clear)
    held = {one.field for one in arc.corrections}
    needless = [field for field, value in wanted.items() if value and field not in held]
    answer(
        arc,
        as_json,
        *(
            f"The source gives this {field} already, so it needs no correction."
            for field in needless
        ),
        f"{arc.identifier} has {'these corrections:' if held else 'no corrections.'}",
        *(f"  {line}" for line in correction_lines(arc)),
    )


def _wanted(values: Iterable[str], unset: Iterable[str]) -> dict[str, str]:
    wanted = dict.fromkeys(unset, "")
    for setting in values:
        field, _, value = setting.partition("=")
        if not value:  # Most likely an unset shell variable, which must not undo a correction.
            give_up("Write --set FIELD=VALUE. To take a correction back, use --unset FIELD.")
        if field in wanted:
            give_up(f"The field {field} is given twice. Put semicolons between several values.")
        wanted[field] = value
    return wanted


@remote
def corrections(
    server: Server,
    rdi: Rdi = "",
    overtaken: Annotated[
        bool, typer.Option("--overtaken", help="Only those whose source says something new.")
    ] = False,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List the values that were corrected, so that their sources can be mended."""
    found = server.client.corrections(rdi=rdi, overtaken=overtaken)
    headings = ("RDI", "IDENTIFIER", "FIELD", "VALUE", "THE SOURCE SAYS", "WHEN", "WHO", "WHY")
    rows = found if as_json else _one_each(found, overtaken)
    listing(rows, headings, _row, limit=limit, as_json=as_json)


def _one_each(found: Iterable["CorrectedArc"], only_overtaken: bool) -> Iterator["CorrectedArc"]:
    for arc in found:
        for one in arc.corrections:
            if one.overtaken or not only_overtaken:
                yield type(arc)(rdi=arc.rdi, identifier=arc.identifier, corrections=[one])


def _row(arc: "CorrectedArc") -> tuple[object, ...]:
    [one] = arc.corrections
    field = f"{one.field} (overtaken)" if one.overtaken else one.field
    values = (shortened(text, _VALUE_LENGTH) for text in (one.value, one.source_says))
    return arc.rdi, arc.identifier, field, *values, when(one.timestamp), one.client_id, one.reason
