"""Writes src/arcdock/web/openapi.json: python -m tests.web.openapi"""

from tests.web.openapi.document import FILE, text

FILE.write_text(text(), encoding="utf-8")
