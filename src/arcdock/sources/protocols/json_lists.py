"""Splits a JSON array into the texts of its records. It loads no parser of formats."""

import msgspec


class _Typed(msgspec.Struct):
    type: object = msgspec.field(default=None, name="@type")
    name: object = None


_typed = msgspec.json.Decoder(_Typed).decode


def record_texts(array: bytes) -> dict[int, bytes]:
    """The records' texts by position. Named taxa that follow a dataset become part of its record.

    Raises msgspec.DecodeError if the text is no array.
    """
    records: dict[int, list[bytes]] = {}
    dataset: list[bytes] | None = None
    for position, text in enumerate(map(bytes, msgspec.json.decode(array, type=list[msgspec.Raw]))):
        entry = _typed(text) if text.startswith(b"{") else _Typed()
        if dataset and entry.type == "Taxon" and entry.name:
            dataset.append(text)
        else:
            records[position] = [text]
            dataset = records[position] if "Dataset" in str(entry.type) else None
    return {
        position: texts[0] if len(texts) == 1 else b"[%b]" % b",".join(texts)
        for position, texts in records.items()
    }
