"""What is worked out once for each crate and kept, so that serving it costs little.

None of it depends on a setting. What the RDIs file or the public URL adds is added when serving.
"""

import msgspec
from msgspec import Struct

from arcdock.kernel.compression import pack, unpack
from arcdock.outputs import datacite, dcat_ap, dublin_core
from arcdock.outputs.privacy import PublicDataset
from arcdock.outputs.values import LeftOut

_DECODER = msgspec.msgpack.Decoder(PublicDataset)


class Kept(Struct, frozen=True):
    """Each of the bytes is packed. XML is slow to build, so it is kept ready."""

    dataset: bytes
    oai_dc: bytes
    datacite: bytes | None
    # The `LeftOut.reason` for which a format has no record of the dataset.
    not_in_datacite: str | None
    not_in_dcat: str | None


def kept_of(dataset: PublicDataset) -> Kept:
    record, not_in_dcat = datacite.record_of(dataset), dcat_ap.why_left_out(dataset)
    return Kept(
        pack(msgspec.msgpack.encode(dataset)),
        pack(dublin_core.record_of(dataset)),
        None if isinstance(record, LeftOut) else pack(record),
        record.reason if isinstance(record, LeftOut) else None,
        not_in_dcat.reason if not_in_dcat else None,
    )


def dataset_in(kept: bytes) -> PublicDataset:
    """Of `Kept.dataset`."""
    return _DECODER.decode(unpack(kept))
