"""The items on certificates that end soon."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime

from arcdock.contracts.certificates import Use
from arcdock.harvest.attention.model.item import INSTALLATION, Item, Kind
from arcdock.harvest.attention.model.wording import moment, one_line
from arcdock.kernel.caller import ALL_RDIS, READ_ONLY, Certificate
from arcdock.kernel.words import counted

_NAMED = 3
_NAME_LENGTH = 64
_REMEDY = (
    "Get a new one from its issuer, and put it in place: this item goes once it is used. With "
    'arcdock\'s own CA, an operator makes it with the command "certs renew". '
    "`arcdock certs list` shows an operator all certificates."
)


def expiring(uses: Iterable[Use], now: datetime) -> Iterator[Item]:
    """An RDI's own certificates make one item, which its stewards see. All others make another."""
    by_rdi: defaultdict[str, list[Certificate]] = defaultdict(list)
    for use in uses:
        rdis = {entry.removeprefix(READ_ONLY) for entry in use.certificate.entries}
        is_of_one = len(rdis) == 1 and ALL_RDIS not in rdis
        by_rdi[rdis.pop() if is_of_one else INSTALLATION].append(use.certificate)
    for rdi, certificates in by_rdi.items():
        sentences = [_sentence(one, now) for one in certificates[:_NAMED]]
        if more := len(certificates[_NAMED:]):
            sentences.append(f"The same goes for {counted(more, 'other')}.")
        subjects = [one.fingerprint for one in certificates]
        yield Item(Kind.CERTIFICATE_EXPIRING, rdi, None, " ".join(sentences), _REMEDY, subjects)


def _sentence(certificate: Certificate, now: datetime) -> str:
    owner = "the gateway" if certificate.gateway else one_line(certificate.client_id, _NAME_LENGTH)
    ends = "ended" if certificate.ends_at <= now else "ends"
    return f"The certificate of {owner} {ends} on {moment(certificate.ends_at)}."
