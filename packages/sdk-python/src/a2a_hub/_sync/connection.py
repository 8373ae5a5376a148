# Generated from _async/connection.py by `npm run generate:python`. Do not edit.
from __future__ import annotations

import itertools
import uuid
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, Generic

import httpx
from typing_extensions import TypedDict, Unpack

from a2a_hub import _http
from a2a_hub._content import to_json
from a2a_hub._model import Answer, Page
from a2a_hub._runtime import Pool, resolve, sleep
from a2a_hub.errors import ApiError, ConnectionError
from a2a_hub.models import CardWarning, Problem


class RequestOptions(TypedDict, total=False):
    query: Mapping[str, Any]
    body: Any
    content: Callable[[], Iterator[bytes]]
    """A body of bytes, opened anew for each try."""
    headers: Mapping[str, str]
    idempotency_key: str | None
    max_retries: int
    timeout: float
    """In place of the client's. Any `wait` in the query comes on top."""


class Connection:
    """Requests to one hub with one credential. A POST keeps its `Idempotency-Key` through every retry."""

    def __init__(self, settings: _http.Settings, pool: Pool | None = None) -> None:
        self.settings = settings
        # Many requests wait at the hub, so none may queue for another's connection.
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=20)
        self.pool = pool or Pool({"limits": limits, **settings.httpx_options})

    def using(self, **settings: Any) -> Connection:
        """The same hub and connections, with other settings."""
        return Connection(replace(self.settings, **settings), self.pool)

    def call(
        self, model: type[Answer], method: str, route: str, arguments: Mapping[str, Any], **more: Unpack[RequestOptions]
    ) -> Answer:
        """Sends a method's keyword arguments as the query of a GET or a DELETE, and else as the body."""
        fields, options = _http.split_options(arguments)
        if method in ("GET", "DELETE"):
            options["query"] = {**fields, **more.pop("query", {})}
        else:
            # None removes a setting in a change. Elsewhere it is an argument that was left out, or the input.
            is_change = method == "PATCH"
            options["body"] = {k: v for k, v in fields.items() if v is not None or is_change or k == "input"}
        more.update(options)  # type: ignore[typeddict-item]
        return model.model_validate(self.request(method, route, **more))

    def request(self, method: str, route: str, **options: Unpack[RequestOptions]) -> Any:
        """Calls a route under `/a2a/v1`, and returns its JSON."""
        answer = self.json_in(self.exchange(method, _http.API_PREFIX + route, **options))
        for warning in answer.get("warnings", []) if isinstance(answer, dict) else []:
            if warning["code"] == "field_ignored":
                self.settings.on_warning(CardWarning.model_validate(warning))
        return answer

    def json_in(self, response: httpx.Response) -> Any:
        try:
            return None if response.status_code == 204 else response.json()
        except ValueError:
            raise _http.not_a_hub(response, self.settings.url) from None

    def exchange(
        self, method: str, full_path: str, *, stream: bool = False, **options: Unpack[RequestOptions]
    ) -> httpx.Response:
        """Calls any path of the hub. With `stream` the caller reads the body, with no retry, and closes it."""
        settings = self.settings
        key = options.get("idempotency_key", str(uuid.uuid4()) if method == "POST" else None)
        headers = self._headers(options, key)
        query = _http.query_of(options.get("query", {}))
        body = to_json(options["body"]) if "body" in options else None
        timeout = options.get("timeout", settings.timeout) + float(query.get("wait", 0))
        retries = options.get("max_retries", settings.max_retries)
        url = httpx.URL(settings.url + full_path)
        url = url.copy_merge_params(query) if query else url

        for failures in itertools.count():
            client = self.pool.client
            content = options["content"]() if "content" in options else body
            request = client.build_request(method, url, content=content, headers=headers, timeout=timeout)
            try:
                response = client.send(request, stream=stream, follow_redirects=False)
                if response.is_success:
                    break
                response.read()
                failure, pause = _http.refusal_in(response, settings.url), _http.retry_after(response)
                if settings.pay_with and _http.needs_payment(response) and failures <= retries:
                    # The payment stays with the request through its retries, and the hub credits it once.
                    headers.update(_payment(settings.pay_with, response))
                    continue
            except httpx.RequestError as fault:
                failure, pause = _http.unreachable(fault, settings.url), 0
            if isinstance(failure, ConnectionError):
                failure.idempotency_key = key
            if pause is None or failures >= retries:
                raise failure
            sleep(pause + _http.backoff(failures))
        return response

    def _headers(self, options: RequestOptions, idempotency_key: str | None) -> httpx.Headers:
        headers = httpx.Headers(options.get("headers"))
        if self.settings.api_key:
            headers["authorization"] = f"Bearer {self.settings.api_key}"
        if self.settings.strict:
            headers["prefer"] = ", ".join([*headers.get_list("prefer"), "handling=strict"])
        if idempotency_key:
            headers["idempotency-key"] = _http.header_text(idempotency_key)
        if "body" in options:
            headers["content-type"] = "application/json"
        return headers


def _payment(payer: _http.Payer, refusal: httpx.Response) -> Mapping[str, str]:
    """A payer that declines, such as for its own spending limit, leaves the hub's refusal standing."""
    try:
        signing = payer.handle_402_response(dict(refusal.headers), refusal.content, str(refusal.url))
        headers: Mapping[str, str] = (resolve(signing))[0]
        return headers
    except Exception as error:
        problem = Problem.model_validate_json(refusal.content)
        problem.detail += f" It was not paid: {error}"
        raise ApiError(problem) from error


class Pages(Generic[Answer]):
    """A list of any length. Iterating it fetches each page when it is needed."""

    def __init__(self, connection: Connection, model: type[Answer], route: str, query: Mapping[str, Any]) -> None:
        self._connection, self._model, self._route = connection, model, route
        self._query, self._options = _http.split_options(query)

    def page(self, cursor: str | None = None) -> Page[Answer]:
        """One page: the first, or the one after a `next_cursor`."""
        query = {**self._query, "cursor": cursor} if cursor else self._query
        answer = self._connection.request("GET", self._route, query=query, **self._options)
        return Page([self._model.model_validate(item) for item in answer["items"]], answer["next_cursor"])

    def __iter__(self) -> Iterator[Answer]:
        page = self.page()
        while True:
            for item in page.items:
                yield item
            if not page.next_cursor:
                return
            page = self.page(page.next_cursor)

    def to_array(self, at_most: int | None = None) -> list[Answer]:
        page = self.page()
        items = page.items
        while page.next_cursor and (at_most is None or len(items) < at_most):
            page = self.page(page.next_cursor)
            items += page.items
        return items[:at_most]


class Resource:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._call = connection.call
