"""Where `arcdock up` listens. It stands alone, so that commands can show it and start quickly."""

DEFAULT_URL = "http://127.0.0.1:8080"
