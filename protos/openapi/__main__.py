"""Writes src/arcdock/web/openapi.json: python -m protos.openapi"""

from protos.openapi.document import FILE, text

FILE.write_text(text(), encoding="utf-8")
