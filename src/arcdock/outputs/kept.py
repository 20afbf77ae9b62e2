"""The outputs that are built once for each crate and stored in the search index.

They depend on no setting: values from the RDIs file and the public URL are added when serving.
"""

import msgspec
from msgspec import Struct

from arcdock.kernel.compression import pack, unpack
from arcdock.outputs import datacite, dcat_ap, dublin_core
from arcdock.outputs.privacy import PublicDataset
from arcdock.outputs.values import LeftOut

_DECODER = msgspec.msgpack.Decoder(PublicDataset)


class Kept(Struct, frozen=True):
    """The `bytes` fields are compressed. The XML formats are stored because they are slow
    to build."""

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
    """Decodes `Kept.dataset`."""
    return _DECODER.decode(unpack(kept))
