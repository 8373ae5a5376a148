"""One claimed task: its lease, and its reports to the hub, which arrive in the order they were made."""

import asyncio
import concurrent.futures
import itertools
import threading
from collections.abc import Callable, Coroutine
from contextlib import suppress
from datetime import datetime, timezone
from decimal import Decimal
from typing import Any, TypeVar

from a2a_hub._async.connection import AsyncConnection
from a2a_hub._content import has_ended, text_of, value_of
from a2a_hub._http import PATIENT_RETRIES, backoff, path
from a2a_hub.errors import ApiError, HubError
from a2a_hub.models import AnsweredOffer, Claim, Lease, Message

T = TypeVar("T")
OnError = Callable[[BaseException], object]

_NOTE_CHARACTERS = 4000
_MARKET_EXTENSION = "urn:a2a-hub:market:v1"


class Stopped(BaseException):
    """Ends a plain function's work on a task that was canceled, passed its deadline or went to another copy."""


def as_note(text: object) -> str:
    """Text that the hub will take. It counts a character outside the basic plane as two."""
    units = str(text).strip().replace("\0", "").encode("utf-16-le", "replace")
    return units[: 2 * _NOTE_CHARACTERS].decode("utf-16-le", "ignore")


def _is_taken_away(error: Exception) -> bool:
    return isinstance(error, ApiError) and error.status in (401, 403, 404, 409)


def _answer_in(message: Message) -> Any:
    """The verdict on an offer, or else what the requester said."""
    verdict = (message.metadata or {}).get(_MARKET_EXTENSION, {})
    offer = verdict.get("accepted_offer") or verdict.get("declined_offer")
    return AnsweredOffer.model_validate(offer) if offer else value_of(message)


class Run:
    def __init__(self, hub: AsyncConnection, agent_id: str, claim: Claim, on_error: OnError) -> None:
        self.claim = claim
        self.agent_id = agent_id
        self.connection = hub.using(api_key=claim.callback.token, max_retries=PATIENT_RETRIES)
        self.on_error = on_error
        self.stopped = asyncio.Event()
        self.stopped_for_threads = threading.Event()
        self._loop = asyncio.get_running_loop()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._reporting, self._asking = asyncio.Lock(), asyncio.Lock()
        self._answer: asyncio.Future[Any] | None = None
        self._earlier_answers = [
            (text_of(question), _answer_in(answer))
            for question, answer in itertools.pairwise(claim.messages)
            if (question.role, answer.role) == ("agent", "user")
        ]
        self.spawn(self._keep_lease())

    @property
    def is_asking(self) -> bool:
        return self._answer is not None and not self._answer.done()

    def stop(self) -> None:
        self.stopped.set()
        self.stopped_for_threads.set()
        for task in self._tasks:
            task.cancel()
        self._tasks.clear()

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """A task that is canceled when the run stops."""
        task = self._loop.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        if self.stopped.is_set():
            task.cancel()
        return task

    def from_thread(self, work: Coroutine[Any, Any, T]) -> T:
        async def until_stopped() -> T:
            return await self.spawn(work)

        if self.stopped_for_threads.is_set():
            work.close()
            raise Stopped
        try:
            return asyncio.run_coroutine_threadsafe(until_stopped(), self._loop).result()
        except concurrent.futures.CancelledError:
            raise Stopped from None

    async def tell(self, **report: object) -> None:
        """A lost note does not spoil the work, so a fault is only reported."""
        try:
            await self._post("progress", report)
        except HubError as error:
            self.on_error(error)

    async def ask(self, question: str) -> Any:
        body = {"message": question, "input_required": True}
        return await self._wait_for_answer("progress", body, lambda asked, answer: asked == question)

    async def offer(self, amount: Decimal | None, deadline: datetime | str | None, note: str | None) -> bool:
        """Brings the claim's terms up to date if the offer is accepted."""
        claim = self.claim
        # On a trial every amount is 0.
        expected = 0 if claim.trial and amount is not None else amount

        def is_same(_: str, answer: object) -> bool:
            return isinstance(answer, AnsweredOffer) and (answer.amount and Decimal(answer.amount)) == expected

        body = {"amount": amount, "deadline": deadline, "note": note and as_note(note)}
        offer: AnsweredOffer = await self._wait_for_answer("offer", body, is_same)
        if offer.status != "accepted":
            return False
        if offer.amount is not None:
            claim.max_payout, claim.max_usage = offer.max_payout, None
        claim.deadline = max(claim.deadline, offer.deadline or claim.deadline)
        return True

    async def _wait_for_answer(self, action: str, body: dict[str, Any], is_same: Callable[[str, Any], bool]) -> Any:
        """What was answered before a restart is not asked again."""
        async with self._asking:
            for index, (asked, answer) in enumerate(self._earlier_answers):
                if is_same(asked, answer):
                    return self._earlier_answers.pop(index)[1]
            self._answer = self._loop.create_future()
            try:
                await self._post(action, body)
                return await self._answer
            finally:
                self._answer = None

    async def deliver(self, delivery: dict[str, Any]) -> None:
        """An output that the hub refuses fails the task, so that the requester is refunded at once."""
        try:
            await self._end("complete", delivery)
        except ApiError as error:
            if error.status >= 429:
                raise
            self.on_error(error)
            await self.give_up(f"The hub refused the output. {error}")

    async def give_up(self, reason: str, *, rejected: bool = False) -> None:
        await self._end("fail", {"message": as_note(reason) or "No reason.", "rejected": rejected})

    async def give_back(self) -> None:
        self.stop()
        # If this is lost, the lease runs out to the same effect.
        with suppress(HubError):
            await self.connection.request("DELETE", self._route("lease"), max_retries=0, timeout=5)

    async def _end(self, action: str, body: dict[str, Any]) -> None:
        while True:
            try:
                return await self._post(action, body)
            except ApiError as error:
                # The hub is there, and keeps the task open for as long as it cannot store the outcome.
                if error.code != "database_unavailable":
                    raise

    async def _post(self, action: str, body: dict[str, Any]) -> None:
        headers = {"prefer": "return=minimal"} if action == "progress" else {}
        async with self._reporting:
            try:
                if not self.stopped.is_set():
                    route = self._route(action)
                    await self.connection.request("POST", route, body=body, headers=headers)
            except HubError as error:
                if not _is_taken_away(error):
                    raise
                self.stop()
        if self.stopped.is_set():
            raise asyncio.CancelledError

    def _route(self, action: str) -> str:
        return path("/tasks/{}/{}", self.claim.task_id, action)

    async def _keep_lease(self) -> None:
        """Each renewal waits at the hub for a while, so an answer or a cancellation arrives at once."""
        seconds = self.claim.lease_seconds
        answers_seen = sum(message.role == "user" for message in self.claim.messages)
        failures = 0
        while True:
            try:
                lease = await self.connection.call(
                    Lease,
                    "POST",
                    self._route("lease"),
                    {"answers_seen": answers_seen, "idempotency_key": None, "max_retries": 0},
                    query={"wait": seconds / 3},
                    timeout=seconds / 4,
                )
            except HubError as error:
                if _is_taken_away(error) or datetime.now(timezone.utc) > self.claim.deadline:
                    return self.stop()
                await asyncio.sleep(backoff(min(failures, 3)))
                failures += 1
                continue
            if has_ended(lease.status):
                return self.stop()
            self.claim.credentials.update(lease.credentials or {})
            answers_seen, failures = answers_seen + len(lease.answers), 0
            if lease.answers and self._answer and not self._answer.done():
                self._answer.set_result(lease.accepted_offer or lease.declined_offer or lease.answers[-1])
