"""Reads a function's type hints as an agent's schemas, and a task's input as its arguments."""

import inspect
from collections.abc import Callable
from types import UnionType
from typing import IO, Annotated, Any, Union, get_args, get_origin, get_type_hints

from pydantic import TypeAdapter, ValidationError

from a2a_hub._async.files import AsyncJobFile
from a2a_hub._content import to_json
from a2a_hub._file_values import BYTES_CLASSES, as_file_list, bytes_in
from a2a_hub._sync.files import JobFile
from a2a_hub.models import File

from .job import AsyncJob, BaseJob, Job, validation_context

_FILE_CLASSES = (*BYTES_CLASSES, IO, File)
_FILES_ONLY = {"type": "object", "required": ["parts"]}


class Signature:
    """A lone parameter is the whole input, and several are the fields of an object. One more may be the job."""

    spreads_one_parameter = False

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
        file_class = AsyncJobFile if self.is_async else JobFile
        for name in self._names:
            # As a path, the requester's text would name a file of the seller's.
            if _names_class(hints.get(name), (*_FILE_CLASSES, JobFile if self.is_async else AsyncJobFile)):
                raise TypeError(f"To take a file, give {name} the type {file_class.__name__}.")

        self._spreads = len(self._names) > 1 or self.spreads_one_parameter
        lone = hints.get(self._names[0], Any) if self._names and not self._spreads else Any
        self._takes_one_file = lone is file_class
        self._takes_files = get_origin(lone) is list and get_args(lone) == (file_class,)
        self._input: TypeAdapter[Any]
        if self._spreads:
            self._input = TypeAdapter(_collector([parameters[name] for name in self._names], hints))
        else:
            self._input = TypeAdapter(Any if self._takes_one_file or self._takes_files else lone)

        returned = hints.get("return", Any)
        if _names_class(returned, _FILE_CLASSES):
            returned = Any
        elif returned is type(None) and self._jobs:
            # A function that streams returns nothing, and yet delivers text.
            returned = str | None
        self._output: TypeAdapter[Any] = TypeAdapter(returned)

    def card(self) -> dict[str, Any]:
        name = self._function.__name__
        return {
            "agent_name": name,
            "description": inspect.getdoc(self._function),
            "skills": [name],
            "input_schema": _FILES_ONLY if self._takes_one_file or self._takes_files else self._input.json_schema(),
            "output_schema": self._output.json_schema(mode="serialization"),
        }

    @property
    def handler(self) -> Callable[[Job | AsyncJob], Any]:
        def call(job: Job | AsyncJob) -> Any:
            value = self._value_of(job)
            arguments = value if self._spreads else dict.fromkeys(self._names, value)
            return self._function(**arguments, **dict.fromkeys(self._jobs, job))

        async def in_coroutine(job: Job | AsyncJob) -> Any:
            return self._output_of(await call(job))

        return in_coroutine if self.is_async else lambda job: self._output_of(call(job))

    def _value_of(self, job: Job | AsyncJob) -> Any:
        """An input that passed the schema and fails a validator is rejected, with the validator's words."""
        if self._takes_one_file:
            return job.files[0] if len(job.files) == 1 else job.reject("Send exactly one file.")
        if self._takes_files:
            return job.files or job.reject("Send at least one file.")
        try:
            return self._input.validate_json(to_json(self._input_of(job)), context=validation_context(job))
        except ValidationError as error:
            faults = [f"{'.'.join(['input', *map(str, one['loc'])])}: {one['msg']}" for one in error.errors()]
            job.reject("; ".join(faults))

    def _input_of(self, job: BaseJob) -> Any:
        return job.input

    def _output_of(self, result: object) -> Any:
        """The hub checks the output against the schema, so a wrong type needs no warning here."""
        if as_file_list(result) or bytes_in(result):
            return result
        return self._output.dump_python(result, mode="json", by_alias=True, warnings=False)


class JudgeSignature(Signature):
    """Takes any of `input`, `output` and `criteria`, and returns whether the output passes, perhaps with a reason."""

    spreads_one_parameter = True

    def card(self) -> dict[str, Any]:
        if unknown := set(self._names) - {"input", "output", "criteria"}:
            raise TypeError(f"A judge takes input, output, criteria and job, and not {min(unknown)}.")
        ruling = {"pass": {"type": "boolean"}, "reason": {"type": ["string", "null"]}}
        return {
            **super().card(),
            "skills": ["judge"],
            "partial_output": False,
            "input_schema": {"type": "object", "required": ["output"]},
            "output_schema": {"type": "object", "required": ["pass"], "properties": ruling},
        }

    def _input_of(self, job: BaseJob) -> Any:
        return {name: job.input.get(name) for name in self._names}

    def _output_of(self, result: object) -> Any:
        match result:
            case bool(passes):
                return {"pass": passes, "reason": None}
            case (passes, reason):
                return {"pass": passes, "reason": reason}
        return result


def _names_class(hint: Any, classes: tuple[type, ...]) -> bool:
    """Whether a hint is one of these classes, or a union or a sequence with one of them."""
    origin = get_origin(hint)
    if origin in (Annotated, Union, UnionType, list, tuple):
        return any(_names_class(member, classes) for member in get_args(hint))
    return isinstance(origin or hint, type) and issubclass(origin or hint, classes)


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
