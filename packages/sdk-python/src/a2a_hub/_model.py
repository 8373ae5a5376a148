from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    """An answer of the hub. A field that a later hub adds is kept, and reads as an attribute."""

    # Each model is built when it is first used, which keeps the import quick.
    model_config = ConfigDict(extra="allow", defer_build=True, validate_by_name=True, serialize_by_alias=True)


Answer = TypeVar("Answer", bound=Model)


@dataclass(frozen=True)
class Page(Generic[Answer]):
    items: list[Answer]
    next_cursor: str | None
