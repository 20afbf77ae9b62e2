import io
import json
import zipfile


def document(identifier, name="A trial", **root):
    return {
        "@context": "https://w3id.org/ro/crate/1.1/context",
        "@graph": [
            {"@id": "ro-crate-metadata.json", "@type": "CreativeWork", "about": {"@id": "./"}},
            {
                "@id": "./",
                "@type": "Dataset",
                "additionalType": "Investigation",
                "identifier": identifier,
                "name": name,
                **root,
            },
        ],
    }


def crate(identifier, name="A trial", *, indent=2, **root):
    text = json.dumps(document(identifier, name, **root), indent=indent, ensure_ascii=False)
    return text.encode()


def ndjson(*identifiers):
    return b"".join(crate(identifier, indent=None) + b"\n" for identifier in identifiers)


def counts(harvest):
    """New, changed, unchanged, missing and errors."""
    names = ("arcs_new", "arcs_updated", "arcs_unchanged", "arcs_missing", "errors")
    return tuple(harvest["statistics"][name] for name in names)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method, compresslevel=1) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()
