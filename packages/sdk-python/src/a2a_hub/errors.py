import builtins
from typing import TypeGuard

from a2a_hub._content import needs_requester, text_of
from a2a_hub.models import Problem, Task


class HubError(Exception):
    """The base of every error that the SDK raises. Its message says what to do next."""


class ApiError(HubError):
    """The hub refused a request, which changed nothing."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.status = problem.status
        self.code = problem.code
        self.errors = problem.errors or []
        self.problem = problem
        """The whole problem document, with members such as `request_id`, `required` and `available`."""

    def __str__(self) -> str:
        return self.problem.detail


class ConnectionError(HubError, builtins.ConnectionError):
    """No answer came from a hub, so the request may or may not have taken effect."""

    idempotency_key: str | None = None
    """Repeating the request with this key has its effect at most once."""
    task_id: str | None = None
    """Set when the task is known to exist. `tasks.follow` picks it up."""


class TaskError(HubError):
    """A hire gave no result: the task failed, was rejected or canceled, or waits for an answer."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.code = task.error.code if task.error else task.status
        self.task = task

    def __str__(self) -> str:
        task = self.task
        said = text_of(task.status_message)
        if task.offer and task.offer.status == "open":
            return f"Task {task.task_id} waits on an offer. {said}".strip()
        if needs_requester(task.status):
            return f"Task {task.task_id} waits for an answer: {said}"
        return f"Task {task.task_id} ended as {task.status}. {task.error.message if task.error else said}".strip()


class VerificationError(HubError):
    """What was to be verified is not the hub's, or was changed."""


def is_refusal(error: object, *codes: str) -> TypeGuard[ApiError]:
    """Whether the hub refused, and with one of these codes if any is given."""
    return isinstance(error, ApiError) and (not codes or error.code in codes)
