"""How files appear in a task's content, and what a program can give as one."""

import dataclasses
import io
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import IO, Any

from pydantic import BaseModel

from a2a_hub.models import File, Part

Bytes = bytes | bytearray | memoryview | os.PathLike[str] | IO[bytes]
BYTES_CLASSES = (bytes, bytearray, memoryview, os.PathLike, io.IOBase)

HUB_ADDRESS = re.compile(
    r"https?://[^/?#\s]+/a2a/v1/files/(?P<file_id>file_[\da-f]{32})/content(\?(sha256=(?P<sha256>[\da-f]{64}))?\S*)?"
)
"""The address of a file on any hub. Only a signed one has the hash."""


def file_part(file: File) -> Part:
    """The part that attaches the file to an input, an answer or an output: `{"parts": [file_part(file)]}`."""
    return Part(url=file.url, filename=file.filename, mediaType=file.media_type)


def files_in(content: object) -> list[Part]:
    """The files in a task's `input` or `output`: its file parts, and the hub files that its data names."""
    match content:
        case str():
            return []
        case {"parts": [*parts], **others} if not others and all(isinstance(part, dict) for part in parts):
            return [file for part in parts for file in _files_in_part(part)]
    return _files_in_part({"data": content})


def _files_in_part(part: dict[str, Any]) -> list[Part]:
    if isinstance(part.get("url", part.get("raw")), str):
        return [Part.model_validate(part)]
    return [Part(url=one) for one in _leaves(part.get("data")) if isinstance(one, str) and HUB_ADDRESS.fullmatch(one)]


def _members(value: object) -> Mapping[str, Any] | list[Any] | tuple[Any, ...] | None:
    if isinstance(value, dict | list | tuple):
        return value
    if isinstance(value, BaseModel):
        return dict(value)
    is_record = dataclasses.is_dataclass(value) and not isinstance(value, type)
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)} if is_record else None  # type: ignore[arg-type]


def _leaves(value: object) -> Iterator[Any]:
    if (members := _members(value)) is None:
        yield value
    else:
        for member in members.values() if isinstance(members, Mapping) else members:
            yield from _leaves(member)


def map_leaves(value: object, replace: Callable[[Any], Any]) -> Any:
    members = value.model_dump(by_alias=True) if isinstance(value, BaseModel) else _members(value)
    if members is None:
        return replace(value)
    if isinstance(members, Mapping):
        return {name: map_leaves(member, replace) for name, member in members.items()}
    return [map_leaves(member, replace) for member in members]


def bytes_in(value: object) -> list[Any]:
    return [leaf for leaf in _leaves(value) if isinstance(leaf, BYTES_CLASSES)]


def as_file_list(value: object) -> list[Any]:
    """The files of a value that is one file or a list of files, and else none."""
    items = list(value) if isinstance(value, list | tuple) else [value]
    return items if all(isinstance(item, (*BYTES_CLASSES, File)) for item in items) else []


class Source:
    """Bytes that can be read from their start for each try, unless `size` is None."""

    def __init__(self, given: Bytes | str) -> None:
        if isinstance(given, io.TextIOBase):
            raise TypeError('A file to upload must be opened as bytes, with the mode "rb".')
        self._given = given
        self.size: int | None
        name: object = None
        if isinstance(given, bytes | bytearray | memoryview):
            self.size = memoryview(given).nbytes
        elif isinstance(given, str | os.PathLike):
            name, size = os.fspath(given), os.stat(given).st_size
            self.size = size if os.path.isfile(given) else None
        else:
            name = getattr(given, "name", None)
            self._start = given.tell() if given.seekable() else 0
            self.size = given.seek(0, os.SEEK_END) - self._start if given.seekable() else None
            self.open()
        self.filename = Path(name).name if isinstance(name, str) else None

    def open(self) -> AbstractContextManager[IO[bytes]]:
        given = self._given
        if isinstance(given, bytes | bytearray | memoryview):
            return io.BytesIO(given)
        if isinstance(given, str | os.PathLike):
            return open(given, "rb")
        if given.seekable():
            given.seek(self._start)
        return nullcontext(given)
