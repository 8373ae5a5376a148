"""What differs between the two clients. `_async` uses each `async_name`, and so `_sync` uses `name`."""

import asyncio
import contextlib
import inspect
import time
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import httpx

T = TypeVar("T")

sleep = time.sleep
async_sleep = asyncio.sleep
closing = contextlib.closing
async_closing = contextlib.aclosing


def resolve(result: T) -> T:
    if inspect.iscoroutine(result):
        result.close()
        raise TypeError("HubClient cannot await a callback. Give it a plain function, or use AsyncHubClient.")
    return result


async def async_resolve(result: T | Awaitable[T]) -> T:
    """What a callback gave, whether or not it is a coroutine function."""
    return await result if inspect.isawaitable(result) else result


def offload(call: Callable[..., T], *arguments: object) -> T:
    return call(*arguments)


async_offload = asyncio.to_thread


def shield(call: Callable[[], object]) -> None:
    call()


async def async_shield(call: Callable[[], Awaitable[object]]) -> None:
    """Lets a call finish in a coroutine that is being canceled."""
    await asyncio.shield(call())


class Pool:
    def __init__(self, options: dict[str, Any]) -> None:
        self._options = options
        self._client: httpx.Client | None = None

    @property
    def client(self) -> httpx.Client:
        self._client = self._client or httpx.Client(**self._options)
        return self._client

    def close(self) -> None:
        client, self._client = self._client, None
        if client:
            client.close()


class AsyncPool:
    """Has a client for each event loop, since a connection cannot leave its loop and frameworks start several."""

    def __init__(self, options: dict[str, Any]) -> None:
        self._options = options
        self._clients: dict[asyncio.AbstractEventLoop, httpx.AsyncClient] = {}

    @property
    def client(self) -> httpx.AsyncClient:
        loop = asyncio.get_running_loop()
        if loop not in self._clients:
            for other in list(self._clients):
                if other.is_closed():
                    self._clients.pop(other, None)
            self._clients[loop] = httpx.AsyncClient(**self._options)
        return self._clients[loop]

    async def close(self) -> None:
        if client := self._clients.pop(asyncio.get_running_loop(), None):
            await client.aclose()
