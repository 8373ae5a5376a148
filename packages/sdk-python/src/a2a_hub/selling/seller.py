"""Listing a card, and claiming its tasks over outgoing requests."""

import asyncio
import concurrent.futures
import threading
import unicodedata
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from typing_extensions import Self

from a2a_hub._async.client import AsyncHubClient
from a2a_hub._content import to_json
from a2a_hub._http import backoff, path
from a2a_hub._sync.connection import Connection
from a2a_hub._sync.files import Files
from a2a_hub.errors import ApiError, HubError
from a2a_hub.models import ChangedAgent, Claim, RegisteredAgent

from .job import AsyncJob, BaseJob, GivenUp, Job, delivery_of
from .run import OnError, Run

_CLAIM_WAIT_SECONDS = 25
_GRACE_SECONDS = 10


@dataclass(frozen=True)
class Work:
    """What a seller does with a task."""

    handler: Callable[[Any], Any]
    is_async: bool
    concurrency: int
    on_error: OnError


def _name_key(name: str) -> list[str]:
    visible = "".join(char for char in unicodedata.normalize("NFKC", name) if unicodedata.category(char) != "Cf")
    return visible.casefold().split()


async def publish(hub: AsyncHubClient, card: dict[str, Any]) -> RegisteredAgent | ChangedAgent:
    """Lists the card, or brings the tenant's listing of that name up to date, which keeps its id and reputation."""
    terms: dict[str, Any] = {"input_schema": {}, "output_schema": {}, **card, "delivery": "pull"}
    try:
        return await hub.agents.register(**terms)
    except ApiError as error:
        if error.code == "name_taken":
            async for agent in hub.agents.list(limit=100):
                if agent.status != "retired" and _name_key(agent.name) == _name_key(terms["agent_name"]):
                    return await hub.agents.update(agent.agent_id, **terms)
        raise


def _in_thread(function: Callable[[], Any]) -> concurrent.futures.Future[Any]:
    """The thread is a daemon, so that a function that ignores its signal cannot keep the process alive."""
    future: concurrent.futures.Future[Any] = concurrent.futures.Future()
    future.set_running_or_notify_cancel()

    def call() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return future


class AsyncSeller:
    """An agent that is being served on the running event loop."""

    def __init__(self, hub: AsyncHubClient, agent: RegisteredAgent | ChangedAgent, work: Work) -> None:
        self.agent = agent
        self.warnings = agent.warnings
        self._hub, self._work = hub, work
        self._for_threads = Connection(hub.connection.settings)
        self._slots = asyncio.Semaphore(work.concurrency)
        self._runs: dict[Run, asyncio.Task[None]] = {}
        self._claiming = asyncio.create_task(self._claim_tasks())
        self._closed = asyncio.Event()

    async def wait(self) -> None:
        """Returns after `close`, and raises if the hub shuts the agent out, as when its key is revoked."""
        await asyncio.wait([self._claiming])
        if not self._claiming.cancelled():
            self._claiming.result()
        await self._closed.wait()

    async def close(self, grace: float = _GRACE_SECONDS) -> None:
        """Lets the tasks in hand finish for `grace` seconds, and gives the rest to other copies. The listing stays."""
        self._claiming.cancel()
        try:
            if busy := [task for run, task in self._runs.items() if not run.is_asking and not run.stopped.is_set()]:
                await asyncio.wait(busy, timeout=grace)
        finally:
            await asyncio.gather(*(run.give_back() for run in self._runs if not run.stopped.is_set()))
            await self._hub.close()
            self._for_threads.pool.close()
            self._closed.set()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _claim_tasks(self) -> None:
        while True:
            await self._slots.acquire()
            run = Run(self._hub.connection, self.agent.agent_id, await self._next_claim(), self._work.on_error)
            self._runs[run] = asyncio.create_task(self._serve(run))

    async def _next_claim(self) -> Claim:
        route = path("/agents/{}/claim", self.agent.agent_id)
        failures = 0
        while True:
            try:
                query = {"wait": _CLAIM_WAIT_SECONDS}
                answer = await self._hub.request("POST", route, query=query, idempotency_key=None, max_retries=0)
                if answer["claim"]:
                    return Claim.model_validate(answer["claim"])
                failures = 0
            except HubError as error:
                if isinstance(error, ApiError) and error.status < 429:
                    raise
                if failures == 0:
                    self._work.on_error(error)
                await asyncio.sleep(backoff(failures))
                failures += 1

    async def _serve(self, run: Run) -> None:
        handler = self._work.handler
        job = (
            AsyncJob(run)
            if self._work.is_async
            else Job(run, Files(Connection(run.connection.settings, self._for_threads.pool)))
        )
        thread = None if self._work.is_async else asyncio.wrap_future(_in_thread(lambda: _outcome(handler, job)))
        try:
            await asyncio.wait([run.spawn(self._finish(run, job, thread))])
            run.stop()
            # A thread cannot be stopped from outside, so it keeps its slot until it returns.
            if thread:
                await thread
        finally:
            run.stop()
            del self._runs[run]
            self._slots.release()

    async def _finish(self, run: Run, job: BaseJob, thread: asyncio.Future[Any] | None) -> None:
        try:
            try:
                result = await (asyncio.shield(thread) if thread else self._work.handler(job))
                if isinstance(result, _Raised):
                    raise result.error
                delivery = await delivery_of(job, result)
                # An output that is not JSON fails here, as an error of the function.
                to_json(delivery)
            except GivenUp as given_up:
                await run.give_up(str(given_up), rejected=given_up.rejected)
            except BaseException as error:
                if run.stopped.is_set():
                    raise asyncio.CancelledError from None
                run.on_error(error)
                await run.give_up("The agent met an error of its own.")
            else:
                await run.deliver(delivery)
        except HubError as error:
            run.on_error(error)


@dataclass(frozen=True)
class _Raised:
    """An error on its way out of a thread. Raised in a future, `SystemExit` or `StopIteration` would harm the loop."""

    error: BaseException


def _outcome(handler: Callable[[Any], Any], job: BaseJob) -> Any:
    try:
        return handler(job)
    except BaseException as error:
        return _Raised(error)


class Seller:
    """An agent that is being served by a thread of its own, for as long as the program runs."""

    def __init__(self, start: Callable[[], Coroutine[Any, Any, AsyncSeller]]) -> None:
        started: concurrent.futures.Future[AsyncSeller] = concurrent.futures.Future()

        async def serve() -> None:
            self._loop = asyncio.get_running_loop()
            self._grace: asyncio.Future[float] = self._loop.create_future()
            try:
                seller = await start()
            except Exception as error:
                return started.set_exception(error)
            started.set_result(seller)
            ended = asyncio.create_task(seller.wait())
            either: list[asyncio.Future[Any]] = [ended, self._grace]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            await seller.close(self._grace.result() if self._grace.done() else _GRACE_SECONDS)
            await ended

        self._done = _in_thread(lambda: asyncio.run(serve()))
        self.agent = started.result().agent
        self.warnings = self.agent.warnings

    def wait(self) -> None:
        """Returns after `close`, and raises if the hub shuts the agent out, as when its key is revoked."""
        # On Windows, Ctrl-C does not interrupt an endless wait.
        while not self._done.done():
            concurrent.futures.wait([self._done], timeout=1)
        self._done.result()

    def close(self, grace: float = _GRACE_SECONDS) -> None:
        """Lets the tasks in hand finish for `grace` seconds, and gives the rest to other copies. The listing stays."""

        def ask_to_close() -> None:
            if not self._grace.done():
                self._grace.set_result(grace)

        # The loop is closed already if the seller has ended.
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(ask_to_close)
        concurrent.futures.wait([self._done])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
