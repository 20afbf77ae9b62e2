"""CSW's GetRecords request. It is a GET, unless it carries a filter."""

from dataclasses import dataclass
from typing import NamedTuple
from xml.sax.saxutils import escape, quoteattr

from arcdock.sources.formats import iso19139, xml
from arcdock.sources.protocols.queries import with_defaults, with_query
from arcdock.sources.site import Site

DUBLIN_CORE = "http://www.opengis.net/cat/csw/2.0.2"

_OF_THE_SEARCH = ("typeNames", "constraint", "constraintLanguage", "constraint_language_version")
_NAMESPACES = {
    "csw": DUBLIN_CORE,
    "ogc": "http://www.opengis.net/ogc",
    "dc": "http://purl.org/dc/elements/1.1/",
    "gmd": iso19139.NAMESPACE,
    "apiso": "http://www.opengis.net/cat/csw/apiso/1.0",
}
_ID = "<ogc:PropertyName>dc:identifier</ogc:PropertyName>"
_BY_ID = (
    f"<ogc:SortBy><ogc:SortProperty>{_ID}<ogc:SortOrder>ASC</ogc:SortOrder></ogc:SortProperty>"
    "</ogc:SortBy>"
)


class Request(NamedTuple):
    # The request as a GET. If it is sent by POST, this URL only names it in reports.
    url: str
    body: bytes | None = None


@dataclass(frozen=True)
class Search:
    site: Site
    # If set, only the records whose identifier sorts after this one, in that order.
    after: str | None = None

    def request(self, position: int, count: int, schema: str) -> Request:
        """With a `count` of 0 it asks only for the number of records."""
        parameters = {
            "service": "CSW",
            "version": "2.0.2",
            "resultType": "results" if count else "hits",
            "outputSchema": schema,
            "startPosition": position,
            "maxRecords": count,
        }
        url = with_defaults(self.site.url, typeNames="csw:Record")
        url = with_query(url, request="GetRecords", elementSetName="full", **parameters)
        if self.site.filter is None and self.after is None:
            return Request(url)
        attributes = {f"xmlns:{prefix}": uri for prefix, uri in _NAMESPACES.items()} | parameters
        opening = " ".join(f'{name}="{value}"' for name, value in attributes.items())
        return Request(url, f"<csw:GetRecords {opening}>{self._query()}</csw:GetRecords>".encode())

    def _query(self) -> str:
        types, order, conditions = "csw:Record", "", []
        if self.site.filter is not None:
            given = xml.parsed(self.site.filter)
            top = next(given.iter("{*}Filter"))
            # An <And> is unwrapped and made anew, since pycsw takes only two levels of logic.
            conditions = list(map(_text_of, top[0] if xml.name_of(top[0]) == "And" else top))
            order = "".join(map(_text_of, given.iter("{*}SortBy")))
            types = next((one.get("typeNames", types) for one in given.iter("{*}Query")), types)
        if self.after:
            operands = f"{_ID}<ogc:Literal>{escape(self.after)}</ogc:Literal>"
            conditions.append(f"<ogc:PropertyIsGreaterThan>{operands}</ogc:PropertyIsGreaterThan>")
        condition = "".join(conditions)
        if len(conditions) > 1:
            condition = f"<ogc:And>{condition}</ogc:And>"
        constraint = condition and (
            f'<csw:Constraint version="1.1.0"><ogc:Filter>{condition}</ogc:Filter></csw:Constraint>'
        )
        return (
            f"<csw:Query typeNames={quoteattr(types)}><csw:ElementSetName>full</csw:ElementSetName>"
            f"{constraint}{order if self.after is None else _BY_ID}</csw:Query>"
        )


def _text_of(element: xml.Element) -> str:
    return xml.serialised(element).decode()


def post_url(endpoint: str) -> str:
    """The endpoint without GET parameters, which some servers would prefer to a POST's body."""
    return with_query(endpoint, service=None, version=None, request=None).removesuffix("?")


def by_id_url(endpoint: str) -> str:
    """The URL of a GetRecordById request, still without its `id`."""
    return with_query(
        endpoint,
        **dict.fromkeys(_OF_THE_SEARCH),
        service="CSW",
        version="2.0.2",
        request="GetRecordById",
        elementSetName="full",
        outputSchema=iso19139.NAMESPACE,
    )
