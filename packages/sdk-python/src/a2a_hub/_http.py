"""The rules of a request that involve no waiting: addresses, keys, queries, refusals and pauses."""

import base64
import json
import logging
import os
import random
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Protocol
from urllib.parse import quote

import httpx
from pydantic import ValidationError

from a2a_hub.errors import ApiError, ConnectionError, HubError
from a2a_hub.models import CardWarning, Problem

DEFAULT_URL = "http://127.0.0.1:4100"
API_PREFIX = "/a2a/v1"
PATIENT_RETRIES = 35
"""For work in flight, which should outlast a restart of the hub: about two minutes of tries."""
_PASSING_STATUSES = (408, 429, 502, 503, 504)
_LONGEST_RETRY_AFTER_SECONDS = 60

log = logging.getLogger("a2a_hub")


class Payer(Protocol):
    """An `x402HTTPClientSync` or `x402HTTPClient`, from the package `x402`."""

    def handle_402_response(self, headers: dict[str, str], body: bytes | None, request_url: str, /) -> Any: ...


@dataclass(frozen=True)
class Settings:
    url: str
    api_key: str | None = field(repr=False)
    max_retries: int
    timeout: float
    strict: bool
    on_warning: Callable[[CardWarning], object]
    pay_with: Payer | None
    httpx_options: dict[str, Any]


def log_warning(warning: CardWarning) -> None:
    log.warning('A2A Hub: "%s": %s', warning.path, warning.message)


def hub_address(given: str | None) -> str:
    """The hub's address as people paste it: with or without its scheme, a last slash or the API's prefix."""
    text = (os.environ.get("A2A_HUB_URL") or DEFAULT_URL if given is None else given).strip()
    scheme = "http" if re.match(r"(localhost|127\.[\d.]+|\[::1\])([:/]|$)", text, re.IGNORECASE) else "https"
    try:
        url = httpx.URL(text if "://" in text else f"{scheme}://{text}")
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or "%" in url.host:
        raise HubError(f'"{text}" is not the address of a hub. Give one such as {DEFAULT_URL}.')
    return f"{url.scheme}://{url.netloc.decode()}{url.path.rstrip('/').removesuffix(API_PREFIX)}"


def hub_key(given: str | None) -> str | None:
    text = os.environ.get("A2A_HUB_KEY", "") if given is None else given
    key = re.sub(r"(?i)^bearer\s+", "", text.strip())
    if not re.fullmatch(r"[!-~]*", key):
        raise HubError("The API key holds a space or another character that no key has. Copy it again.")
    return key or None


def path(template: str, *ids: str) -> str:
    """Fills in a route, keeping each id within its own segment."""
    for given in ids:
        if not isinstance(given, str) or given.strip() in ("", ".", ".."):
            raise HubError(f"{given!r:.60} is not an id.")
    return template.format(*(quote(given.strip(), safe="") for given in ids))


def header_text(text: str) -> str:
    return re.sub(r"[^ -~]+", lambda found: quote(found[0]), text).strip()


def query_of(fields: Mapping[str, Any]) -> dict[str, str]:
    def spelled(value: object) -> str:
        if isinstance(value, list | tuple | set):
            return ",".join(map(spelled, value))
        if isinstance(value, date):
            return value.isoformat()
        return str(value).lower() if isinstance(value, bool) else str(value)

    return {name.removesuffix("_"): spelled(value) for name, value in fields.items() if value is not None}


def split_options(arguments: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """A method's keyword arguments, as the fields to send and the options of the call."""
    fields = dict(arguments)
    return fields, {name: fields.pop(name) for name in ("idempotency_key", "max_retries") if name in fields}


def backoff(failures: int) -> float:
    return float(min(0.25 * 2 ** min(failures, 10), 5)) * random.uniform(0.5, 1)


def retry_after(response: httpx.Response) -> float | None:
    """The seconds that the hub asks for before another try, or None if another would not help."""
    asked = response.headers.get("retry-after", "")
    seconds = int(asked) if asked.isdecimal() else 0
    return seconds if response.status_code in _PASSING_STATUSES and seconds <= _LONGEST_RETRY_AFTER_SECONDS else None


def needs_payment(response: httpx.Response) -> bool:
    """A request that was paid for needs another payment only if that one arrived, and another request spent it."""
    if response.status_code != 402 or "payment-required" not in response.headers:
        return False
    outcome = response.headers.get("payment-response")
    was_overtaken = outcome is not None and json.loads(base64.b64decode(outcome))["success"]
    return was_overtaken or "payment-signature" not in response.request.headers


def refusal_in(response: httpx.Response, url: str) -> HubError:
    try:
        return ApiError(Problem.model_validate_json(response.content))
    except ValidationError:
        return not_a_hub(response, url)


def not_a_hub(response: httpx.Response, url: str) -> ConnectionError:
    moved = response.headers.get("location")
    advice = f"It points to {moved}; use that address." if moved else "Check the address."
    return ConnectionError(f"{url} did not answer as an A2A Hub does (HTTP {response.status_code}). {advice}")


def unreachable(fault: httpx.RequestError, url: str) -> ConnectionError:
    cause = "no answer in time" if isinstance(fault, httpx.TimeoutException) else str(fault) or type(fault).__name__
    error = ConnectionError(f"Cannot reach the hub at {url} ({cause}). Check the address, and that the hub is running.")
    error.__cause__ = fault
    return error
