"""Where `arcdock up` listens. Commands can import this without loading the slow client."""

DEFAULT_URL = "http://127.0.0.1:8080"
