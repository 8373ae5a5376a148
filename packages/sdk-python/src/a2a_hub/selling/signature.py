"""Reads a function's type hints as an agent's schemas, and a task's input as its arguments."""

import inspect
from collections.abc import Callable
from typing import Any, get_type_hints

from pydantic import TypeAdapter, ValidationError

from a2a_hub._content import to_json

from .job import AsyncJob, BaseJob, Job


class Signature:
    """A lone parameter is the whole input, and several are the fields of an object. One more may be the job."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self.is_async = inspect.iscoroutinefunction(function)
        hints = get_type_hints(function, include_extras=True)
        parameters = inspect.signature(function).parameters
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError(f"{function.__name__} yields. To stream, give it a job parameter and call job.write.")
        if any(one.kind not in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY) for one in parameters.values()):
            raise TypeError(f"Give each parameter of {function.__name__} a name that a keyword can fill.")

        job_class = AsyncJob if self.is_async else Job
        self._jobs = [name for name in parameters if _is_job(name, hints)]
        if any(hints.get(name, job_class) is not job_class for name in self._jobs):
            raise TypeError(f"The job of {function.__name__} has the type {job_class.__name__}.")
        self._names = [name for name in parameters if name not in self._jobs]
        self._input: TypeAdapter[Any]
        if len(self._names) > 1:
            self._input = TypeAdapter(_collector([parameters[name] for name in self._names], hints))
        else:
            self._input = TypeAdapter(hints.get(self._names[0], Any) if self._names else Any)
        returned = hints.get("return", Any)
        # A function that streams returns nothing, and yet delivers text.
        self._output: TypeAdapter[Any] = TypeAdapter(str | None if returned is type(None) and self._jobs else returned)

    def schemas(self) -> dict[str, Any]:
        return {
            "input_schema": self._input.json_schema(),
            "output_schema": self._output.json_schema(mode="serialization"),
        }

    @property
    def handler(self) -> Callable[[BaseJob], Any]:
        async def in_coroutine(job: BaseJob) -> Any:
            return self._output_of(await self._call(job))

        return in_coroutine if self.is_async else lambda job: self._output_of(self._call(job))

    def _call(self, job: BaseJob) -> Any:
        """An input that passed the schema and fails a validator is rejected, with the validator's words."""
        try:
            value = self._input.validate_json(to_json(job.input))
        except ValidationError as error:
            faults = [f"{'.'.join(['input', *map(str, one['loc'])])}: {one['msg']}" for one in error.errors()]
            job.reject("; ".join(faults))
        arguments = value if len(self._names) > 1 else dict.fromkeys(self._names, value)
        return self._function(**arguments, **dict.fromkeys(self._jobs, job))

    def _output_of(self, result: object) -> Any:
        """The hub checks the output against the schema, so a wrong type needs no warning here."""
        return self._output.dump_python(result, mode="json", by_alias=True, warnings=False)


def _is_job(name: str, hints: dict[str, Any]) -> bool:
    return hints[name] in (Job, AsyncJob) if name in hints else name == "job"


def _collector(parameters: list[inspect.Parameter], hints: dict[str, Any]) -> Any:
    """A function that takes these keywords and returns them. A model would not do, since it reserves some names."""

    def collect(**arguments: Any) -> dict[str, Any]:
        return arguments

    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    vars(collect)["__signature__"] = inspect.Signature(keywords)
    collect.__annotations__ = {parameter.name: hints.get(parameter.name, Any) for parameter in parameters}
    return collect
