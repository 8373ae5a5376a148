"""A task as its function sees it, in a plain function or in a coroutine."""

import math
from typing import Any, NoReturn

from .run import Run, as_note


class GivenUp(BaseException):
    """Not an `Exception`, so that a function's own `except Exception` lets it through."""

    def __init__(self, reason: str, *, rejected: bool) -> None:
        super().__init__(reason)
        self.rejected = rejected


class BaseJob:
    def __init__(self, run: Run) -> None:
        claim = run.claim
        self.input = claim.input
        """The hub has checked it against the card's `input_schema`."""
        self.task_id = claim.task_id
        self.context_id = claim.context_id
        self.type = claim.type
        self.budget = claim.budget
        self.max_payout = claim.max_payout
        self.deadline = claim.deadline
        self.attempt = claim.attempt
        self._run = run
        self._written: list[str] = []
        self._usage: dict[str, int] = {}
        self._note: str | None = None

    def add_tokens(self, tokens: float) -> None:
        """Counts tokens toward a `per_token` charge."""
        self._usage["tokens"] = self._usage.get("tokens", 0) + math.ceil(tokens)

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

    async def _write(self, text: str) -> None:
        self._written.append(text)
        if text:
            await self._run.tell(partial_output=text)


def delivery_of(job: BaseJob, output: Any) -> dict[str, Any]:
    return {
        "output": "".join(job._written) if output is None and job._written else output,
        "usage": job._usage or None,
        "acceptance_request": None if job._note is None else {"note": job._note},
    }


class Job(BaseJob):
    """For a plain function, which runs in a thread. Once `signal` is set, a call that waits raises `Stopped`."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.signal = run.stopped_for_threads
        """Is set when the task is canceled, passes its deadline or goes to another copy."""

    def progress(self, message: str) -> None:
        """Tells the requester what is happening."""
        self._run.from_thread(self._progress(message))

    def write(self, text: str) -> None:
        """Streams the next piece of a text output. A function that then returns nothing delivers all the pieces."""
        self._run.from_thread(self._write(text))

    def ask(self, question: str) -> Any:
        """Waits for the requester's answer. A question that was answered before a restart is not asked again."""
        return self._run.from_thread(self._run.ask(as_note(question)))


class AsyncJob(BaseJob):
    """`Job` for a coroutine function, which is canceled when `signal` is set."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.signal = run.stopped

    async def progress(self, message: str) -> None:
        await self._progress(message)

    async def write(self, text: str) -> None:
        await self._write(text)

    async def ask(self, question: str) -> Any:
        return await self._run.ask(as_note(question))
