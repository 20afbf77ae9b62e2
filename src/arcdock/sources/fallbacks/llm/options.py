"""Where the language model is, and where its answers are kept."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import BaseModel, Field, HttpUrl, SecretStr

if TYPE_CHECKING:  # Every service reads its settings, and few need a parser of pages.
    from arcdock.sources.fallbacks.llm.ports import KeptAnswers


class ModelOptions(BaseModel, frozen=True, use_attribute_docstrings=True):
    model_url: HttpUrl | None = None
    """A server of the OpenAI API, such as http://127.0.0.1:8000/v1, for sources with `model`."""
    model_name: str | None = None
    """The model to ask there. Each ARC that it reads carries this name."""
    model_key: SecretStr | None = None
    """That server's key, if it needs one."""
    model_window: int = Field(4096, ge=2048)
    """The tokens that the model takes at once. A page's text is cut to fit."""
    model_thinking_tokens: int = Field(8000, gt=0)
    """The tokens that a reasoning model may think with, for each page."""
    model_seconds: float = Field(300, gt=0)
    """How long one answer of the model may take."""


@dataclass(frozen=True)
class ModelSetup:
    options: ModelOptions
    answers: "KeptAnswers"
