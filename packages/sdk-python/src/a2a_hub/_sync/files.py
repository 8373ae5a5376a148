# Generated from _async/files.py by `npm run generate:python`. Do not edit.
from __future__ import annotations

import base64
import hashlib
import os
import re
import uuid
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any

import httpx
from pydantic_core import core_schema
from typing_extensions import Unpack

from a2a_hub import params
from a2a_hub._file_values import (
    BYTES_CLASSES,
    HUB_ADDRESS,
    Bytes,
    Source,
    as_file_list,
    bytes_in,
    file_part,
    map_leaves,
)
from a2a_hub._http import API_PREFIX, path
from a2a_hub._runtime import closing, offload, resolve
from a2a_hub.errors import ApiError, ConnectionError, HubError
from a2a_hub.models import File, Part

from .connection import Pages, Resource

FileRef = str | Part | File
"""A file's id or address, a file part of a task, or what `upload` returned."""

_PIECE_BYTES = 256 * 1024
_INLINE_BYTES = 5 * 2**20
_FRUITLESS_TRIES = 3
"""A download that breaks off goes on from where it was, unless this many tries in a row bring nothing."""


class Files(Resource):
    def upload(
        self,
        content: Bytes | str,
        *,
        filename: str | None = None,
        media_type: str | None = None,
        on_progress: Callable[[int, int | None], object] | None = None,
        **options: Unpack[params.CallOptions],
    ) -> File:
        """Streams bytes, an open file, or the file at a path. One that cannot be read again is not retried.

        Without `media_type`, the hub goes by the name's ending. `on_progress` gets the bytes sent, and the size.
        """
        source = Source(content)

        def pieces() -> Iterator[bytes]:
            sent = 0
            with source.open() as file:
                while piece := offload(file.read, _PIECE_BYTES):
                    yield piece
                    sent += len(piece)
                    if on_progress:
                        resolve(on_progress(sent, source.size))

        headers = {"content-type": media_type} if media_type else {}
        request: dict[str, Any] = {**options, "query": {"filename": filename or source.filename}, "content": pieces}
        if source.size is None:
            request["max_retries"] = 0
        else:
            headers["content-length"] = str(source.size)
        request["headers"] = headers
        return File.model_validate(self._connection.request("POST", "/files", **request))

    def get(self, file_id: str, **options: Unpack[params.CallOptions]) -> File:
        return self._call(File, "GET", path("/files/{}", file_id), options)

    def list(self, **query: Unpack[params.ListFiles]) -> Pages[File]:
        return Pages(self._connection, File, "/files", query)

    def delete(self, file_id: str, **options: Unpack[params.CallOptions]) -> File:
        return self._call(File, "DELETE", path("/files/{}", file_id), options)

    def stream(self, file: FileRef, **options: Unpack[params.CallOptions]) -> Generator[bytes, None]:
        """A file's bytes, checked against its hash at their end. Only this hub is ever asked, whatever the address."""
        if isinstance(file, Part) and file.raw is not None:
            yield base64.b64decode(file.raw + "==", altchars="-_")
            return
        address = file if isinstance(file, str) else file.url or ""
        named = HUB_ADDRESS.fullmatch(address)
        if not named and ":" in address:
            raise HubError(f"{address:.200} is not a file on the hub. Fetch it yourself, if you trust it.")
        route = API_PREFIX + path("/files/{}/content", named["file_id"] if named else address)
        query = dict(httpx.URL(address).params) if named else {}
        digest, received, fruitless = hashlib.sha256(), 0, 0
        while True:
            headers = {"accept-encoding": "identity", **({"range": f"bytes={received}-"} if received else {})}
            response = self._connection.exchange("GET", route, stream=True, query=query, headers=headers, **options)
            try:
                for piece in response.iter_bytes():
                    received, fruitless = received + len(piece), 0
                    digest.update(piece)
                    yield piece
                break
            except httpx.RequestError as fault:
                fruitless += 1
                if fruitless == _FRUITLESS_TRIES:
                    raise ConnectionError("The download keeps breaking off. Try again later.") from fault
            finally:
                response.close()
        stated = re.search(r"[\da-f]{64}", f"{response.headers.get('etag')} {named and named['sha256']}")
        if stated and stated[0] != digest.hexdigest():
            raise HubError("The downloaded bytes do not have the file's hash. Tell the hub's operator.")

    def read(self, file: FileRef, **options: Unpack[params.CallOptions]) -> bytes:
        return b"".join([piece for piece in self.stream(file, **options)])

    def save(self, file: FileRef, target: str | os.PathLike[str], **options: Unpack[params.CallOptions]) -> None:
        """The file gets its name only once it is whole."""
        draft = Path(target).parent / f".{uuid.uuid4()}.partial"
        try:
            with offload(draft.open, "wb") as written, closing(self.stream(file, **options)) as pieces:
                for piece in pieces:
                    offload(written.write, piece)
            offload(draft.replace, target)
        finally:
            offload(draft.unlink, True)


def with_uploads(files: Files, value: object, idempotency_key: str | None = None) -> Any:
    """The value with its bytes as files. A file, or a list of them, becomes parts, and bytes in data an address.

    The uploads' keys follow from the call's, so that a repeated call is the same request.
    """
    whole = as_file_list(value)
    parts = []
    for number, content in enumerate(whole or bytes_in(value), 1):
        key = f"file {number} of {idempotency_key}"[:255] if idempotency_key else str(uuid.uuid4())
        parts.append(file_part(content) if isinstance(content, File) else _store(files, content, key))
    if whole:
        return {"parts": [part.model_dump(exclude_none=True) for part in parts]}
    if not parts:
        return value
    addresses = (part.url or f"data:;base64,{part.raw}" for part in parts)
    return map_leaves(value, lambda leaf: next(addresses) if isinstance(leaf, BYTES_CLASSES) else leaf)


def _store(files: Files, content: Bytes, key: str) -> Part:
    """For a hub that takes no files, the bytes go in the part itself where they fit."""
    source = Source(content)
    try:
        return file_part(files.upload(content, idempotency_key=key))
    except ApiError as error:
        if error.code not in ("not_configured", "not_found") or source.size is None or source.size > _INLINE_BYTES:
            raise
    with source.open() as file:
        return Part(raw=base64.b64encode(offload(file.read)).decode(), filename=source.filename)


class JobFile:
    """A file that the requester sent. Its name and type are only the requester's word."""

    def __init__(self, files: Files, part: Part) -> None:
        self.url, self.filename, self.media_type = part.url, part.filename, part.media_type
        self._files, self._part = files, part

    def stream(self) -> Generator[bytes, None]:
        return self._files.stream(self._part)

    def read(self) -> bytes:
        return self._files.read(self._part)

    def save(self, target: str | os.PathLike[str]) -> None:
        self._files.save(self._part, target)

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> core_schema.CoreSchema:
        """As a field of an input it is the file's address, or a `data:` URL. The context is the job's files."""

        def opened(address: str, info: core_schema.ValidationInfo) -> JobFile:
            if not isinstance(info.context, Files):
                raise TypeError("A plain function takes a JobFile, and a coroutine function an AsyncJobFile.")
            if inline := re.match(r"data:([^,]*);base64,", address):
                return cls(info.context, Part(raw=address[inline.end() :], mediaType=inline[1] or None))
            if not HUB_ADDRESS.fullmatch(address):
                raise ValueError("Give the address of a file on the hub")
            return cls(info.context, Part(url=address))

        return core_schema.with_info_after_validator_function(opened, core_schema.str_schema())

    @classmethod
    def __get_pydantic_json_schema__(cls, *_: object) -> dict[str, str]:
        return {"type": "string", "contentMediaType": "application/octet-stream"}
