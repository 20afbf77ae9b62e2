"""OAI-PMH's replies. They are joined as bytes, since the records are kept as finished XML."""

from collections.abc import Iterable
from xml.sax.saxutils import escape, quoteattr

from arcdock.ingest.public.model import oai
from arcdock.ingest.public.model.oai import Arguments, Format, Listing, OaiError, Record
from arcdock.ingest.public.model.site import Site
from arcdock.ingest.public.use_cases.harvesting import Visit
from arcdock.kernel.rdis import Rdi
from arcdock.kernel.words import printable
from arcdock.outputs import datacite, dublin_core
from arcdock.outputs.xml import XSI

MEDIA_TYPE = "text/xml; charset=utf-8"
_NAMESPACE = "http://www.openarchives.org/OAI/2.0/"
_FORMATS = {
    Format.DUBLIN_CORE: (dublin_core.SCHEMA, dublin_core.NAMESPACE),
    Format.DATACITE: (datacite.OAI_SCHEMA, datacite.OAI_NAMESPACE),
}


def beginning(time: int) -> bytes:
    """The start of a reply, with the only part that depends on the time: its responseDate."""
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<OAI-PMH xmlns="{_NAMESPACE}" xmlns:xsi="{XSI}"'
        f' xsi:schemaLocation="{_NAMESPACE} {_NAMESPACE}OAI-PMH.xsd">'
        f"<responseDate>{oai.datestamp(time)}</responseDate>"
    ).encode()


async def remainder(site: Site, visit: Visit, form: str) -> bytes:
    """The reply after its `beginning`. As the protocol demands, it repeats only valid arguments."""
    arguments: Arguments = {}
    try:
        arguments = oai.arguments_in(form)
        answer = _wrapped(arguments["verb"], await _answer(site, visit, arguments))
    except OaiError as error:
        answer = f'<error code="{error.code}">{escape(str(error))}</error>'.encode()
    repeated = "".join(f" {name}={quoteattr(value)}" for name, value in arguments.items())
    return f"<request{repeated}>{escape(site.oai)}</request>\n".encode() + answer + b"</OAI-PMH>\n"


async def _answer(site: Site, visit: Visit, arguments: Arguments) -> Iterable[bytes]:
    match arguments["verb"]:
        case "Identify":
            return [_identity(site, visit.earliest())]
        case "ListMetadataFormats":
            return map(_format, await visit.formats(arguments.get("identifier")))
        case "ListSets" if "resumptionToken" in arguments:  # All sets come on one page.
            raise oai.bad_token()
        case "ListSets":
            return map(_set, visit.sets())
        case "GetRecord":
            record = await visit.record(arguments["identifier"], oai.format_in(arguments))
            return [_record(site.host, record)]
        case verb:
            listing, host = await visit.page(oai.selection_in(arguments)), site.host
            item = _record if verb == "ListRecords" else _header
            return [*(item(host, record) for record in listing.records), _token(listing)]


def _identity(site: Site, earliest: int) -> bytes:
    return _fields(
        repositoryName=f"Datasets at {site.host}",
        baseURL=site.oai,
        protocolVersion="2.0",
        adminEmail=site.email,
        earliestDatestamp=oai.datestamp(earliest),
        deletedRecord="persistent",
        granularity="YYYY-MM-DDThh:mm:ssZ",
    )


def _format(format: Format) -> bytes:
    schema, namespace = _FORMATS[format]
    fields = _fields(metadataPrefix=format, schema=schema, metadataNamespace=namespace)
    return _wrapped("metadataFormat", [fields])


def _set(rdi: Rdi) -> bytes:
    return _wrapped("set", [_fields(setSpec=rdi.name, setName=rdi.title or rdi.name)])


def _header(host: str, record: Record) -> bytes:
    """Ids, times and the names of RDIs have no character that needs escaping."""
    return (
        f"<header{'' if record.metadata else ' status="deleted"'}>"
        f"<identifier>{oai.identifier_of(record.stamp.arc_id, host)}</identifier>"
        f"<datestamp>{oai.datestamp(record.stamp.at)}</datestamp>"
        f"{record.set and f'<setSpec>{record.set}</setSpec>'}</header>"
    ).encode()


def _record(host: str, record: Record) -> bytes:
    metadata = b"<metadata>%b</metadata>" % record.metadata if record.metadata else b""
    return b"<record>%b%b</record>\n" % (_header(host, record), metadata)


def _token(listing: Listing) -> bytes:
    """A list of several pages ends with an empty token."""
    if not (listing.rest or listing.asked.given):
        return b""
    token = listing.rest.token if listing.rest else ""
    return f'<resumptionToken cursor="{listing.asked.given}">{token}</resumptionToken>'.encode()


def _fields(**texts: str) -> bytes:
    return "".join(
        f"<{tag}>{escape(printable(text))}</{tag}>" for tag, text in texts.items()
    ).encode()


def _wrapped(tag: str, parts: Iterable[bytes]) -> bytes:
    return b"".join([f"<{tag}>".encode(), *parts, f"</{tag}>".encode()])
