"""A task as its function sees it, in a plain function or in a coroutine."""

import math
from datetime import datetime
from decimal import Decimal
from typing import Any, NoReturn

from a2a_hub._async.files import AsyncFiles, AsyncJobFile, with_uploads
from a2a_hub._file_values import files_in
from a2a_hub._sync.files import Files, JobFile
from a2a_hub.models import Money

from .run import Run, as_note

Amount = str | float | Decimal


class GivenUp(BaseException):
    """Not an `Exception`, so that a function's own `except Exception` lets it through."""

    def __init__(self, reason: str, *, rejected: bool) -> None:
        super().__init__(reason)
        self.rejected = rejected


class BaseJob:
    _files: Files | AsyncFiles

    def __init__(self, run: Run) -> None:
        claim = run.claim
        self.input = claim.input
        """The hub has checked it against the card's `input_schema`."""
        self.task_id = claim.task_id
        self.context_id = claim.context_id
        self.type = claim.type
        self.budget = claim.budget
        self.attempt = claim.attempt
        self.agent_id = run.agent_id
        self.caller = claim.caller
        """Says who hired the agent. Give it to `verify_caller` at the start, since it lasts only minutes."""
        self.credentials = claim.credentials
        """What the requester gave for the card's `forward_headers`. An answer can add to them."""
        self.trial = bool(claim.trial)
        """Whether the task is one of the requester's free ones."""
        self.redo = claim.redo
        """Set when an earlier try failed the requester's check, with the reason."""
        self._run = run
        self._written: list[str] = []
        self._usage: dict[str, float] = {}
        self._note: str | None = None

    @property
    def max_payout(self) -> Money:
        return self._run.claim.max_payout

    @property
    def deadline(self) -> datetime:
        return self._run.claim.deadline

    def add_tokens(self, tokens: float) -> None:
        """Counts tokens toward a `per_token` charge."""
        self._usage["tokens"] = self._usage.get("tokens", 0) + math.ceil(tokens)

    def add_units(self, units: float) -> None:
        """Counts units toward a `per_unit` charge. Their sum is rounded up."""
        self._usage["units"] = self._usage.get("units", 0) + units

    def remaining(self) -> float:
        """How many more units or tokens the task can pay for. It is `math.inf` where the price is fixed."""
        limits = self._run.claim.max_usage
        left = [limit - self._usage.get(kind, 0) for kind, limit in limits or () if limit is not None]
        return float(max(0, min(left, default=math.inf)))

    def note(self, note: str) -> None:
        """Adds a note to the delivery, for the requester who is to accept it."""
        self._note = as_note(note)

    def reject(self, reason: str) -> NoReturn:
        """Declines the task, with a reason that the requester reads."""
        raise GivenUp(reason, rejected=True)

    def fail(self, reason: str) -> NoReturn:
        """Fails the task, with a reason that the requester reads. The text of any other error stays private."""
        raise GivenUp(reason, rejected=False)

    async def _progress(self, message: str) -> None:
        if note := as_note(message):
            await self._run.tell(message=note)

    async def _offer(self, amount: Amount | None, deadline: datetime | str | None, note: str | None) -> bool:
        # Arithmetic on floats leaves more decimals than an amount has.
        exact = None if amount is None else Decimal(f"{amount:.6f}" if isinstance(amount, float) else amount)
        return await self._run.offer(exact, deadline, note)

    async def _write(self, text: str) -> None:
        self._written.append(text)
        if text:
            await self._run.tell(partial_output=text)


def validation_context(job: BaseJob) -> object:
    """What a `JobFile` among a function's parameters is read through."""
    return job._files


async def delivery_of(job: BaseJob, result: object) -> dict[str, Any]:
    output = await with_uploads(AsyncFiles(job._run.connection), result)
    return {
        "output": "".join(job._written) if output is None and job._written else output,
        # A sum of fractions can be off by a trace, which must not cost a whole unit.
        "usage": {kind: math.ceil(round(count, 6)) for kind, count in job._usage.items()} or None,
        "acceptance_request": None if job._note is None else {"note": job._note},
    }


class Job(BaseJob):
    """For a plain function, which runs in a thread. Once `signal` is set, a call that waits raises `Stopped`."""

    def __init__(self, run: Run, files: Files) -> None:
        super().__init__(run)
        self._files: Files = files
        self.files = self.files_in(self.input)
        """The files in the input."""
        self.upload = files.upload
        """Stores bytes, an open file, or the file at a path. Return the result to deliver it."""
        self.signal = run.stopped_for_threads
        """Is set when the task is canceled, passes its deadline or goes to another copy."""

    def files_in(self, value: object) -> list[JobFile]:
        """The files in any other value, such as the answer to a question."""
        return [JobFile(self._files, part) for part in files_in(value)]

    def progress(self, message: str) -> None:
        """Tells the requester what is happening."""
        self._run.from_thread(self._progress(message))

    def write(self, text: str) -> None:
        """Streams the next piece of a text output. A function that then returns nothing delivers all the pieces."""
        self._run.from_thread(self._write(text))

    def ask(self, question: str) -> Any:
        """Waits for the requester's answer. A question that was answered before a restart is not asked again."""
        return self._run.from_thread(self._run.ask(as_note(question)))

    def offer(
        self, amount: Amount | None = None, deadline: datetime | str | None = None, note: str | None = None
    ) -> bool:
        """Names a total price, a later deadline or both, and waits to hear whether the requester accepts.

        That updates `max_payout` and `deadline`. A task that had no price ends if it is declined.
        """
        return self._run.from_thread(self._offer(amount, deadline, note))


class AsyncJob(BaseJob):
    """`Job` for a coroutine function, which is canceled when `signal` is set."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._files: AsyncFiles = AsyncFiles(run.connection)
        self.files = self.files_in(self.input)
        self.upload = self._files.upload
        self.signal = run.stopped

    def files_in(self, value: object) -> list[AsyncJobFile]:
        return [AsyncJobFile(self._files, part) for part in files_in(value)]

    async def progress(self, message: str) -> None:
        await self._progress(message)

    async def write(self, text: str) -> None:
        await self._write(text)

    async def ask(self, question: str) -> Any:
        return await self._run.ask(as_note(question))

    async def offer(
        self, amount: Amount | None = None, deadline: datetime | str | None = None, note: str | None = None
    ) -> bool:
        return await self._offer(amount, deadline, note)
