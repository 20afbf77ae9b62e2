"""Settings files in YAML or TOML, whose edits take effect while a service runs."""

import logging
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from time import monotonic

import yaml
from pydantic import BaseModel, ValidationError

log = logging.getLogger(__name__)

_LOOK_SECONDS = 5


class WatchedList[T]:
    """What a file lists under its one key. After a broken edit the last good value stays."""

    def __init__(self, variable: str, path: Path, key: str, parse: Callable[[object], T]) -> None:
        """Exits if the file cannot be used. `parse` takes the list, and raises ValueError."""
        self._variable, self._path, self._key, self._parse = variable, path, key, parse
        self._fault: str | None = None
        self._look()
        if self._fault:
            raise SystemExit(f"Invalid settings:\n{self._fault}")

    def current(self) -> T:
        if monotonic() > self._look_at:
            self._look()
        return self._value

    def fault(self) -> str | None:
        """Why the file, as it is now, is not in force."""
        self.current()
        return self._fault

    def _look(self) -> None:
        """Parses an unchanged file too, since `parse` may read other files that it names."""
        self._look_at = monotonic() + _LOOK_SECONDS
        try:
            self._value = self._parse(self._list_in(self._path.read_bytes()))
            self._fault = None
        except OSError as error:
            self._note(f"{self._path.name} cannot be read: {error.strerror}")
        except ValueError as error:
            self._note(str(error))

    def _note(self, cause: str) -> None:
        fault = f"{self._variable}: {cause}"
        if fault != self._fault and hasattr(self, "_value"):
            log.error("%s. The last good version of the file stays in force.", fault)
        self._fault = fault

    def _list_in(self, content: bytes) -> list[object]:
        is_toml = self._path.suffix.lower() == ".toml"
        try:
            data = (
                tomllib.loads(content.decode("utf-8-sig"))
                if is_toml
                else yaml.load(content, yaml.CSafeLoader)
            )
        except yaml.YAMLError as error:  # Its own message quotes the line, perhaps with a password.
            mark = getattr(error, "problem_mark", None)
            line = f" (line {mark.line + 1})" if mark else ""
            raise ValueError(f"It is not valid YAML{line}") from None
        if isinstance(data, dict) and data.keys() == {self._key}:
            data = data[self._key]
        if not isinstance(data, list):
            raise ValueError(f"Expected a list under the one key `{self._key}`")
        return data


def each_as[M: BaseModel](model: type[M], listed: object, noun: str) -> Iterator[M]:
    """Validates each entry. An error gives its number and no quote: a URL may hold a password."""
    if not isinstance(listed, list | tuple):
        raise ValueError(f"Expected a list of {noun}s")
    for number, entry in enumerate(listed, 1):
        try:
            yield model.model_validate(entry)
        except ValidationError as error:
            faults = (
                ": ".join([*map(str, one["loc"]), one["msg"].removeprefix("Value error, ")])
                for one in error.errors()
            )
            raise ValueError(f"{noun} {number}: {'; '.join(faults)}") from None
