"""Writes openapi.json and the manual's tables of operations: python -m protos.openapi"""

from protos.openapi import document, manual

for path, text in {document.FILE: document.text(), **manual.pages()}.items():
    path.write_text(text, encoding="utf-8")
