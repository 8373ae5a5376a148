from __future__ import annotations

from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from typing import Any

import httpx
from httpx_sse import EventSource
from typing_extensions import Unpack

from a2a_hub import models, params
from a2a_hub._content import has_ended, is_at_rest, text_of
from a2a_hub._http import API_PREFIX, PATIENT_RETRIES, backoff, path, split_options
from a2a_hub._runtime import async_closing, async_resolve, async_sleep
from a2a_hub.errors import ApiError, ConnectionError
from a2a_hub.models import Task, TaskEvent

from .connection import AsyncConnection, AsyncPages, AsyncResource
from .files import AsyncFiles, with_uploads

OnEvent = Callable[[TaskEvent], object]
OnText = Callable[[str], object]
OnQuestion = Callable[[str, Task], object]
OnOffer = Callable[[models.TaskOffer, Task], object]
OnApproval = Callable[[Task], object]

_LONG_POLL_SECONDS = 30
_SILENCE_SECONDS = 60
"""The hub sends a heartbeat well within this time, so longer silence means a dead connection."""


async def with_uploaded_input(connection: AsyncConnection, terms: params.SendTask) -> params.SendTask:
    if "input" not in terms:
        raise TypeError("Give the task an input, which can be None.")
    return {**terms, "input": await with_uploads(AsyncFiles(connection), terms["input"], terms.get("idempotency_key"))}


class AsyncTasks(AsyncResource):
    async def send(self, *, wait: float | None = None, **terms: Unpack[params.SendTask]) -> Task:
        """Uploads any bytes in the input first. `wait` is the seconds, at most 60, to wait for the task to rest."""
        terms = await with_uploaded_input(self._connection, terms)
        return await self._call(Task, "POST", "/tasks/send", terms, query={"wait": wait})

    async def quote(self, **terms: Unpack[params.QuoteTask]) -> models.Quote:
        """Who would be hired and at what price. Nothing is held."""
        return await self._call(models.Quote, "POST", "/tasks/quote", terms)

    async def get(self, task_id: str, *, wait: float | None = None, **options: Unpack[params.CallOptions]) -> Task:
        return await self._call(Task, "GET", path("/tasks/{}", task_id), options, query={"wait": wait})

    def list(self, **query: Unpack[params.ListTasks]) -> AsyncPages[Task]:
        """With `view="summary"` each item is a `TaskSummary`, which has no content."""
        model: Any = models.TaskSummary if query.get("view") == "summary" else Task
        return AsyncPages(self._connection, model, "/tasks", query)

    async def answer(
        self,
        task_id: str,
        input: object,
        *,
        credentials: dict[str, str] | None = None,
        **options: Unpack[params.CallOptions],
    ) -> Task:
        """`credentials` add to those of the send, or replace them by name."""
        input = await with_uploads(AsyncFiles(self._connection), input, options.get("idempotency_key"))
        answer = {"input": input, "credentials": credentials, **options}
        return await self._call(Task, "POST", path("/tasks/{}/input", task_id), answer)

    async def accept_offer(
        self, task_id: str, offer_id: str, *, wait: float | None = None, **options: Unpack[params.CallOptions]
    ) -> Task:
        """Makes the offer's amount the task's fixed charge, and holds it."""
        route = path("/tasks/{}/offer/accept", task_id)
        return await self._call(Task, "POST", route, {"offer_id": offer_id, **options}, query={"wait": wait})

    async def decline_offer(
        self,
        task_id: str,
        offer_id: str | None = None,
        *,
        wait: float | None = None,
        **options: Unpack[params.CallOptions],
    ) -> Task:
        """Ends a task that had no price. Any other goes on at its old terms."""
        route = path("/tasks/{}/offer/decline", task_id)
        return await self._call(Task, "POST", route, {"offer_id": offer_id, **options}, query={"wait": wait})

    async def approve(self, task_id: str, **terms: Unpack[params.ApproveTask]) -> Task:
        """Lets a task that waits for approval go on. The key that sent it may not."""
        return await self._call(Task, "POST", path("/tasks/{}/approve", task_id), terms)

    async def decline(self, task_id: str, reason: str | None = None, **options: Unpack[params.CallOptions]) -> Task:
        """Ends a task that waits for approval."""
        return await self._call(Task, "POST", path("/tasks/{}/decline", task_id), {"reason": reason, **options})

    async def quote_cancel(self, task_id: str, **options: Unpack[params.CallOptions]) -> models.Cancellation:
        """What canceling would cost at this moment. It changes nothing."""
        return await self._call(models.Cancellation, "GET", path("/tasks/{}/cancellation", task_id), options)

    async def cancel(self, task_id: str, **terms: Unpack[params.CancelTask]) -> Task:
        query, options = split_options(terms)
        return await self._call(Task, "POST", path("/tasks/{}/cancel", task_id), options, query=query)

    async def accept(self, task_id: str, **terms: Unpack[params.AcceptTask]) -> Task:
        """Releases the money to the agent. That withdraws a dispute, unless `keep_dispute` is set."""
        query, options = split_options(terms)
        return await self._call(Task, "POST", path("/tasks/{}/accept", task_id), options, query=query)

    async def dispute(self, task_id: str, reason: str, **options: Unpack[params.CallOptions]) -> Task:
        return await self._call(Task, "POST", path("/tasks/{}/dispute", task_id), {"reason": reason, **options})

    async def review(self, task_id: str, **review: Unpack[params.ReviewTask]) -> models.Review:
        return await self._call(models.Review, "POST", path("/tasks/{}/reviews", task_id), review)

    async def events(self, task_id: str, *, after: int = 0) -> AsyncGenerator[TaskEvent, None]:
        """Every event of a task after that id, once and in order, through cut connections and restarts of the hub."""
        route = API_PREFIX + path("/tasks/{}/events", task_id)
        empty_streams, end_seen = 0, False
        while True:
            headers = {"accept": "text/event-stream", **({"last-event-id": str(after)} if after else {})}
            response = await self._connection.exchange(
                "GET", route, stream=True, headers=headers, max_retries=PATIENT_RETRIES, timeout=_SILENCE_SECONDS
            )
            empty_streams += 1
            try:
                with suppress(httpx.RequestError):
                    async for sent in EventSource(response).aiter_sse():
                        if sent.id and sent.data:
                            event = TaskEvent.model_validate_json(sent.data)
                            after, empty_streams, end_seen = event.id, 0, has_ended(event.status)
                            yield event
            finally:
                await response.aclose()
            if end_seen or empty_streams:
                task = await self.get(task_id, max_retries=PATIENT_RETRIES)
                if has_ended(task.status) and all(event.id <= after for event in task.events):
                    return
            await async_sleep(backoff(empty_streams))

    async def follow(
        self,
        task_id: str,
        *,
        on_event: OnEvent | None = None,
        on_text: OnText | None = None,
        on_question: OnQuestion | None = None,
        on_offer: OnOffer | None = None,
        on_approval: OnApproval | None = None,
    ) -> Task:
        """Waits, however long, until the task ends or needs an answer that there is no callback for.

        `on_question` returns the answer, and `on_offer` whether to accept, which may be above the budget. `on_approval`
        is told when the task begins to wait for someone to approve its cost, and the waiting goes on.
        """
        relay = _Relay(self, task_id, on_event, on_text) if on_event or on_text else None
        try:
            while True:
                if relay:
                    await relay.until_rest()
                task = await self.get(task_id, wait=0 if relay else _LONG_POLL_SECONDS, max_retries=PATIENT_RETRIES)
                if not is_at_rest(task.status) or (relay and relay.is_behind(task)):
                    continue
                if task.approval and task.approval.status == "pending":
                    if on_approval:
                        await async_resolve(on_approval(task))
                    await self._next_event(task)
                elif task.offer and task.offer.status == "open":
                    if not on_offer:
                        return task
                    await self._answer_offer(task_id, task.offer, await async_resolve(on_offer(task.offer, task)))
                elif has_ended(task.status) or not on_question:
                    return task
                else:
                    await self._answer_question(
                        task_id, await async_resolve(on_question(text_of(task.status_message), task))
                    )
        except ConnectionError as error:
            error.task_id = task_id
            raise

    async def _next_event(self, task: Task) -> None:
        async with async_closing(self.events(task.task_id, after=task.events[-1].id)) as later:
            async for _ in later:
                return

    async def _answer_question(self, task_id: str, answer: object) -> None:
        try:
            await self.answer(task_id, answer, max_retries=PATIENT_RETRIES)
        except ApiError as error:
            # The task ended, or someone else answered, while the question was open.
            if error.code not in ("invalid_state", "offer_open"):
                raise

    async def _answer_offer(self, task_id: str, offer: models.TaskOffer, accepts: object) -> None:
        try:
            answer = self.accept_offer if accepts else self.decline_offer
            await answer(task_id, offer.offer_id, max_retries=PATIENT_RETRIES)
        except ApiError as error:
            # The same offer would only be refused again.
            if error.code != "invalid_state" or (await self.get(task_id, max_retries=PATIENT_RETRIES)).offer == offer:
                raise


class _Relay:
    """Passes a task's events and text to their callbacks."""

    def __init__(self, tasks: AsyncTasks, task_id: str, on_event: OnEvent | None, on_text: OnText | None) -> None:
        self._tasks, self._task_id, self._on_event, self._on_text = tasks, task_id, on_event, on_text
        self._after = 0
        self._is_streaming = False

    def is_behind(self, task: Task) -> bool:
        return any(event.id > self._after and event.type.startswith("task.") for event in task.events)

    async def until_rest(self) -> None:
        async with async_closing(self._tasks.events(self._task_id, after=self._after)) as events:
            async for event in events:
                self._after = event.id
                if self._on_event:
                    await async_resolve(self._on_event(event))
                if chunk := event.chunk:
                    # An agent that has streamed may deliver the whole again, in a chunk that replaces the pieces.
                    is_repeat = self._is_streaming and not chunk.append and chunk.last_chunk
                    self._is_streaming = not chunk.last_chunk
                    for part in [] if is_repeat else chunk.artifact.parts:
                        if part.text and self._on_text:
                            await async_resolve(self._on_text(part.text))
                if event.type == f"task.{event.status}" and is_at_rest(event.status):
                    return
