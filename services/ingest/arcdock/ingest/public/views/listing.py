"""A page of an RDI's datasets, for people and as DCAT-AP."""

from collections.abc import Iterator

from arcdock.dataset.model import Part
from arcdock.ingest.public.model.site import Site
from arcdock.ingest.public.use_cases.browsing import RdiPage
from arcdock.ingest.public.views import html
from arcdock.ingest.public.views.html import Content, link, section, tag
from arcdock.ingest.public.views.landing import UNTITLED
from arcdock.ingest.search.ports import LeftOutCounts
from arcdock.kernel.words import counted
from arcdock.outputs import dcat_ap, values
from arcdock.outputs.privacy import PublicDataset

_MOST_CREATORS = 3


def turtle(site: Site, listed: RdiPage) -> bytes:
    name, left_out = listed.rdi.name, listed.left_out
    paging = dcat_ap.Paging(
        site.rdi(name, ".ttl", listed.after),
        site.rdi(name, ".ttl"),
        site.rdi(name, ".ttl", listed.next_after) if listed.next_after else None,
        listed.total - sum(left_out.dcat.values()) if left_out else None,
    )
    datasets = [(site.arc(arc_id), dataset) for arc_id, dataset in listed.datasets.items()]
    return dcat_ap.page_of(listed.rdi, site.rdi(name), datasets, paging)


def page(site: Site, listed: RdiPage) -> bytes:
    rdi = listed.rdi
    title, older = rdi.title or rdi.name, site.rdi(rdi.name, after=listed.next_after)
    head = [
        tag("link", rel="canonical", href=site.rdi(rdi.name, after=listed.after)),
        tag("link", rel="alternate", href=site.rdi(rdi.name, ".json"), type="application/json"),
        tag("link", rel="alternate", href=site.rdi(rdi.name, ".ttl"), type=dcat_ap.MEDIA_TYPE),
    ]
    entries = [_entry(site.arc(arc_id), dataset) for arc_id, dataset in listed.datasets.items()]
    main = tag(
        "main",
        tag("h1", title),
        tag("p.prose", rdi.description) if rdi.description else None,
        tag("p", link(None, rdi.url)) if rdi.url else None,
        section("For harvesters", "ul", _formats(site, rdi.name, listed.left_out)),
        tag(
            "h2",
            counted(listed.total, "dataset"),
            ", the last to arrive first" * (listed.total > 1),
        ),
        tag("ul.datasets", entries) if entries else None,
        tag("p", tag("a.button", "Older datasets", href=older, rel="next"))
        if listed.next_after
        else None,
    )
    return html.page(title, head, main)


def _entry(url: str, dataset: PublicDataset) -> Content:
    names = [one.name for one in values.in_part(dataset, Part.CREATOR)]
    creators = "; ".join(names[:_MOST_CREATORS]) + " and others" * (len(names) > _MOST_CREATORS)
    credit = " · ".join(filter(None, (creators, (dataset.date_published or "")[:4])))
    return tag("li", link(dataset.name or UNTITLED, url), tag("div.soft", credit))


def _formats(site: Site, rdi: str, left_out: LeftOutCounts | None) -> Iterator[Content]:
    oai = f"{site.oai}?verb=ListRecords&set={rdi}&metadataPrefix="
    formats = [
        ("FAIRagro's schema.org", site.rdi(rdi, ".json"), {}),
        ("DCAT-AP", site.rdi(rdi, ".ttl"), left_out and left_out.dcat),
        ("Dublin Core by OAI-PMH", f"{oai}oai_dc", {}),
        ("DataCite by OAI-PMH", f"{oai}oai_datacite", left_out and left_out.datacite),
    ]
    for name, url, reasons in formats:
        yield tag("li", link(name, url), tag("span.soft", _left_out(reasons)))


def _left_out(reasons: dict[str, int] | None) -> str:
    if reasons is None:
        return " may leave some out. They are still being counted."
    clauses = [
        f"{counted(number, 'dataset')}, because {'it' if number == 1 else 'each'} {reason}"
        for reason, number in sorted(reasons.items())
    ]
    return f" leaves out {', and '.join(clauses)}." if clauses else ""
