"""Reading a task's status and messages, and writing values as JSON."""

import json
from typing import Any

from pydantic_core import to_jsonable_python

from a2a_hub._file_values import BYTES_CLASSES
from a2a_hub.models import Message, Part


def has_ended(status: str) -> bool:
    """A status that a later hub adds counts as open."""
    return status in ("completed", "failed", "canceled", "rejected")


def needs_requester(status: str) -> bool:
    return status in ("input_required", "auth_required")


def is_at_rest(status: str) -> bool:
    return has_ended(status) or needs_requester(status)


def text_of(message: Message | None) -> str:
    """The words in a message. Its data stands in for them where it has none."""
    parts = message.parts if message else []
    texts = [part.text for part in parts if part.text is not None]
    return "\n".join(texts or [json.dumps(part.data, ensure_ascii=False) for part in parts if part.data is not None])


def value_of(message: Message) -> Any:
    """The `input` that a message was sent as."""
    match message.parts:
        case []:
            return None
        case [only] if only.raw is None and only.url is None:
            return only.data if only.text is None else only.text
        case parts:
            return {"parts": [part.model_dump(exclude_unset=True) for part in parts]}


def _plain(value: object) -> Any:
    if isinstance(value, BYTES_CLASSES):
        raise TypeError(f"A {type(value).__name__} is not JSON. Upload it with files.upload, and give its url.")
    if isinstance(value, Part):
        return value.model_dump(exclude_unset=True)
    return to_jsonable_python(value)


def to_json(value: object) -> bytes:
    """Also takes pydantic models, dataclasses, decimals and times."""
    return json.dumps(value, default=_plain, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode()
