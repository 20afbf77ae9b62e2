"""A dataset's landing page."""

from collections.abc import Iterable

from msgspec.structs import replace

from arcdock.dataset.coordinates import spelled
from arcdock.dataset.identifiers import doi_url
from arcdock.dataset.model import Agent, CreativeWork, DataDownload, Part, Place
from arcdock.dataset.places import box_of
from arcdock.dataset.schemes import DOI
from arcdock.ingest.public.model.site import Site
from arcdock.ingest.public.use_cases.browsing import Landing
from arcdock.ingest.public.views import html
from arcdock.ingest.public.views.html import Content, joined, link, section, tag, web_address
from arcdock.ingest.public.views.signposting import Signpost
from arcdock.kernel.rdis import Rdi
from arcdock.kernel.words import shortened
from arcdock.outputs import fairagro, values
from arcdock.outputs.privacy import PublicDataset, public_link

UNTITLED = "Untitled dataset"
_SUMMARY_LENGTH = 300
# Google's dataset search takes no longer description.
_MARKUP_LENGTH = 5000


def description(site: Site, landing: Landing, dataset: PublicDataset) -> bytes:
    arc = landing.arc
    page = site.arc(arc.arc_id)
    return fairagro.json_of(dataset, landing.rdi, pulled_from=arc.pulled_from, page=page)


def _for_search_engines(dataset: PublicDataset) -> PublicDataset:
    text = dataset.description
    return replace(dataset, description=text and shortened(text, _MARKUP_LENGTH))


def page(site: Site, landing: Landing, dataset: PublicDataset, posts: list[Signpost]) -> bytes:
    rdi, here, title = landing.rdi, site.arc(landing.arc.arc_id), dataset.name or UNTITLED
    doi = doi_url(dataset.doi)
    home = web_address(dataset.url) or web_address(public_link(landing.arc.pulled_from))
    head: list[Content] = [
        tag("link", rel="canonical", href=home or here),
        (tag("link", **post._asdict()) for post in posts),
        tag("meta", name="description", content=(dataset.description or title)[:_SUMMARY_LENGTH]),
        html.json_ld(description(site, landing, _for_search_engines(dataset))),
    ]
    creators = joined(map(_agent, values.in_part(dataset, Part.CREATOR)))
    source = home or doi
    main = tag(
        "main",
        tag("h1", title, dir="auto"),
        tag("p", creators) if creators else None,
        tag("p", tag("a.button", "Open at its source", href=source)) if source else None,
        tag("p.prose", dataset.description, dir="auto") if dataset.description else None,
        section("Cite it", "p.citation", [_citation(dataset, rdi, doi or home or here)]),
        section("Data", "ul", map(_file, dataset.distribution)),
        section("Details", "dl", _details(dataset)),
        section("Corrections", "ul", (tag("li", mark.sentence) for mark in dataset.corrections)),
    )
    formats = [
        link("schema.org", f"{here}.json"),
        link("DataCite", f"{here}.xml") if landing.datacite else None,
    ]
    footer = tag("footer", tag("p", "This description for programs: ", joined(formats)))
    return html.page(title, head, _trail(site, rdi), main, footer)


def tombstone(site: Site, rdi: Rdi) -> bytes:
    """The page of a missing, deleted or erased ARC. It tells nothing of the dataset."""
    title = "This dataset is no longer listed"
    sentence = ["See the other datasets of ", link(rdi.title or rdi.name, site.rdi(rdi.name)), "."]
    return html.page(title, None, tag("main", tag("h1", title), tag("p", sentence)))


def _trail(site: Site, rdi: Rdi) -> Content:
    return tag("nav", "A dataset of ", link(rdi.title or rdi.name, site.rdi(rdi.name)))


def _citation(dataset: PublicDataset, rdi: Rdi, address: str) -> str:
    """In the form that DataCite recommends."""
    creators = "; ".join(map(values.family_name_first, values.in_part(dataset, Part.CREATOR)))
    year = (dataset.date_published or "")[:4] or "n.d."
    title = dataset.name or UNTITLED
    parts = [
        f"{creators} ({year}): {title}" if creators else f"{title} ({year})",
        dataset.version and f"Version {dataset.version}",
        "; ".join(one.name for one in dataset.publisher) or rdi.title or rdi.name,
        "Dataset",
    ]
    sentences = (part if part[-1] in ".?!" else f"{part}." for part in parts if part)
    return " ".join([*sentences, address])


def _details(dataset: PublicDataset) -> Iterable[Content]:
    others = (one.value for one in values.own_identifiers(dataset) if one.scheme != DOI)
    facts: dict[str, Iterable[Content]] = {
        "DOI": [link(dataset.doi, doi_url(dataset.doi))],
        "Published": [dataset.date_published],
        "Updated": [dataset.date_modified],
        "Version": [dataset.version],
        "Publisher": map(_agent, dataset.publisher),
        "Licence": (link(one.name, values.licence_url(one)) for one in dataset.license),
        "Access": dataset.conditions_of_access,
        "Place": map(_place, dataset.spatial_coverage),
        "Period": (_period(text) for text in dataset.temporal_coverage),
        "Keywords": (link(term.name, term.url) for term in values.topics_of(dataset)),
        "Variables": dict.fromkeys(one.name for one in dataset.variable_measured),
        "Contributors": map(_agent, values.in_part(dataset, Part.CONTRIBUTOR)),
        "Funders": map(_agent, dataset.funder),
        "Language": dataset.in_language,
        "Other titles": dataset.alternate_name,
        "Identifiers": others,
        "Part of": map(_work, dataset.is_part_of),
        "Based on": map(_work, dataset.is_based_on),
        "References": map(_work, dataset.citation),
    }
    for label, held in facts.items():
        if shown := joined(held):
            yield [tag("dt", label), tag("dd", shown)]


def _agent(agent: Agent) -> Content:
    return link(agent.name, values.id_of(agent))


def _work(work: CreativeWork) -> Content:
    return link(work.name, values.link_of(work))


def _period(text: str) -> str:
    first, is_span, last = text.partition("/")
    if not is_span or " " in text:
        return text
    return (
        f"since {first}"
        if last == ".."
        else f"until {last}"
        if first == ".."
        else f"{first} to {last}"
    )


def _place(place: Place) -> str:
    boxes = [
        f"latitude {_span(box.south, box.north)}, longitude {_span(box.west, box.east)}"
        for box in filter(None, map(box_of, place.geo))
    ]
    shapes = "; ".join(boxes)
    return f"{place.name} ({shapes})" if place.name and shapes else place.name or shapes


def _span(first: float, last: float) -> str:
    return " to ".join(dict.fromkeys(spelled(round(degrees, 4)) for degrees in (first, last)))


def _file(file: DataDownload) -> Content:
    kinds = file.encoding_format or ()
    notes = ", ".join(
        filter(None, [*([kinds] if isinstance(kinds, str) else kinds), file.content_size])
    )
    name = link(file.name or file.description, file.content_url)
    return tag("li", name, tag("span.soft", f" {notes}") if notes else None)
