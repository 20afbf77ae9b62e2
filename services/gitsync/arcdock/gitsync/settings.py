"""The settings of the gitsync service."""

from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Self

from pydantic import (
    AnyHttpUrl,
    Field,
    FilePath,
    SecretStr,
    StringConstraints,
    field_validator,
    model_validator,
)

from arcdock.settings.conversion import ConversionSettings, cores
from arcdock.settings.rdis import RdiSettings
from arcdock.settings.shared import (
    PREFIX,
    CommitSettings,
    IngestAddressSettings,
    NatsSettings,
    ServiceSettings,
)

Topic = Annotated[str, StringConstraints(pattern=r"^[ -+\--~]{1,255}$")]


class GitsyncSettings(
    ServiceSettings,
    RdiSettings,
    NatsSettings,
    IngestAddressSettings,
    ConversionSettings,
    CommitSettings,
):
    sync_workers: int = Field(default_factory=cores, ge=0)
    """Crates converted at once; the number of cores if unset. With 0, syncs wait."""
    sync_retry_seconds: float = Field(1, gt=0)
    """The first wait after a passing fault. It doubles, up to 30 times this."""
    upgrades_per_minute: float = Field(600, gt=0)
    """How many ARCs of `arcdock resync --outdated` each replica syncs in a minute, at most."""
    git_dir: Path | None = None
    """A folder for bare repositories, used if no GitLab is set."""
    gitlab_url: AnyHttpUrl | None = None
    """GitLab's address, such as https://gitlab.example.org."""
    gitlab_token: SecretStr | None = None
    """A token with the scope `api`, of an Owner of the group."""
    gitlab_group: str | None = None
    """The full path of the group that holds the projects."""
    gitlab_ca_file: FilePath | None = None
    """The certificates of a private CA, in PEM."""
    gitlab_topics: dict[str, Topic] = Field({"edal": "e!DAL"})
    """Each RDI's topic, as a JSON object. Any other RDI gets its name in lower case."""
    gitlab_connections: int = Field(12, ge=1)
    """The number of projects that are worked on at once."""
    gitlab_timeout_seconds: float = Field(60, gt=0)
    """How long GitLab may stay silent before a request counts as failed."""

    @field_validator("gitlab_token")
    @classmethod
    def _fits_a_header(cls, token: SecretStr | None) -> SecretStr | None:
        if token is None:
            return None
        text = token.get_secret_value().strip()
        if not (text and text.isascii() and text.isprintable()):
            raise ValueError("a token is one line of ASCII")
        return SecretStr(text)

    @field_validator("gitlab_url")
    @classmethod
    def _keeps_the_token_secret(cls, url: AnyHttpUrl | None) -> AnyHttpUrl | None:
        if url and (url.username or url.password):
            raise ValueError(f"put the token in {PREFIX}GITLAB_TOKEN, not in the address")
        if url and url.scheme != "https" and not _is_loopback(url.host or ""):
            raise ValueError("use https, or the token would cross the network in the clear")
        return url

    @model_validator(mode="after")
    def _has_a_backend(self) -> Self:
        gitlab = (self.gitlab_url, self.gitlab_token, self.gitlab_group)
        if not all(gitlab) and (any(gitlab) or not self.git_dir):
            raise ValueError(
                f"Set all of {PREFIX}GITLAB_URL, {PREFIX}GITLAB_TOKEN and {PREFIX}GITLAB_GROUP, "
                f"or none of them and {PREFIX}GIT_DIR"
            )
        return self


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"
